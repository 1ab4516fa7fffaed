import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { wrap } from "../space.js";
import { step } from "../step.js";
import { Walker } from "../walker.js";

const { Courses } = JSON.parse(readFileSync(new URL("../../testdata/steps.json", import.meta.url), "utf8"));

function groundOf({ Blocks, Start: { Wrap, Bounds } }) {
  return {
    at(x, y, z) {
      const at = Wrap ? [wrap(x, Bounds.MinX, Bounds.MaxX), y, wrap(z, Bounds.MinZ, Bounds.MaxZ)] : [x, y, z];
      const found = Blocks.findLast(({ From, To }) => at.every((n, i) => From[i] <= n && n <= To[i]));
      return found && { name: found.Name, fluid: found.Fluid };
    },
  };
}

for (const course of Courses) {
  test(`the server's steps, to the bit: ${course.What}`, () => {
    let stance = course.Start;
    for (const [X, Z, Jump, ...want] of course.Steps) {
      stance = step(stance, { X, Z, Jump }, groundOf(course));
      const { Position: p, Velocity: v, Body } = stance;
      assert.deepEqual([p.X, p.Y, p.Z, v.X, v.Y, v.Z, Body.OnGround, Body.InFluid], want);
    }
  });
}

/** Returns a walker at rest on a plain, whose server says only what a test has it say. */
function alone() {
  const blocks = { at: (_x, y) => (y < 0 ? { name: "Stone", fluid: "" } : undefined) };
  const rig = { sent: [], now: 0, start: step(Courses[0].Start, { X: 0, Z: 0 }, blocks) };
  const player = {
    view: { blocks, private: {}, applied: 0 },
    input: (_, value) => rig.sent.push(structuredClone(value)),
    on: (_, listener) => {
      rig.tell = (changes) => {
        const stance = { ...rig.start, ...changes };
        player.view.private["physics.Stance"] = stance;
        player.view.applied = rig.sent.length;
        player.self = { position: { x: stance.Position.X, y: stance.Position.Y, z: stance.Position.Z } };
        listener();
      };
    },
  };
  rig.walker = new Walker(player);
  rig.run = (frames, controls) => {
    for (let i = 0; i < frames; i++) rig.walker.update(controls, (++rig.now * 1000) / 144);
  };
  rig.tell({});
  rig.run(1, {});
  rig.tell({});
  return rig;
}

test("each key shows in the next frame, before any step is sent", () => {
  const { walker, run, sent } = alone();
  run(1, { right: 1 });
  assert.ok(walker.position.x > 0.5 && walker.position.z === 0.5);
  run(1, { right: 1, forward: 1, jump: true });
  assert.ok(walker.position.z < 0.5 && walker.position.y > 0 && sent.length === 1);
  run(10, {});
  assert.equal(sent.at(-1).Moves[0].Jump, true, "a jump that lasted one frame is kept");
});

test("at rest nothing is sent, and with no answer at most 64 steps are taken", () => {
  const { run, sent } = alone();
  run(500, {});
  assert.equal(sent.length, 1);
  run(1440, { forward: 1 });
  assert.deepEqual([sent.at(-1).First, sent.at(-1).Moves.length], [1, 64]);
  assert.ok(sent.length < 120);
});

test("the server's word is final, and a small correction fades in", () => {
  const { walker, run, tell } = alone();
  tell({ Position: { X: 1.5, Y: 0, Z: 0.5 } });
  run(1, {});
  assert.ok(walker.position.x < 0.6 && walker.corrections === 1);
  run(300, {});
  assert.ok(Math.abs(walker.position.x - 1.5) < 1e-6);
  tell({ Position: { X: 90, Y: 0, Z: 0.5 } });
  run(1, {});
  assert.equal(walker.position.x, 90);
});

test("a walker takes up the server's count, keeps its own through a crash, and slows for a backlog", () => {
  const { run, sent, tell } = alone();
  tell({ Done: 700 });
  tell({ Done: 0, Waiting: 53 });
  run(144, { forward: 1 });
  assert.deepEqual([sent.at(-1).First, sent.at(-1).Moves.length], [701, 7]);
});

test("controls that are not numbers are refused", () => {
  assert.throws(() => alone().run(1, { yaw: Number.NaN }), /finite numbers.*yaw,NaN/);
});
