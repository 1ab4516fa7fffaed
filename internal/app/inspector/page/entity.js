import { call, hasStatus } from "./api.js";
import { find, onClick, onSubmit, setText } from "./dom.js";
import { Editor } from "./editor.js";
import { reason } from "./format.js";
import { members } from "./jsontext.js";
import { lookOf } from "./kinds.js";
import { nameIn } from "./names.js";
import { nodeColour } from "./palette.js";
import { Poll } from "./poll.js";

const REFRESH_MS = 400;
const RETRY_MS = 1000;
const MAX_TRIES = 30;

/** The search field, and the selected entity's document, kept up to date and open to editing. */
export class EntityPanel {
  #selection;
  #poll = new Poll(REFRESH_MS, () => this.#refresh());
  /** @type {{id: number, components: Editor, meta: Editor} | undefined} */
  #shown;
  #searches = 0;

  /**
   * @param {import("./selection.js").Selection} selection
   * @param {(id: number) => void} follow
   */
  constructor(selection, follow) {
    this.#selection = selection;
    selection.onChange(() => this.#selected());
    onClick("follow", () => (selection.following ? selection.follow(false) : follow(selection.id)));
    onClick("deselect", () => {
      selection.select(0);
      find("query", HTMLElement).focus();
    });
    onSubmit(find("search", HTMLFormElement), () => this.#search(follow));
  }

  /**
   * Asks again while the cluster cannot say, as when a region is changing node, until there is a newer search.
   * @param {(id: number) => void} found
   */
  async #search(found) {
    const query = find("query", HTMLInputElement).value.trim().replace(/^#/, "") || " ";
    const turn = ++this.#searches;
    for (let tries = 1; turn === this.#searches; tries++) {
      try {
        const { NetworkId } = JSON.parse(await call("GET", ["entities", query]));
        if (turn !== this.#searches) return;
        setText("search-problem", "");
        return found(NetworkId);
      } catch (error) {
        if (turn !== this.#searches) return;
        const again = tries < MAX_TRIES && [0, 429, 503].some((status) => hasStatus(error, status));
        setText("search-problem", again ? `${reason(error)}. Trying again…` : reason(error));
        if (!again) return;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  #selected() {
    const { id, following } = this.#selection;
    find("follow", HTMLElement).ariaPressed = String(following);
    if (id === (this.#shown?.id ?? 0)) return;
    find("entity", HTMLElement).hidden = id === 0;
    find("keys", HTMLElement).hidden = id !== 0;
    for (const part of ["uuid", "world", "region", "node", "problem"]) setText(`entity-${part}`, "");
    setText("entity-name", "…");
    setText("entity-id", String(id));
    this.#shown = {
      id,
      components: this.#editor(id, "components", "component"),
      meta: this.#editor(id, "meta", "meta value"),
    };
    this.#poll.now();
  }

  /**
   * @param {number} id
   * @param {"components" | "meta"} part
   * @param {string} noun
   */
  #editor(id, part, noun) {
    return new Editor(find(part, HTMLElement), noun, async (name, json) => {
      await call(json === undefined ? "DELETE" : "PUT", ["entities", id, part, name], json);
      this.#poll.now();
    });
  }

  async #refresh() {
    const shown = this.#shown;
    if (!shown?.id) return;
    try {
      const text = await call("GET", ["entities", shown.id]);
      if (shown !== this.#shown) return;
      const parts = members(text);
      shown.components.show(members(parts.get("Components") ?? ""));
      shown.meta.show(members(parts.get("Meta") ?? ""));
      describe(JSON.parse(text));
      setText("entity-problem", "");
    } catch (error) {
      if (shown !== this.#shown) return;
      setText("entity-problem", hasStatus(error, 404) ? "This entity is gone." : `Out of date: ${reason(error)}.`);
    }
  }
}

/** @param {import("./names.js").Named & {UUID: string, World: string, Region: string, Node: string}} entity */
function describe(entity) {
  const name = nameIn(entity) || lookOf(Object.keys(entity.Components ?? {}).join(",")).label;
  setText("entity-name", name);
  find("entity-name", HTMLElement).title = name;
  setText("entity-uuid", entity.UUID);
  setText("entity-world", entity.World);
  setText("entity-region", entity.Region);
  setText("entity-node", entity.Node);
  find("entity-node", HTMLElement).style.color = nodeColour(entity.Node);
}
