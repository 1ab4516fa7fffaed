import { call } from "./api.js";
import { find, make, Rows, setText } from "./dom.js";
import { count, duration } from "./format.js";
import { announce, attempt } from "./notices.js";
import { colourNodes, nodeColour } from "./palette.js";
import { Sparkline } from "./sparkline.js";

/** @typedef {import("./api.js").NodeStatus} NodeStatus */

/** @type {[string, (node: NodeStatus) => string][]} */
const FIGURES = [
  ["Tick", (node) => duration(node.TickSeconds)],
  ["Regions", (node) => count(node.Regions)],
  ["Entities", (node) => count(node.Entities)],
  ["Migr./s", (node) => count(node.MigrationsPerSecond)],
];

/** The list of nodes, with the buttons that add and kill embedded ones. */
export class NodesPanel {
  #add = find("add-node", HTMLButtonElement);
  #cards;

  /** @param {() => void} refresh */
  constructor(refresh) {
    this.#add.addEventListener("click", () =>
      attempt(this.#add, "add a node", async () => {
        announce(`${JSON.parse(await call("POST", ["nodes"])).Name} has joined. Regions move to it a few at a time.`);
        refresh();
      }),
    );
    this.#cards = new Rows(
      find("nodes", HTMLElement),
      (name) =>
        new Card(name, async () => {
          await call("DELETE", ["nodes", name]);
          announce(`${name} has crashed. The others will recover its regions from storage.`);
          if (document.activeElement?.closest(".node")) find("map", HTMLElement).focus();
          refresh();
        }),
    );
  }

  /** @param {import("./api.js").Cluster} cluster */
  show({ Nodes, Embedded }) {
    const nodes = Nodes.toSorted((a, b) => a.Name.localeCompare(b.Name, "en", { numeric: true }));
    const names = nodes.map((node) => node.Name);
    const killable = Embedded && nodes.filter((node) => !node.Silent).length > 1;
    colourNodes(names);
    this.#add.hidden = !Embedded;
    for (const [i, card] of this.#cards.arrange(names).entries()) card.show(nodes[i], killable);
  }
}

class Card {
  #role = make("span", { className: "role" });
  #kill = make("button", { type: "button", className: "small quiet" }, "Kill");
  #ticks = new Sparkline();
  #figures = FIGURES.map(() => make("dd"));

  /**
   * @param {string} name
   * @param {() => Promise<void>} kill
   */
  constructor(name, kill) {
    this.#kill.ariaLabel = `Kill ${name}`;
    // By the second half of a double click, the next node's card has moved under the pointer.
    this.#kill.addEventListener("click", ({ detail }) => detail < 2 && attempt(this.#kill, `kill ${name}`, kill));
    const title = [make("i", { className: "swatch" }), make("strong", { title: name }, name)];
    const figures = FIGURES.map(([label], i) => make("div", {}, make("dt", {}, label), this.#figures[i]));
    this.element = make(
      "li",
      { className: "node" },
      make("div", { className: "heading" }, ...title, this.#role, this.#kill),
      this.#ticks.element,
      make("dl", { className: "figures" }, ...figures),
    );
  }

  /**
   * @param {NodeStatus} node
   * @param {boolean} killable
   */
  show(node, killable) {
    const silent = node.Silent ?? false;
    this.element.style.setProperty("--colour", nodeColour(node.Name));
    this.element.classList.toggle("silent", silent);
    setText(this.#role, silent ? "not answering" : node.Draining ? "draining" : node.Leader ? "leader" : "");
    this.#kill.hidden = !killable || silent;
    this.#ticks.add(node.TickSeconds);
    for (const [i, [, figure]] of FIGURES.entries()) setText(this.#figures[i], silent ? "–" : figure(node));
  }
}
