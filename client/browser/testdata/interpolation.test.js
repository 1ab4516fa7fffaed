import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { Clock, Trail } from "../interpolation.js";

const vectors = JSON.parse(readFileSync(new URL("../../testdata/poses.json", import.meta.url), "utf8"));

for (const { What, Told, Drawn } of vectors.Trails) {
  test(`poses are drawn as the vectors say: ${What}`, () => {
    const trail = new Trail(vectors.World);
    for (const [tick, x, yaw] of Told) {
      trail.add({ tick, position: { x, y: 0, z: 0 }, rotation: { pitch: 0, yaw, roll: 0 } });
    }
    for (const [tick, ...want] of Drawn) {
      const { position, rotation } = trail.at(tick);
      assert.deepEqual([position.x, rotation.yaw], want);
    }
  });
}

test("the drawn tick is that of the vectors, through jitter, a rewind and a pause", () => {
  const clock = new Clock(vectors.World.TickRate);
  for (const [tick, now, want] of vectors.Clock) {
    clock.hear(tick, now);
    assert.ok(Math.abs(clock.tickAt(now) - want) < 1e-6, `at ${now} ms`);
  }
});

test("under jitter the drawn tick runs evenly, behind those that have come", () => {
  const clock = new Clock(20);
  let [tick, drawn] = [0, 0];
  for (let now = 0; now < 20_000; now += 10) {
    while ((tick + 1) * 50 + 100 + (((tick + 1) * 37) % 100) <= now) clock.hear(++tick, now);
    const before = drawn;
    drawn = clock.tickAt(now);
    if (now > 3000) assert.ok(drawn > before && drawn < before + 0.5 && drawn < tick && drawn > tick - 8, `${now}`);
  }
  clock.hear(100, 20_000);
  assert.ok(clock.tickAt(20_000) <= 100, "it follows a world that goes back");
});
