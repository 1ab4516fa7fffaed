import { hueOf } from "./palette.js";

/** @typedef {"dot" | "arrow" | "square" | "player"} Shape */
/** @typedef {{label: string, colour: string, shape: Shape}} Look */

/**
 * The stock game's components. The first that an entity has decides its look.
 * @type {[string, Look][]}
 */
const STOCK = [
  ["PlayerRef", { label: "Player", colour: "#ffffff", shape: "player" }],
  ["Poison", { label: "Poisoned", colour: "#a3e635", shape: "dot" }],
  ["Shop", { label: "Shop", colour: "#fb923c", shape: "square" }],
  ["Boid", { label: "Boid", colour: "#cfe6ff", shape: "arrow" }],
  ["Trader", { label: "Trader", colour: "#fcd34d", shape: "dot" }],
];

/** @type {Look} */
const FIGHTER = { label: "Fighter", colour: "#fb7185", shape: "dot" };
const COMMON = new Set(["", "Transform", "Velocity", "motion.Driven"]);
const MAX_KEPT = 4096;

/** @type {Map<string, Look>} */
const looks = new Map();

/**
 * @param {string} kind Component names, joined by commas.
 * @returns {Look}
 */
export function lookOf(kind) {
  const look = looks.get(kind) ?? choose(kind.split(",").filter((name) => !COMMON.has(name)));
  if (looks.size < MAX_KEPT) looks.set(kind, look);
  return look;
}

/**
 * @param {string[]} names
 * @returns {Look}
 */
function choose(names) {
  const stock = STOCK.find(([component]) => names.includes(component));
  if (stock) return stock[1];
  const label = names.join(", ") || "Entity";
  return label === "Health" ? FIGHTER : { label, colour: `hsl(${hueOf(label)} 85% 76%)`, shape: "dot" };
}
