import { DoubleSide, Group, Mesh, MeshLambertMaterial, MeshPhongMaterial, type Scene, type Vector3 } from "three";
import { CHUNK_WIDTH, type Chunk, type Player, type Walker } from "worldmesh";
import type { Game } from "./game";
import { meshSection } from "./mesher";
import { paintPatterns } from "./palette";

/** Meshing stops for the frame once it has taken this many milliseconds. */
const BUDGET = 6;

const materials = {
  solid: new MeshLambertMaterial({ vertexColors: true, map: paintPatterns() }),
  fluid: new MeshPhongMaterial({ vertexColors: true, transparent: true, opacity: 0.78, side: DoubleSide }),
};

type Section = { x: number; level: number; z: number };

/** Keeps a mesh of each section that is in view. */
export class Terrain {
  /** The sections to be meshed again, by their keys. */
  stale = new Map<string, Section>();
  #meshes = new Map<string, Group>();
  /** Each chunk's sections, as they were last seen. A change replaces a section's runs. */
  #seen = new Map<string, Chunk["sections"]>();
  /** What said which blocks are solid when they were meshed. A world's rules may come just after its blocks. */
  #rules = "";

  constructor(
    private scene: Scene,
    private player: Player<Game>,
    private walker: Walker,
  ) {
    player.on("chunk", ({ x, z }) => {
      const [before, now] = [this.#seen.get(`${x},${z}`), player.view.blocks.chunk(x, z)?.sections];
      for (const level of new Set([...(before?.keys() ?? []), ...(now?.keys() ?? [])])) {
        if (before?.get(level) !== now?.get(level)) this.#outdate({ x, level, z });
      }
      if (now) this.#seen.set(`${x},${z}`, new Map(now));
      else this.#seen.delete(`${x},${z}`);
    });
  }

  /** Meshes the nearest of the stale sections. */
  update(eye: Vector3) {
    const { Passable, Except, Fluid } = this.player.view.private["physics.Stance"] ?? {};
    const rules = JSON.stringify([Passable, Except, Fluid]);
    if (rules !== this.#rules) {
      this.#rules = rules;
      for (const { x, z, sections } of this.player.view.blocks.chunks()) {
        for (const level of sections.keys()) this.#outdate({ x, level, z });
      }
    }
    const far = ({ x, level, z }: Section) =>
      eye.distanceToSquared({ x: (x + 0.5) * CHUNK_WIDTH, y: (level + 0.5) * CHUNK_WIDTH, z: (z + 0.5) * CHUNK_WIDTH });
    const deadline = performance.now() + BUDGET;
    for (const [key, section] of [...this.stale].sort(([, a], [, b]) => far(a) - far(b))) {
      this.stale.delete(key);
      this.#remesh(key, section);
      if (performance.now() > deadline) break;
    }
  }

  /** A section's faces depend on the six sections beside it too. */
  #outdate(at: Section) {
    for (const axis of ["x", "level", "z"] as const) {
      for (const step of [-1, 0, 1]) {
        const section = { ...at, [axis]: at[axis] + step };
        this.stale.set(`${section.x},${section.level},${section.z}`, section);
      }
    }
  }

  #remesh(key: string, { x, level, z }: Section) {
    const old = this.#meshes.get(key)?.removeFromParent();
    for (const mesh of old?.children ?? []) (mesh as Mesh).geometry.dispose();
    this.#meshes.delete(key);
    const { blocks } = this.player.view;
    if (!blocks.chunk(x, z)?.sections.has(level)) return;

    const { solid, fluid } = meshSection(blocks, x, level, z, (cell) => this.walker.solid(cell));
    const group = new Group().add(
      Object.assign(new Mesh(solid, materials.solid), { castShadow: true, receiveShadow: true }),
      Object.assign(new Mesh(fluid, materials.fluid), { receiveShadow: true }),
    );
    group.position.set(x, level, z).multiplyScalar(CHUNK_WIDTH);
    this.#meshes.set(key, group);
    this.scene.add(group);
  }
}
