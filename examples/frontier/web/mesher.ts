import { BufferGeometry, Color, Float32BufferAttribute } from "three";
import type { Blocks, Cell } from "worldmesh";
import { materialOf, TILES } from "./palette";

type Triple = [number, number, number];
type Kind = ReturnType<typeof kindOf>;

/** A section is copied with a margin of one cell, into a cube of this width. */
const WIDTH = 34;
const indexOf = (x: number, y: number, z: number) => x + WIDTH * z + WIDTH * WIDTH * y;
const ORIGIN = indexOf(1, 1, 1);

const WATER = new Color("#2b8fd0");
const LAVA = new Color("#ff6a1a").multiplyScalar(3);
const STEM = materialOf("Plant_Grass");
/** The light in a corner, by how many blocks stand round it. */
const OCCLUSION = [1, 0.74, 0.58, 0.46];

/** The faces of a cube. Each corner has the steps to the three cells that shade it. */
const FACES = [0, 1, 2].flatMap((axis) =>
  [1, -1].map((sign) => {
    const place = (out: number, u: number, v: number): Triple =>
      axis === 0 ? [out, v, -u * sign] : axis === 1 ? [u * sign, out, -v] : [u * sign, v, out];
    const corners = [0, 1, 3, 2].map((n) => {
      const [u, v] = [n & 1 ? 1 : -1, n & 2 ? 1 : -1];
      const shades = [place(sign, u, 0), place(sign, 0, v), place(sign, u, v)].map((step) => indexOf(...step));
      return { at: place(sign, u, v).map((side) => (side + 1) / 2), uv: [0.5 + 0.49 * u, 0.5 + 0.49 * v], shades };
    });
    return { normal: place(sign, 0, 0), step: indexOf(...place(sign, 0, 0)), corners };
  }),
);
type Face = (typeof FACES)[number];

/** Gathers faces into a geometry. */
class Surface {
  #attributes = { position: [] as number[], normal: [] as number[], color: [] as number[], uv: [] as number[] };
  #index: number[] = [];

  add(face: Face, from: Triple, size: Triple, colour: Color, tile = 0, light = [1, 1, 1, 1]) {
    const { position, normal, color, uv } = this.#attributes;
    // The diagonal that joins the brighter corners keeps a shadow round.
    const order = light[0] + light[2] >= light[1] + light[3] ? [0, 1, 2, 0, 2, 3] : [1, 2, 3, 1, 3, 0];
    for (const corner of order) this.#index.push(position.length / 3 + corner);
    face.corners.forEach(({ at, uv: [u, v] }, i) => {
      position.push(from[0] + at[0] * size[0], from[1] + at[1] * size[1], from[2] + at[2] * size[2]);
      normal.push(...face.normal);
      color.push(colour.r * light[i], colour.g * light[i], colour.b * light[i]);
      uv.push((tile + u) / TILES, v);
    });
  }

  finish() {
    const geometry = new BufferGeometry().setIndex(this.#index);
    for (const [name, values] of Object.entries(this.#attributes)) {
      geometry.setAttribute(name, new Float32BufferAttribute(values, name === "uv" ? 2 : 3));
    }
    return geometry;
  }
}

/** Returns the faces of a section that can be seen. */
export function meshSection(blocks: Blocks, cx: number, level: number, cz: number, solid: (cell: Cell) => boolean) {
  const { cells, kinds } = unpack(blocks, cx, level, cz, solid);
  const [land, water] = [new Surface(), new Surface()];
  const stops = (index: number) => kinds[cells[index]].cube;
  const between = (index: number, step: number) => stops(index - step) && stops(index + step);
  const buried = (index: number) => between(index, 1) && between(index, WIDTH) && between(index, WIDTH * WIDTH);
  for (let i = 0; i < 32 ** 3; i++) {
    const index = ORIGIN + indexOf(i & 31, i >> 10, (i >> 5) & 31);
    if (cells[index] === 0 || buried(index)) continue;
    const [x, y, z] = [i & 31, i >> 10, (i >> 5) & 31];
    const kind = kinds[cells[index]];
    const dice = (Math.imul(i ^ (i << 7), 0x9e3779b1) >>> 8) / 2 ** 24;
    if (kind.plant) addPlant(land, [x + 0.2 + dice / 2, y, z + 0.7 - dice / 2], kind, dice);
    for (const face of FACES) {
      const beside = kinds[cells[index + face.step]];
      if (kind.cube && !beside.cube) {
        const tint = kind.glow * (0.92 + 0.12 * dice);
        const light = face.corners.map(({ shades }) => tint * OCCLUSION[shades.filter((s) => stops(index + s)).length]);
        land.add(face, [x, y, z], [1, 1, 1], kind.colour, kind.tile, light);
      } else if (kind.fluid && !beside.cube && !beside.fluid) {
        water.add(face, [x, y, z], [1, 0.88, 1], kind.fluid);
      }
    }
  }
  return { solid: land.finish(), fluid: water.finish() };
}

/** Whatever is no cube is drawn as a flower, or as blades if it is green. */
function addPlant(land: Surface, [x, y, z]: Triple, { colour }: Kind, dice: number) {
  const [tall, green] = [0.25 + 0.3 * dice, colour.g > 1.2 * Math.max(colour.r, colour.b)];
  for (const face of FACES) {
    land.add(face, [x, y, z], [0.05, tall, 0.05], STEM.colour);
    if (green) land.add(face, [x + 0.1, y, z + 0.06], [0.05, tall * 0.65, 0.05], colour);
    else land.add(face, [x - 0.06, y + tall, z - 0.06], [0.17, 0.1, 0.17], colour);
  }
}

function kindOf({ name, fluid }: Pick<Cell, "name" | "fluid">, solid: boolean) {
  const cube = solid || name.includes("Leaves"); // On an imported map, one walks through those.
  const wet = fluid && !cube ? (fluid.includes("Lava") ? LAVA : WATER) : undefined;
  return { ...materialOf(name), cube, plant: !!name && !cube, fluid: wet };
}

/** Copies a section and its margin from runs into an array of indexes into kinds, in which 0 is the empty cell. */
function unpack(blocks: Blocks, cx: number, level: number, cz: number, solid: (cell: Cell) => boolean) {
  const cells = new Uint16Array(WIDTH ** 3);
  const kinds = [kindOf({ name: "", fluid: "" }, false)];
  const numbers = new Map<Cell, number>();
  const numberOf = (cell: Cell) => {
    if (!numbers.has(cell)) numbers.set(cell, kinds.push(kindOf(cell, solid(cell))) - 1);
    return numbers.get(cell) as number;
  };
  for (let n = 0; n < 27; n++) {
    const [dx, dy, dz] = [n % 3, Math.floor(n / 3) % 3, Math.floor(n / 9)].map((d) => d - 1);
    for (const { start, end, cell } of blocks.chunk(cx + dx, cz + dz)?.sections.get(level + dy) ?? []) {
      for (let row = start >> 5; row << 5 < end; row++) {
        const y = (row >> 5) + 32 * dy;
        const z = (row & 31) + 32 * dz;
        if (Math.min(y, z) < -1 || Math.max(y, z) > 32) continue;
        const from = Math.max(Math.max(start - (row << 5), 0) + 32 * dx, -1);
        const to = Math.min(Math.min(end - (row << 5), 32) + 32 * dx, 33);
        const base = ORIGIN + indexOf(0, y, z);
        if (from < to) cells.fill(numberOf(cell), base + from, base + to);
      }
    }
  }
  return { cells, kinds };
}
