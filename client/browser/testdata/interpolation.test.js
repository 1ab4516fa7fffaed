import assert from "node:assert/strict";
import { test } from "node:test";
import { Clock, Trail } from "../interpolation.js";

const torus = { TickRate: 20, Wrap: true, Bounds: { MinX: 0, MinZ: 0, MaxX: 64, MaxZ: 64 } };

function trail(...poses) {
  const made = new Trail(torus);
  for (const [tick, x, yaw = 0] of poses) {
    made.add({ tick, position: { x, y: 0, z: 0 }, rotation: { pitch: 0, yaw, roll: 0 } });
  }
  return made;
}

test("a pose lies between two, the short way round", () => {
  const { position, rotation } = trail([10, 63, 3], [12, 0, -3]).at(11);
  assert.deepEqual([position.x, rotation.yaw], [63.5, Math.PI]);
});

test("nothing is drawn beyond the last pose, or on the way of a jump", () => {
  assert.equal(trail([10, 1], [12, 2]).at(20).position.x, 2);
  assert.equal(trail([10, 1], [12, 30]).at(11).position.x, 1);
});

test("one that stood still sets off from there", () => {
  const moving = trail([10, 1], [500, 4]);
  assert.deepEqual([moving.at(490).position.x, moving.at(498).position.x], [1, 2]);
});

test("poses from a future that was taken back are forgotten", () => {
  assert.equal(trail([10, 1], [12, 2], [5, 9]).at(12).position.x, 9);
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
