// This is only compiled: it holds the package's types and those from "gen" to what a game's author expects.

import { type Entity, Player, Walker } from "worldmesh";
import type { Game } from "./game.js";

const player = await Player.join<Game>({ servers: [] });
new Walker(player).update({ forward: 1 });
player.input("Shove", { X: 1 });
player.send("Dress", { Mood: "Calm", Long: 1n, Maybe: null, Hats: [{ Type: "Hood", Up: true }] });
player.send("Dress", { Labels: { size: 3, made_at: { Y: 1 } } });
player.onOutput("Dressed", (outfit) => outfit.At.Y + outfit.Stock.nails.Count);
player.on("output", (output) => output.name === "Dressed" && output.value.class);
player.on("enter", (entity: Entity<Game>) => {
  const hat = entity.components["test.Outfit"]?.Hats[0];
  return hat?.Type === "Crown" ? hat.Jewels + player.view.poseOf(entity).position.x : player.view.private.Tally;
});

// @ts-expect-error: the game takes no such input.
player.input("Fly", {});
// @ts-expect-error: nor such a mood.
player.send("Dress", { Mood: "Sad" });
// @ts-expect-error: a hood has no jewels.
player.send("Dress", { Hats: [{ Type: "Hood", Jewels: 1 }] });
// @ts-expect-error: a size is a number.
player.send("Dress", { Labels: { size: "large" } });
// @ts-expect-error: a meta store may lack any key.
player.onOutput("Dressed", (outfit) => outfit.Labels.made_at.Y);
// @ts-expect-error: an entity may lack a component.
player.self?.components.PlayerRef.Username;

const untyped: Player = await Player.join({ servers: [] });
untyped.input("Anything", untyped.self?.components.Anything);
