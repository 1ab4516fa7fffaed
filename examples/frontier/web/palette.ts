import { CanvasTexture, Color, NearestFilter } from "three";
import { blockColour } from "worldmesh";

/** A pattern gives the brightness of a pixel of a face, which is 16 wide. It is tinted with a block's colour. */
const patterns = {
  grain: () => 0.93 + 0.07 * Math.random(),
  speckle: () => 0.72 + 0.28 * Math.random(),
  boards: (_: number, y: number) => (y % 4 === 0 ? 0.68 : 0.92 + 0.08 * Math.random()),
  bricks: (x: number, y: number) => (y % 8 === 0 || (x + (y & 8)) % 16 === 3 ? 0.55 : 0.86 + 0.14 * Math.random()),
};
export const TILES = Object.keys(patterns).length;

const known: Record<string, [colour: string, pattern?: keyof typeof patterns, glow?: number]> = {
  Grass: ["#7ab648"],
  Dirt: ["#9a7350", "speckle"],
  Sand: ["#ecdca2"],
  Gravel: ["#c2b393", "speckle"],
  Stone: ["#959aa1"],
  Snow: ["#f6f9ff"],
  Bedrock: ["#3a3a42", "speckle"],
  Log: ["#8a6340", "speckle"],
  Leaves: ["#5aa843", "speckle"],
  Needles: ["#38875e", "speckle"],
  Blossom: ["#ffb8d0", "speckle"],
  Planks: ["#cd9d5e", "boards"],
  Masonry: ["#8a8c9e", "bricks"],
  Canvas: ["#f7efdc"],
  Awning: ["#cf4440"],
  Lamp: ["#ffb13c", "grain", 3],
  Plant_Grass: ["#86c94c"],
  Plant_Poppy: ["#f0453c"],
  Plant_Daisy: ["#fff4c2"],
  Plant_Iris: ["#8f7bf2"],
  Bow: ["#a8743c"],
  Arrow: ["#e6e0d0"],
  Sword: ["#bfe3f2"],
  Apple: ["#e23b3b"],
};

/** Any other name, as on an imported map, gets the colour that the SDK guesses. */
export function materialOf(name: string) {
  const [style, pattern = "grain", glow = 1] = Object.hasOwn(known, name) ? known[name] : [];
  const colour = new Color(style ?? `rgb(${blockColour(name).map(Math.round)})`);
  return { colour, glow, tile: Object.keys(patterns).indexOf(pattern) };
}

/** Returns all the patterns, side by side. */
export function paintPatterns() {
  const canvas = Object.assign(document.createElement("canvas"), { width: 16 * TILES, height: 16 });
  const pen = canvas.getContext("2d") as CanvasRenderingContext2D;
  for (let x = 0; x < canvas.width; x++) {
    for (let y = 0; y < 16; y++) {
      pen.fillStyle = `hsl(0 0% ${100 * Object.values(patterns)[x >> 4](x & 15, y)}%)`;
      pen.fillRect(x, y, 1, 1);
    }
  }
  return Object.assign(new CanvasTexture(canvas), { magFilter: NearestFilter });
}
