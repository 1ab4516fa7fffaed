import { call, list } from "./api.js";
import { button, find, labelled, make, onSubmit } from "./dom.js";
import { moment } from "./format.js";
import { Listing, linkTo } from "./listing.js";
import { announce } from "./notices.js";
import { ask } from "./question.js";

/** @typedef {{uuid: string, name: string, world: string, ban?: {Reason?: string, Until?: string}}} Account */

const MAX_ROWS = 200;
const [ONLINE_NAME, OFFLINE_NAME, BAN] = ["PlayerRef.Username", "world.LastWorld.Username", "world.Ban"];
const LENGTHS = { "An hour": "PT1H", "A day": "PT24H", "A week": "PT168H", "For ever": "" };

/**
 * Returns the players who are online, and then those who are not.
 * @param {(path: string) => string} [test] Gives a condition on the path of a username.
 * @returns {Promise<Account[]>}
 */
export async function findPlayers(test, bannedOnly = false) {
  const [online, offline] = await Promise.all(
    [
      { path: ONLINE_NAME, always: "PlayerRef" },
      { path: OFFLINE_NAME, always: 'World == ""' },
    ].map(async ({ path, always }) => {
      const where = [always, test?.(path), bannedOnly && BAN].filter(Boolean).join(" and ");
      const lines = await list(["entities"], { where, fields: `${path},${BAN}`, limit: MAX_ROWS + 1 });
      const accounts = lines.map((line) => {
        const found = JSON.parse(line);
        return { uuid: found.UUID, name: found[path] ?? "", world: found.World ?? "", ban: found[BAN] ?? undefined };
      });
      return accounts.sort((a, b) => a.name.localeCompare(b.name));
    }),
  );
  return [...online, ...offline.filter(({ uuid }) => !online.some((player) => player.uuid === uuid))];
}

/** The list of players, with the buttons that kick, ban and pardon. */
export class PlayersPanel {
  #listing = new Listing("players", "Nobody");
  #visit;

  /** @param {(target: import("./selection.js").Target) => void} visit */
  constructor(visit) {
    this.#visit = visit;
    onSubmit(find("players-form", HTMLFormElement), () => this.load());
    find("banned-only", HTMLElement).addEventListener("change", () => this.load());
  }

  load() {
    const part = JSON.stringify(find("player-filter", HTMLInputElement).value.trim());
    const test = part === '""' ? undefined : (/** @type {string} */ path) => `lower(${path}) contains lower(${part})`;
    return this.#listing.load(async () => {
      const players = await findPlayers(test, find("banned-only", HTMLInputElement).checked);
      const rows = players.slice(0, MAX_ROWS).map((player) => this.#row(player));
      return { columns: ["Player", "Where", ""], rows, more: players.length > MAX_ROWS };
    });
  }

  /** @param {Account} player */
  #row(player) {
    const { uuid, name, world, ban } = player;
    const who = name || uuid;
    const banned = ban && (!ban.Until || Date.parse(ban.Until) > Date.now());
    const action = (/** @type {string} */ verb, /** @type {typeof kick} */ act) =>
      button(verb, `${verb} ${who}`, async () => (await act(uuid, who)) && this.load());
    const actions = banned ? [action("Pardon", pardon)] : [world && action("Kick", kick), action("Ban", banish)];
    const sentence = `banned${ban?.Until ? ` until ${moment(ban.Until)}` : ""}${ban?.Reason ? `: ${ban.Reason}` : ""}`;
    const where = banned ? sentence : world || "offline";
    return [linkTo(uuid, this.#visit, name), where, make("div", { className: "row" }, ...actions)];
  }
}

/**
 * @param {string} uuid
 * @param {string} name
 */
function kick(uuid, name) {
  const why = make("input", { id: "reason" });
  return ask({
    title: `Kick ${name}?`,
    body: ["They are logged out, and may log in again.", labelled("Reason, which they are shown", why)],
    verb: "Kick",
    act: async () => {
      await call("POST", ["players", uuid, "kick"], JSON.stringify({ Reason: why.value }));
      announce(`${name} has been kicked.`);
    },
  });
}

/** @type {typeof kick} */
function banish(uuid, name) {
  const why = make("input", { id: "reason" });
  const length = make("select", {}, ...Object.entries(LENGTHS).map(([text, value]) => make("option", { value }, text)));
  return ask({
    title: `Ban ${name}?`,
    body: [
      "They are logged out, and cannot log in until the ban ends.",
      labelled("Reason, which they are shown", why),
      labelled("Length", length),
    ],
    verb: "Ban",
    act: async () => {
      await call(
        "PUT",
        ["players", uuid, "ban"],
        JSON.stringify({ Reason: why.value, For: length.value || undefined }),
      );
      announce(`${name} has been banned.`);
    },
  });
}

/** @type {typeof kick} */
function pardon(uuid, name) {
  return ask({
    title: `Pardon ${name}?`,
    body: ["They can log in again at once."],
    verb: "Pardon",
    act: () => call("DELETE", ["players", uuid, "ban"]),
  });
}
