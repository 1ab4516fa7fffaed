import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { deflateRawSync } from "node:zlib";
import { inflateFrame } from "../inflate.js";
import { Outbox } from "../outbox.js";
import { encodeFrame } from "../protocol.js";
import { Reader } from "../reader.js";
import { readValue } from "../value.js";
import { View } from "../view.js";

const samples = JSON.parse(readFileSync(new URL("../../testdata/frames.json", import.meta.url), "utf8"));
const bytes = (hex) => new Uint8Array(Buffer.from(hex, "hex"));
const apply = async (view, hex) => view.apply(new Reader(await inflateFrame(bytes(hex))), samples.Names);

for (const form of ["Version2", "Deflated"]) {
  test(`the sample frames give their views: ${form}`, async () => {
    const view = new View();
    for (const want of samples.Frames) {
      const { outputs } = await apply(view, want[form]);
      assert.deepEqual(
        [...view.entities.values()],
        want.Entities.map((e) => ({
          id: e.Id,
          uuid: e.UUID,
          position: { x: e.X, y: e.Y, z: e.Z },
          rotation: { pitch: e.Pitch, yaw: e.Yaw, roll: e.Roll },
          tick: e.Tick,
          components: e.Components,
        })),
      );
      assert.deepEqual(
        [view.spec, view.tick, view.applied, view.private, outputs],
        [
          samples.World,
          want.Tick,
          want.Applied,
          want.Private,
          (want.Outputs ?? []).map((o) => ({ name: o.Name, tick: o.Tick, value: o.Value })),
        ],
      );
      for (const b of want.Blocks) assert.equal(view.blocks.at(b.X, b.Y, b.Z)?.name ?? "", b.Name, want.What);
    }
  });
}

test("a reset has all exit before any enter, and names the chunks", async () => {
  const view = new View();
  const first = await apply(view, samples.Frames[0].Version2);
  const again = await apply(view, samples.Frames[0].Version2.repeat(2));
  assert.deepEqual(again.exited, [...first.entered]);
  assert.deepEqual([...again.entered], [...view.entities.values()]);
  assert.deepEqual([...again.chunks.values()], [{ x: -1, z: 0 }]);
});

test("a spoilt frame is an error or a view, and never hangs", async () => {
  const frame = bytes(samples.Frames[0].Deflated);
  let errors = 0;
  for (let i = 0; i < frame.length; i++) {
    await apply(new View(), Buffer.from(frame.with(i, frame[i] ^ 0x81)).toString("hex")).catch(() => errors++);
  }
  assert.ok(errors > 20);
});

test("a record may not inflate past its limit", async () => {
  const bomb = deflateRawSync(new Uint8Array(17 << 20));
  const length = [(bomb.length & 127) | 128, ((bomb.length >> 7) & 127) | 128, bomb.length >> 14];
  await assert.rejects(inflateFrame(new Uint8Array([17, ...length, ...bomb])), /more than 16777216 bytes/);
});

test("integers of 64 bits are exact, both ways", () => {
  const value = readValue(bytes("9f1b00200000000000013b7fffffffffffffff1b001fffffffffffff390100ff"), []);
  assert.deepEqual(value, [2n ** 53n + 1n, -(2n ** 63n), 2 ** 53 - 1, -257]);
  assert.equal(encodeFrame(value), "[9007199254740993,-9223372036854775808,9007199254740991,-257]");
});

test("a request with a number that is not finite is refused, and not sent as the default", async () => {
  const outbox = new Outbox(assert.fail);
  await assert.rejects(outbox.add({ Value: { Amount: Number.NaN } }), /Amount must be a finite number, got NaN/);
});

test("a ray stops at the first block, and goes round a torus", async () => {
  const { blocks } = new View();
  blocks.reset({ Wrap: true, Bounds: { MinX: 0, MinZ: 0, MaxX: 64, MaxZ: 64 } });
  blocks.apply(10, new Reader(bytes("000b0200010101410000000000"))); // Block A is at 2, 0, 0.
  const hit = blocks.cast({ x: 62.5, y: 0.5, z: 0.5 }, { x: 9, y: 0, z: 0 }, 8);
  assert.deepEqual([hit.block, hit.normal, hit.distance], [{ x: 66, y: 0, z: 0 }, { x: -1, y: 0, z: 0 }, 3.5]);
  assert.equal(blocks.cast({ x: 2.5, y: 3, z: 2.5 }, { x: 0, y: -1, z: -1 }, 8).normal.y, 1);
  assert.equal(blocks.cast({ x: 2.5, y: 9.5, z: 0.5 }, { x: 0, y: -1, z: 0 }, 8), undefined);
  assert.throws(() => blocks.cast({ x: 0, y: 0, z: 0 }, { x: 0, y: 0, z: 0 }, 8), RangeError);
});
