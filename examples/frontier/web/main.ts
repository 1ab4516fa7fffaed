// The client of Frontier. The SDK keeps a view of the world and predicts the player; this draws the one and steers the
// other. game.d.ts, which `frontier gen` writes, types every component, input and output.
import { Player, randomSecret, Walker } from "worldmesh";
import { Controls } from "./controls";
import { Creatures } from "./creatures";
import type { Game } from "./game";
import { Hands } from "./hands";
import { Hud } from "./hud";
import { Stage } from "./stage";
import { Terrain } from "./terrain";

const query = new URLSearchParams(location.search);
// A guest is whoever has their secret, so with ?name=ada and ?name=bob one browser is two players.
const name = query.get("name") ?? "pioneer";
const guest = localStorage.getItem(`frontier/${name}`) ?? randomSecret();
localStorage.setItem(`frontier/${name}`, guest);

const player = new Player<Game>({ servers: [location.origin], guest, name, world: query.get("world") ?? undefined });
const walker = new Walker(player);
const stage = new Stage(query.has("plain"), Number(query.get("plain")) || 2);
const terrain = new Terrain(stage.scene, player, walker);
const creatures = new Creatures(stage.scene, player);
const hands = new Hands(stage, player, walker, creatures);
const controls = new Controls(player, hands);
const hud = new Hud(player, hands);

function frame(now: number) {
  requestAnimationFrame(frame);
  walker.update(controls.wish(), now);
  if (!walker.position) return;
  stage.follow(walker.position, controls.look);
  terrain.update(stage.camera.position);
  creatures.update(now);
  hands.aim();
  hud.update();
  stage.draw(player, now);
}
requestAnimationFrame(frame);

// For the console, and the browser test.
Object.assign(window, { frontier: { player, walker, look: controls.look, hands, terrain } });
