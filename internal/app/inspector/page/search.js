import { hasStatus, lookUp } from "./api.js";
import { find, onSubmit, setText } from "./dom.js";
import { reason } from "./format.js";

const RETRY_MS = 1000;
const MAX_TRIES = 30;

/** The field that finds an entity or a player, in any world or none. */
export class Search {
  #field = find("find", HTMLInputElement);
  #visit;
  #searches = 0;

  /**
   * @param {import("./selection.js").Selection} selection
   * @param {(target: import("./selection.js").Target) => void} visit
   */
  constructor(selection, visit) {
    this.#visit = visit;
    selection.onPick(() => this.#giveUp());
    this.#field.addEventListener("input", () => this.#giveUp());
    onSubmit(find("search", HTMLFormElement), () => this.#search());
  }

  #giveUp() {
    this.#searches++;
    setText("search-problem", "");
  }

  /** Asks again while the cluster cannot say, as when a region is changing node. */
  async #search() {
    const name = this.#field.value.trim().replace(/^#/, "");
    this.#giveUp();
    if (name === "") return setText("search-problem", "Type a UUID or a network id.");
    for (let tries = 1, turn = this.#searches; turn === this.#searches; tries++) {
      try {
        const { NetworkId, UUID, World } = JSON.parse(await lookUp(name));
        if (turn !== this.#searches) return;
        this.#giveUp();
        find("map", HTMLElement).focus();
        return this.#visit({ id: World ? NetworkId : 0, uuid: UUID });
      } catch (error) {
        if (turn !== this.#searches) return;
        const again = tries < MAX_TRIES && [0, 429, 503].some((status) => hasStatus(error, status));
        setText("search-problem", again ? `${reason(error)}. Trying again…` : reason(error));
        if (!again) return;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }
}
