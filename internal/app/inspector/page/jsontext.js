// JSON that is shown and edited stays text. Parsing it would round an integer above 2^53.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^\s{}[\],:"]+/g;
const MAX_INDENT = 24;

/**
 * Splits an object or an array into the text of its parts. An object's keys and values alternate.
 * @param {string} json
 */
function parts(json) {
  const found = [];
  let [depth, start] = [0, 0];
  for (const { 0: token, index } of json.matchAll(TOKEN)) {
    if (token === "}" || token === "]") depth--;
    const opens = token === "{" || token === "[";
    if (depth === 0 || (depth === 1 && (token === "," || token === ":"))) {
      if (!opens) found.push(json.slice(start, index).trim());
      start = index + 1;
    }
    if (opens) depth++;
  }
  return found.filter((part) => part !== "");
}

/**
 * Returns the text of each member of an object, by its key.
 * @param {string} json
 * @returns {Map<string, string>}
 */
export function members(json) {
  const all = json.trimStart().startsWith("{") ? parts(json) : [];
  return new Map(all.flatMap((key, i) => (i % 2 === 0 ? [[JSON.parse(key), all[i + 1]]] : [])));
}

/** Returns a value as a table shows it: text without its quotes, nothing for null, and any other as it is written. */
export function plain(json = "null") {
  if (json === "null") return "";
  return json.startsWith('"') ? String(JSON.parse(json)) : json;
}

/**
 * Lays a value out, keeping on one line whatever fits.
 * @param {string} json
 * @param {number} width
 * @param {string} indent
 * @param {string} key What stands before the value on its line.
 * @returns {string}
 */
export function layOut(json, width, indent = "", key = "") {
  const line = indent + key + json.replace(TOKEN, (token) => (token === "," || token === ":" ? `${token} ` : token));
  if (line.length <= width || !/^[{[]/.test(json) || json.length === 2 || indent.length > MAX_INDENT) return line;
  const all = parts(json);
  const inner = `${indent}  `;
  const lines = json.startsWith("[")
    ? all.map((value) => layOut(value, width, inner))
    : all.flatMap((name, i) => (i % 2 === 0 ? [layOut(all[i + 1], width, inner, `${name}: `)] : []));
  return `${indent}${key}${json[0]}\n${lines.join(",\n")}\n${indent}${json.at(-1)}`;
}
