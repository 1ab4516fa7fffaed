import { make, onSubmit, Rows, setText } from "./dom.js";
import { reason } from "./format.js";
import { layOut } from "./jsontext.js";

const COLUMNS = 41;
const MAX_LINES = 14;

/** @typedef {(name: string, json: string | undefined) => Promise<void>} Write With no JSON, it removes the value. */

/** Named JSON values that can be changed, added and removed: an entity's components, or its meta. */
export class Editor {
  #rows;

  /**
   * @param {HTMLElement} parent
   * @param {string} noun
   * @param {Write} write
   */
  constructor(parent, noun, write) {
    const list = make("div");
    this.#rows = new Rows(list, (name) => new Value(name, write));
    parent.replaceChildren(list, makeAdder(noun, write));
  }

  /** @param {Map<string, string>} values */
  show(values) {
    const sorted = [...values].sort(([a], [b]) => a.localeCompare(b));
    for (const [i, row] of this.#rows.arrange(sorted.map(([name]) => name)).entries()) row.show(sorted[i][1]);
  }
}

/** One value. It keeps up with the server, except while it has the focus or an unsaved change. */
class Value {
  #field = make("textarea", { spellcheck: false });
  #save = make("button", { type: "submit", className: "small primary", hidden: true }, "Save");
  #revert = make("button", { type: "button", className: "small", hidden: true }, "Revert");
  #problem = make("p", { className: "problem", role: "alert" });
  #json = "";
  #edited = false;

  /**
   * @param {string} name
   * @param {Write} write
   */
  constructor(name, write) {
    const remove = make("button", { type: "button", className: "small quiet", ariaLabel: `Remove ${name}` }, "×");
    const buttons = [this.#save, this.#revert, remove];
    const heading = make("div", { className: "heading" }, make("strong", { title: name }, name), ...buttons);
    this.element = make("form", { className: "value" }, heading, this.#field, this.#problem);
    this.#field.ariaLabel = name;
    this.#field.addEventListener("input", () => this.#mark(true));
    this.#field.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
      if (key === "Enter" && (ctrlKey || metaKey)) this.element.requestSubmit();
      if (key === "Escape") this.#restore();
    });
    this.#revert.addEventListener("click", () => this.#restore());
    remove.addEventListener("click", () => explain(this.#problem, write(name, undefined)));
    onSubmit(this.element, async () => {
      const sent = this.#field.value;
      if ((await explain(this.#problem, write(name, sent))) && this.#field.value === sent) this.#mark(false);
    });
  }

  /** @param {string} json */
  show(json) {
    this.#json = json;
    if (!this.#edited && document.activeElement !== this.#field) this.#restore();
  }

  #restore() {
    const text = layOut(this.#json, COLUMNS);
    if (this.#field.value !== text) this.#field.value = text;
    if (this.#edited) setText(this.#problem, "");
    this.#mark(false);
  }

  /** @param {boolean} edited */
  #mark(edited) {
    if (!edited && [this.#save, this.#revert].some((button) => button === document.activeElement)) this.#field.focus();
    this.#edited = edited;
    this.#save.hidden = this.#revert.hidden = !edited;
    this.element.classList.toggle("edited", edited);
    const lines = this.#field.value.split("\n").reduce((sum, line) => sum + (Math.ceil(line.length / COLUMNS) || 1), 0);
    this.#field.rows = Math.min(lines, MAX_LINES);
  }
}

/**
 * @param {string} noun
 * @param {Write} write
 */
function makeAdder(noun, write) {
  const name = make("input", { placeholder: "Name", ariaLabel: `Name of the new ${noun}`, required: true });
  const json = make("input", { placeholder: "{}", ariaLabel: `JSON of the new ${noun}`, spellcheck: false });
  const problem = make("p", { className: "problem", role: "alert" });
  const form = make("form", { className: "row" }, name, json, make("button", { type: "submit" }, "Add"));
  onSubmit(form, async () => {
    if (await explain(problem, write(name.value.trim(), json.value || "{}"))) form.reset();
  });
  return make("details", { className: "adder" }, make("summary", {}, `Add a ${noun}`), form, problem);
}

/**
 * Shows why a write failed, and reports whether it succeeded.
 * @param {HTMLElement} problem
 * @param {Promise<void>} writing
 */
async function explain(problem, writing) {
  try {
    await writing;
    setText(problem, "");
    return true;
  } catch (error) {
    setText(problem, reason(error));
    return false;
  }
}
