/** @typedef {[red: number, green: number, blue: number]} Colour Each from 0 to 255. */

/**
 * A block's colour is that of the first of these that its name matches. Names are words joined by "_", from the general
 * to the particular, as in "Plant_Leaves_Oak".
 * @type {[RegExp, number][]}
 */
const MATERIALS = [
  [/^(water|fluid_water)/, 0x2f74c8],
  [/^(lava|fluid_lava)|_fire$/, 0xf2601c],
  [/^(slime|poison)/, 0x7fbf3a],
  [/^tar/, 0x1d1a20],
  [/snow/, 0xf1f5fa],
  [/(^|_)ice/, 0xa8d2f0],
  [/leaves_(autumn|maple)/, 0xc0582a],
  [/leaves_(amber|aspen|goldentree)/, 0xd0a935],
  [/leaves_(azure|fig_blue)/, 0x4586c0],
  [/leaves_(crystal|wisteria|poisoned)/, 0xb070c0],
  [/leaves_(dry|bottle|palm_arid|gumboab)/, 0x8a9440],
  [/leaves_(fir|cedar|redwood|spruce|pine)/, 0x2a5c3c],
  [/(plant|soil|wood)_.*(burnt|dead|lava)|soil_ash|charcoal/, 0x4b433f],
  [/soil_leaves|needles/, 0x7d6634],
  [/leaves/, 0x3b7a30],
  [/(grass|bush|fern|reeds|bramble).*_(dry|arid|gnarled)|hay|wheat/, 0xb3a552],
  [/(grass|bush|fern).*_(cold|winter)/, 0x6c957c],
  [/(grass|bush|fern).*_(deep|jungle|wet)/, 0x478a3a],
  [/mushroom/, 0xa98468],
  [/coral/, 0xd97f8e],
  [/^(plant|soil_grass|grass)/, 0x62a244],
  [/sand(stone)?_red/, 0xb8683e],
  [/sand(stone)?_white/, 0xe6dfc8],
  [/sandstone/, 0xcfa868],
  [/sand/, 0xdfca8e],
  [/(dirt|mud)_dry|pathway|hive/, 0xa3824f],
  [/clay/, 0xb08268],
  [/gravel|pebbles/, 0x8d8983],
  [/^soil|dirt|mud/, 0x75553a],
  [/mossy/, 0x6c7d60],
  [/magma|volcanic|bedrock/, 0x3d3436],
  [/basalt|slate|shale/, 0x535760],
  [/marble|quartzite|calcite|chalk|lime|salt|bone/, 0xd6d3ca],
  [/gold/, 0xd8b23c],
  [/copper/, 0xb8733f],
  [/rock|stone|rubble|^ore|metal|iron/, 0x858a90],
  [/planks|furniture|bench|fence|roof|beam|stairs/, 0xa67c48],
  [/wood|trunk|branch|log/, 0x66492e],
];

/**
 * A name with one of these words has that colour, unless it is of stone, sand or leaves, which keep their own.
 * @type {Map<string, number>}
 */
const DYES = new Map(
  Object.entries({
    red: 0xc0403a,
    orange: 0xe08632,
    yellow: 0xdcc648,
    green: 0x55993f,
    cyan: 0x48bcc4,
    blue: 0x4a78cc,
    purple: 0x8c56b8,
    violet: 0x8c56b8,
    pink: 0xe08cb0,
    brown: 0x7d5a3a,
    white: 0xe8e8e4,
    grey: 0x8c8c8c,
    black: 0x2a2a2e,
  }),
);

/** @type {Map<string, Colour>} */
const known = new Map();
const MAX_KNOWN = 10_000;

/**
 * Returns a likely colour for a block or a fluid, from its name alone. A name that suggests none gets a muted colour of
 * its own.
 * @param {string} name
 * @returns {Readonly<Colour>}
 */
export function blockColour(name) {
  let colour = known.get(name);
  if (!colour) {
    const rgb = guess(name.toLowerCase().replace(/^\*+|_state_definitions.*/g, ""));
    colour = [rgb >> 16, (rgb >> 8) & 255, rgb & 255];
    if (known.size === MAX_KNOWN) known.clear();
    known.set(name, colour);
  }
  return colour;
}

/** @param {string} name */
function guess(name) {
  const words = /sand|leaves|trunk|branch/.test(name) ? [] : name.split(/[_\d]+/);
  const dye = words.map((word) => DYES.get(word)).findLast((rgb) => rgb !== undefined);
  const hash = [...name].reduce((sum, letter) => Math.imul(sum + letter.charCodeAt(0), 0x9e3779b1), 0);
  return dye ?? MATERIALS.find(([pattern]) => pattern.test(name))?.[1] ?? 0x606060 + ((hash >>> 8) & 0x3f3f3f);
}
