import { BoxGeometry, Group, Mesh, MeshLambertMaterial } from "three";
import { materialOf } from "./palette";

/** A box, in sixteenths of a block: its size, and the middle of its top. A limb swings from there. Ahead is -Z. */
type Part = [colour: string, size: number[], top: number[], swing?: number];

/** Returns a part and its mirror image, which swings the other way. */
function pair(colour: string, size: number[], [x, y, z]: number[], swing = 0): Part[] {
  return [
    [colour, size, [x, y, z], swing],
    [colour, size, [-x, y, z], -swing],
  ];
}

function person(skin: string, shirt: string, legs: string, eyes: string, limb = 4): Part[] {
  return [
    [skin, [8, 8, 8], [0, 29, 0]],
    [shirt, [8, 10, 4], [0, 21, 0]],
    ...pair(eyes, [1.6, 1.6, 1], [2, 26, -3.7]),
    ...pair(shirt, [limb - 1, 10, limb - 1], [5.5, 21, 0], -1),
    ...pair(legs, [limb - 0.2, 11, limb], [2, 11, 0], 1),
  ];
}

function animal(coat: string, face: string, eyes: string, girth: number): Part[] {
  return [
    [coat, [girth, girth - 1, 16], [0, 6 + girth, 0]],
    [face, [6, 6, 6], [0, 17, -10]],
    ...pair(eyes, [1.2, 1.2, 1], [1.8, 15.5, -12.7]),
    ...pair(face, [2.5, 8, 2.5], [2.5, 8, -5], 1),
    ...pair(face, [2.5, 8, 2.5], [2.5, 8, 5], -1),
  ];
}

function hat(colour: string, brim: number): Part[] {
  return [
    [colour, [8.6, 4, 8.6], [0, 32, 0]],
    [colour, [brim, 1, brim], [0, 28.6, 0]],
  ];
}

const models: Record<string, Part[]> = {
  "": [],
  Player: [...person("#edbb94", "#3478d8", "#38405a", "#222"), ...hat("#7a5230", 13)],
  Merchant: [...person("#c98f66", "#8547b8", "#4a3560", "#222"), ...hat("#f2c14e", 10)],
  Skeleton: person("#ebe8dc", "#d2cebe", "#ebe8dc", "#d01818", 2.4),
  Lich: [...person("#a9c9b4", "#3a1f5c", "#1d1230", "#5dffd0"), ...hat("#f2c14e", 9)].map(
    ([colour, size, top, swing]) => [colour, size.map((n) => n * 1.5), top.map((n) => n * 1.5), swing],
  ),
  Sheep: animal("#faf7f0", "#55483f", "#fff", 11),
  Wolf: [
    ...animal("#767d8a", "#5d636f", "#ffd23e", 7),
    ...pair("#454a54", [1.6, 2.5, 1], [2, 19.5, -9]),
    ["#c8ccd4", [3, 2.6, 4], [0, 13.6, -14.5]],
    ["#5d636f", [2, 2, 8], [0, 13, 11]],
  ],
  Gate: [["#a24dff", [48, 64, 3], [0, 64, 0]]],
  Arrow: [
    ["#a8743c", [0.6, 0.6, 12], [0, 0.3, 0]],
    ["#fff", [0.3, 2, 3], [0, 1, 5]],
  ],
  Sword: [
    ["#d5e6ee", [0.6, 14, 2], [0, 19, 0]],
    ["#f2c14e", [1.2, 1, 5.5], [0, 5, 0]],
    ["#5c3d22", [1, 4, 1], [0, 4, 0]],
  ],
  Bow: [
    ["#eee", [0.12, 15, 0.12], [0, 15, 2]],
    ...Array.from({ length: 21 }, (_, i): Part => {
      const along = i / 10 - 1;
      return [Math.abs(along) < 0.15 ? "#6b4426" : "#c08a4a", [0.6, 0.9, 1], [0, 8 + 7.5 * along, 4 * along ** 2 - 2]];
    }),
  ],
};

const cube = new BoxGeometry().translate(0, -0.5, 0);

/** Returns a model with materials of its own. A name that has none, such as a block's, gives a cube. */
export function build(name: string) {
  const parts: Part[] = Object.hasOwn(models, name)
    ? models[name]
    : [[materialOf(name).colour.getStyle(), [6, 6, 6], [0, 7, 0]]];
  const model = Object.assign(new Group(), { name });
  for (const [color, size, top, swing = 0] of parts) {
    const glow = name === "Gate" ? { emissive: color, transparent: true, opacity: 0.8 } : {};
    const mesh = new Mesh(cube, new MeshLambertMaterial({ color, ...glow }));
    mesh.scale.fromArray(size).divideScalar(16);
    mesh.position.fromArray(top).divideScalar(16);
    model.add(Object.assign(mesh, { castShadow: true, receiveShadow: true, userData: { swing } }));
  }
  return model;
}
