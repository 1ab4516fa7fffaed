import { Box3, type Group, type Mesh, type MeshLambertMaterial, type Ray, type Scene, Vector3 } from "three";
import type { Entity, Player } from "worldmesh";
import type { Game } from "./game";
import { build } from "./models";

type Figure = { model: Group; stride: number; health: number; hurtAt: number };

const HURT_MS = 200;

/** Draws every entity in view that has a look, and the other players. */
export class Creatures {
  #figures = new Map<Entity<Game>, Figure>();

  constructor(
    scene: Scene,
    private player: Player<Game>,
  ) {
    player.on("enter", (entity) => {
      const look = entity.components.PlayerRef ? "Player" : entity.components.Look;
      if (!look || entity === player.self) return;
      const model = build(look);
      model.position.copy(entity.position);
      model.rotation.set(0, entity.rotation.yaw, 0, "YXZ");
      scene.add(model);
      this.#figures.set(entity, { model, stride: 0, health: 0, hurtAt: -HURT_MS });
    });
    player.on("exit", (entity) => {
      this.#figures.get(entity)?.model.removeFromParent();
      this.#figures.delete(entity);
    });
  }

  update(now: number) {
    for (const [entity, figure] of this.#figures) {
      const { model } = figure;
      const { position, rotation } = this.player.view.poseOf(entity);
      const moved = new Vector3().copy(position).sub(model.position);
      const across = Math.hypot(moved.x, moved.z);
      model.position.copy(position);

      // A player faces where they look, and anything else where it goes.
      if (entity.components.PlayerRef) model.rotation.y = rotation.yaw;
      else if (across > 0.001) model.rotation.y = Math.atan2(-moved.x, -moved.z);
      if (model.name === "Arrow") model.rotation.x = Math.atan2(moved.y, across);
      figure.stride = across > 0.001 ? (figure.stride + 3 * across) % (2 * Math.PI) : 0;

      const health = entity.components.Health?.Value ?? 0;
      if (health < figure.health) figure.hurtAt = now;
      figure.health = health;
      for (const part of model.children as Mesh<never, MeshLambertMaterial>[]) {
        part.rotation.x = 0.7 * part.userData.swing * Math.sin(figure.stride);
        if (health > 0) part.material.emissive.set(now - figure.hurtAt < HURT_MS ? "#a00" : "#000");
      }
    }
  }

  /** Returns the first entity that a ray meets, within a distance. */
  first(ray: Ray, reach: number) {
    let first: Entity<Game> | undefined;
    for (const [entity, { model }] of this.#figures) {
      if (model.name === "Arrow" || model.position.distanceTo(ray.origin) > reach + 4) continue;
      const box = new Box3().setFromObject(model);
      const distance = box.containsPoint(ray.origin) ? 0 : ray.intersectBox(box, new Vector3())?.distanceTo(ray.origin);
      if (distance !== undefined && distance < reach) [first, reach] = [entity, distance];
    }
    return first;
  }
}
