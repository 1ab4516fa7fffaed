import { list } from "./api.js";
import { find, onSubmit } from "./dom.js";
import { members, plain } from "./jsontext.js";
import { Listing, linkTo } from "./listing.js";

/** Text, which is passed over, or a path such as Wallet.Coins. */
const PATH = /"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`|\b([A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+)/g;
const PLACE = ["UUID", "World", "Region", "Node"];

/** The query box, and the table of its results. */
export class QueryPanel {
  #results = new Listing("results", "Nothing matches");
  #visit;

  /** @param {(target: import("./selection.js").Target) => void} visit */
  constructor(visit) {
    this.#visit = visit;
    onSubmit(find("query-form", HTMLFormElement), () => this.#results.load(() => this.#run()));
  }

  async #run() {
    const [where, order, chosen, most] = ["where", "order", "fields", "limit"].map((id) =>
      find(id, HTMLInputElement).value.trim(),
    );
    const [fields, limit] = [chosen || pathsIn(`${where} ${order}`).join(","), Number(most)];
    const found = (await list(["entities"], { where, order, fields, limit: limit + 1 })).map(members);
    const values = found.slice(0, limit).map((entity) => {
      return fields ? entity : new Map([...entity, ["Components", namesIn(entity.get("Components"))]]);
    });
    const columns = fields ? [...(found.at(0)?.keys() ?? [])].filter((key) => !PLACE.includes(key)) : ["Components"];
    const rows = values.map((entity) => [
      linkTo(plain(entity.get("UUID")), this.#visit),
      ...columns.map((column) => plain(entity.get(column))),
      plain(entity.get("World")) || "offline",
    ]);
    return { columns: ["Entity", ...columns, "World"], rows, more: found.length > limit };
  }
}

/**
 * Returns the paths that an expression names, each once.
 * @param {string} expression
 */
function pathsIn(expression) {
  const paths = [...expression.matchAll(PATH)].map((match) => match[1]).filter(Boolean);
  return [...new Map(paths.map((path) => [path.toLowerCase(), path])).values()];
}

/** Returns the keys of an object, as one JSON string. */
function namesIn(json = "{}") {
  return JSON.stringify([...members(json).keys()].join(", "));
}
