import { call, hasStatus, lookUp } from "./api.js";
import { find, onClick, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { reason } from "./format.js";
import { members } from "./jsontext.js";
import { lookOf } from "./kinds.js";
import { nameIn } from "./names.js";
import { nodeColour } from "./palette.js";
import { Poll } from "./poll.js";
import { ask } from "./question.js";
import { Timeline } from "./timeline.js";

/** @typedef {"Components" | "Meta"} Part */
/** @typedef {Record<Part, import("./editor.js").Known[]>} Game */
/** @typedef {{UUID: string, NetworkId?: number, World?: string, Region?: string, Node?: string}} Located */

const REFRESH_MS = 400;
/** @type {[Part, string][]} */
const PARTS = [
  ["Components", "component"],
  ["Meta", "meta value"],
];

/** The selected entity's document, kept up to date and open to editing. */
export class EntityPanel {
  #selection;
  #timeline;
  #poll = new Poll(REFRESH_MS, () => this.#refresh());
  /**
   * One for each of PARTS. Another entity gets others.
   * @type {Editor[]}
   */
  #editors = [];
  /** @type {Game | undefined} */
  #game;

  /**
   * @param {import("./selection.js").Selection} selection
   * @param {(target: import("./selection.js").Target) => void} visit
   */
  constructor(selection, visit) {
    this.#selection = selection;
    this.#timeline = new Timeline(selection);
    selection.mayChange = () => this.#mayDiscard();
    selection.onPick(() => this.#picked());
    selection.onChange(() => Object.assign(find("follow", HTMLElement), { ariaPressed: String(selection.following) }));
    onClick("follow", () => (selection.following ? selection.follow(false) : visit(selection)));
    onClick("deselect", () => selection.select({}));
    addEventListener("beforeunload", (event) => this.#unsaved().length > 0 && event.preventDefault());
  }

  #unsaved() {
    return this.#editors.flatMap((editor) => editor.unsaved());
  }

  async #mayDiscard() {
    const names = this.#unsaved().join(" and ");
    const body = [`Your change to ${names} has not been saved.`];
    return names === "" || ask({ title: "Leave this entity?", body, verb: "Discard the change" });
  }

  #picked() {
    const { empty, id, uuid } = this.#selection;
    find("entity", HTMLElement).hidden = empty;
    find("keys", HTMLElement).hidden = !empty;
    describe({ UUID: uuid, NetworkId: id }, "…");
    showTrouble("");
    this.#editors = PARTS.map(([part, noun]) => this.#editor(part, noun));
    this.#game = undefined; // The cluster may have been upgraded since the last.
    this.#poll.now();
  }

  /**
   * @param {Part} part
   * @param {string} noun
   */
  #editor(part, noun) {
    const { id, uuid } = this.#selection;
    const [route, entity] = [part.toLowerCase(), () => (this.#editors.includes(editor) && this.#name()) || uuid || id];
    const editor = new Editor(find(route, HTMLElement), noun, {
      names: async () => [...members(members(await lookUp(entity())).get(part) ?? "").keys()],
      put: async (name, json, strict) => {
        await call("PUT", ["entities", entity(), route, name], json, { strict: String(strict) });
        this.#poll.now();
      },
      remove: async (name) => {
        await call("DELETE", ["entities", entity(), route, name]);
        this.#poll.now();
      },
    });
    return editor;
  }

  /** A UUID outlasts a logout and a rewind, so it is used once it is known. */
  #name() {
    return this.#selection.uuid || this.#selection.id;
  }

  async #refresh() {
    const editors = this.#editors;
    if (this.#selection.empty) return;
    try {
      const game = this.#game ?? JSON.parse(await call("GET", ["game"]));
      const text = await lookUp(this.#name());
      if (editors !== this.#editors) return;
      const [parts, entity] = [members(text), JSON.parse(text)];
      for (const [i, [part]] of PARTS.entries()) editors[i].show(members(parts.get(part) ?? ""), game[part]);
      describe(entity, nameIn(entity) || lookOf(Object.keys(entity.Components ?? {}).join(",")).label);
      showTrouble("");
      find("offline", HTMLElement).hidden = Boolean(entity.World);
      this.#game = game;
      this.#selection.identify(entity.World ? entity.NetworkId : 0, entity.UUID);
      this.#timeline.compare(text);
    } catch (error) {
      if (editors !== this.#editors) return;
      showTrouble(hasStatus(error, 404) ? "This entity is gone." : `Out of date: ${reason(error)}.`);
      if (hasStatus(error, 404)) this.#timeline.compare("{}");
    }
  }
}

/** @param {string} trouble Why the values are not the present ones, or "". */
function showTrouble(trouble) {
  setText("entity-problem", trouble);
  find("entity", HTMLElement).classList.toggle("stale", trouble !== "");
  find("offline", HTMLElement).hidden = true;
}

/**
 * @param {Located} entity
 * @param {string} name
 */
function describe({ UUID, NetworkId, World = "–", Region = "–", Node = "–" }, name) {
  setText("entity-name", name);
  find("entity-name", HTMLElement).title = name;
  setText("entity-uuid", UUID);
  setText("entity-id", String(NetworkId || "–"));
  setText("entity-world", World);
  setText("entity-region", Region);
  setText("entity-node", Node);
  find("entity-node", HTMLElement).style.color = nodeColour(Node);
}
