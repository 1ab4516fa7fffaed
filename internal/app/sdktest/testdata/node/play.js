// Acts out one story with the packed SDK. client/csharp/Tests~/Stories.cs has the same ones.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { Player, REFUSED, Walker } from "worldmesh";

const [story, ...servers] = process.argv.slice(2);
const EAST = { forward: 1, yaw: -Math.PI / 2 };

/** Draws frames until something holds. */
async function until(walker, controls, holds) {
  for (const deadline = Date.now() + 60_000; !holds(); await sleep(16)) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${holds}`);
    walker?.update(controls);
  }
}

/** Waits until the player is at rest, just where the server has them. */
function settle(player, walker) {
  return until(walker, {}, () => {
    const [told, drawn] = [player.view.private["physics.Stance"], walker.position];
    if (!told?.Body.OnGround || !drawn || Math.hypot(...Object.values(told.Velocity)) > 0) return false;
    return Math.hypot(told.Position.X - drawn.x, told.Position.Y - drawn.y, told.Position.Z - drawn.z) < 1e-9;
  });
}

/** Joins, and says how long the 25 chunks in view took to come. */
async function joinTimed(options) {
  const began = performance.now();
  const player = await Player.join(options);
  const welcomed = performance.now();
  await until(undefined, {}, () => [...player.view.blocks.chunks()].length === 25);
  console.log(
    `welcome after ${Math.round(welcomed - began)} ms, terrain after ${Math.round(performance.now() - began)}`,
  );
  return player;
}

async function arrive(options = {}) {
  const player = await Player.join({ servers, ...options });
  const walker = new Walker(player);
  await settle(player, walker);
  return [player, walker];
}

const next = (player, event) => new Promise((resolve) => player.on(event, resolve));

const stories = {
  async PlaysWithAnother() {
    const bo = await joinTimed({ servers: servers.toReversed(), name: "bo" });
    const seen = new Set();
    bo.on("enter", (entity) => seen.add(entity));
    bo.on("exit", (entity) => seen.delete(entity));
    const [ada, walker] = await arrive({ name: "ada" });
    await until(walker, {}, () => seen.has(bo.view.entities.get(ada.self.id)));
    const other = bo.view.entities.get(ada.self.id);

    const outfit = {
      Long: -(2n ** 63n),
      Huge: 2n ** 64n - 1n,
      Rows: [["\ufeffé😀", null]],
      Stock: { nails: { Count: 7 } },
      Hats: [{ Type: "Hood", Up: true }],
      Any: { deep: [1.5] },
    };
    const dressed = new Promise((resolve) => ada.onOutput("Dressed", resolve));
    await ada.send("Dress", outfit);
    const echo = await dressed;
    assert.deepEqual(echo, { ...echo, ...outfit, Value: 0.1, Mood: "Wild", Maybe: null });
    await until(walker, {}, () => other.components["test.Outfit"]);
    assert.deepEqual(other.components["test.Outfit"], echo);

    const refused = next(ada, "refused");
    const sequence = ada.input("Fly", {});
    assert.equal((await refused).sequence, sequence);
    await assert.rejects(ada.send("Dress", { Mood: "Sad" }), /Mood/);

    const { block } = ada.view.blocks.cast(walker.position, { x: 0, y: -1, z: 0 }, 2);
    const changed = next(ada, "chunk");
    await ada.send("Dig", { X: block.x, Y: block.y, Z: block.z });
    assert.deepEqual(await changed, { x: 0, z: 0 });
    await until(walker, {}, () => other.position.y === block.y);

    await ada.send("Shove", { Y: 20, Z: 15 });
    await until(walker, {}, () => walker.position.z > block.z + 1 && other.position.z > block.z + 1);
    await settle(ada, walker);

    let between = 0;
    await until(walker, EAST, () => {
      const { x } = bo.view.poseOf(other).position;
      if (x > 1 && x < other.position.x) between++;
      return x > 36 && between > 0;
    });
    await ada.leave();
    await until(undefined, {}, () => !seen.has(other));
    await bo.leave();
  },

  async PredictsThroughDelay() {
    const player = await joinTimed({ servers });
    const walker = new Walker(player);
    // A machine that stands still for a second does cause a correction, so there are three tries.
    for (let tries = 1; ; tries++) {
      await settle(player, walker);
      const [{ x }, before] = [walker.position, walker.corrections];
      walker.update(EAST);
      assert.ok(walker.position.x > x, "the step shows in the next frame");
      const controls = { ...EAST };
      await until(walker, controls, () => {
        controls.yaw = EAST.yaw + Math.sin(walker.position.x / 5) / 2;
        controls.jump = walker.position.x % 20 < 1;
        return walker.position.x > x + 100;
      });
      await settle(player, walker);
      console.log(`${walker.corrections - before} corrections in 100 blocks, over three borders`);
      if (walker.corrections === before) break;
      assert.ok(tries < 3);
    }
    await player.leave();
  },

  async StopsWhenRefusedOrReplaced() {
    await assert.rejects(Player.join({ servers, token: async () => "forged" }), { code: REFUSED });
    const guest = "one-secret-for-both";
    const [first, walker] = await arrive({ guest });
    await until(walker, EAST, () => walker.position.x > 3);
    const ended = next(first, "end");
    const [second, heir] = await arrive({ guest });
    assert.equal((await ended).code, 4002);
    await until(heir, EAST, () => second.self.position.x > 10);
    await second.leave();
  },

  async GoesOnAfterARewind() {
    const [player, walker] = await arrive();
    await player.send("Count", {});
    const then = new Date(Date.now() + 2); // A stamp is finer than this clock.
    await until(walker, EAST, () => player.self.position.x > 40);
    await player.send("Count", {});
    await until(walker, {}, () => player.view.private.Tally === 2);
    await settle(player, walker);
    console.log(`rewind ${then.toISOString()}`);
    await until(walker, {}, () => player.view.private.Tally === 1 && walker.position.x < 32);
    await until(walker, EAST, () => player.self?.position.x > 40);
    await player.send("Count", {});
    await until(walker, {}, () => player.view.private.Tally === 2);
    await settle(player, walker);
    await player.leave();
  },

  async OutlivesItsNode() {
    const [player, walker] = await arrive();
    const { Node } = player.welcome;
    await until(walker, EAST, () => player.self.position.x > 20);
    let counted = false;
    Promise.all(Array.from({ length: 20 }, () => player.send("Count", {}))).then(() => (counted = true));
    console.log(`kill ${Node}`);
    await until(walker, EAST, () => counted && player.welcome.Node !== Node);
    const { x } = walker.position;
    await until(walker, EAST, () => player.self?.position.x > x + 40);
    await settle(player, walker);
    assert.equal(player.view.private.Tally, 20);
    await player.leave();
  },
};

await stories[story]();
