import { Problem, STRICT } from "./api.js";
import { button, make, onSubmit, Rows, setText } from "./dom.js";
import { reason } from "./format.js";
import { layOut } from "./jsontext.js";
import { ask } from "./question.js";

const COLUMNS = 41;
const MAX_LINES = 14;

/** @typedef {{Name: string, Transient?: boolean}} Known A component or a meta key of the game. */

/**
 * @typedef {object} Store
 * @property {() => Promise<string[]>} names Those of the values that there are now.
 * @property {(name: string, json: string, strict: boolean) => Promise<void>} put
 * @property {(name: string) => Promise<void>} remove
 */

/** Named JSON values that can be changed, added and removed: an entity's components, or its meta. */
export class Editor {
  #rows;
  #options;
  /** @type {Value[]} */
  #values = [];

  /**
   * @param {HTMLElement} parent
   * @param {string} noun
   * @param {Store} store
   */
  constructor(parent, noun, store) {
    const [list, known] = [make("div"), make("datalist", { id: `${parent.id}-names` })];
    this.#rows = new Rows(list, (name) => new Value(name, store));
    this.#options = new Rows(known, (value) => ({ element: make("option", { value }) }));
    parent.replaceChildren(list, makeAdder(noun, store, known));
  }

  /** Returns the names of the values that have been changed and not saved. */
  unsaved() {
    return this.#values.filter((value) => value.edited).map((value) => value.name);
  }

  /**
   * @param {Map<string, string>} values
   * @param {Known[]} known
   */
  show(values, known) {
    const names = [...new Set([...values.keys(), ...this.unsaved()])].sort((a, b) => a.localeCompare(b));
    const transient = new Set(known.filter((kind) => kind.Transient).map((kind) => kind.Name));
    this.#values = this.#rows.arrange(names);
    for (const value of this.#values) value.show(values.get(value.name) ?? "", transient.has(value.name));
    this.#options.arrange(known.map((kind) => kind.Name).filter((name) => !values.has(name)));
  }
}

/** One value. It keeps up with the server, and says so when it does not: while it is changed, or some is selected. */
class Value {
  edited = false;
  #field = make("textarea", { spellcheck: false });
  #transient = make("span", { className: "tag", title: "It does not outlive a restart or a logout." }, "transient");
  #state = make("span", { className: "state" });
  #save = make("button", { type: "submit", className: "small primary" }, "Save");
  #revert = button("Revert", "Revert", () => this.#restore());
  #remove;
  #saver;
  #json = "";

  /**
   * @param {string} name
   * @param {Store} store
   */
  constructor(name, store) {
    this.name = name;
    this.#remove = button("Remove", `Remove ${name}`, () =>
      ask({
        title: `Remove ${name}?`,
        body: [make("pre", {}, layOut(this.#json, COLUMNS))],
        verb: "Remove",
        act: () => store.remove(name),
      }),
    );
    this.#remove.classList.add("quiet");
    this.#saver = new Saver(async (strict) => {
      const sent = this.#field.value;
      if (sent.trim() === "")
        throw new Error("A value cannot be empty. To take it away, revert it and then remove it.");
      await store.put(name, sent, strict);
      if (this.#field.value === sent) this.#mark(false);
    });
    const title = [make("strong", { title: name }, name), this.#transient, this.#state];
    const heading = make("div", { className: "heading" }, ...title, this.#remove);
    const buttons = make("div", { className: "row" }, this.#save, this.#revert);
    this.element = make("form", { className: "value" }, heading, this.#field, buttons);
    this.#saver.attach(this.element);
    this.#field.ariaLabel = name;
    this.#field.addEventListener("input", () => this.#mark(true));
    this.#field.addEventListener("keydown", (event) => {
      if (!this.edited) return;
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.element.requestSubmit();
      if (event.key !== "Escape") return;
      event.preventDefault();
      this.#restore();
    });
  }

  /**
   * @param {string} json
   * @param {boolean} transient
   */
  show(json, transient) {
    const field = this.#field;
    this.#json = json;
    this.#transient.hidden = !transient;
    if (this.edited) return;
    const selecting = document.activeElement === field && field.selectionStart !== field.selectionEnd;
    if (selecting && field.value !== layOut(json, COLUMNS)) setText(this.#state, "held while selected");
    else this.#restore();
  }

  #restore() {
    const [field, text] = [this.#field, layOut(this.#json, COLUMNS)];
    if (field.value !== text) {
      const caret = field.selectionStart;
      field.value = text;
      if (document.activeElement === field) field.setSelectionRange(caret, caret);
    }
    this.#saver.clear();
    this.#mark(false);
  }

  /** @param {boolean} edited */
  #mark(edited) {
    if (this.edited && !edited && this.element.contains(document.activeElement)) this.#field.focus();
    this.edited = this.#remove.hidden = edited;
    this.#save.hidden = this.#revert.hidden = !edited;
    this.element.classList.toggle("edited", edited);
    setText(this.#state, edited ? "not saved" : "");
    const lines = this.#field.value.split("\n").reduce((sum, line) => sum + (Math.ceil(line.length / COLUMNS) || 1), 0);
    this.#field.rows = Math.min(lines, MAX_LINES);
  }
}

/**
 * @param {string} noun
 * @param {Store} store
 * @param {HTMLDataListElement} known
 */
function makeAdder(noun, store, known) {
  const field = make("input", { placeholder: "Name", ariaLabel: `Name of the new ${noun}`, autocomplete: "off" });
  const json = make("input", { placeholder: "{}", ariaLabel: `JSON of the new ${noun}`, spellcheck: false });
  const add = make("button", { type: "submit" }, "Add");
  const form = make("form", {}, make("div", { className: "row" }, field, json, add), known);
  field.setAttribute("list", known.id);
  new Saver(async (strict) => {
    const [name, value] = [field.value.trim(), json.value.trim() || "{}"];
    if (name === "") throw new Error(`Give the ${noun} a name.`);
    const taken = (await store.names()).find((other) => other.toLowerCase() === name.toLowerCase());
    if (taken) throw new Error(`It already has a ${noun} ${taken}. Change that one above.`);
    await store.put(name, value, strict);
    form.reset();
  }).attach(form);
  return make("details", { className: "adder" }, make("summary", {}, `Add a ${noun}`), form);
}

/** Saves a form strictly, and says why if that fails. What the game does not know can then be saved on purpose. */
class Saver {
  #problem = make("p", { className: "problem", role: "alert" });
  #insist = button("Save anyway", "Save anyway", () => this.#run(false));
  #save;
  #saving = false;

  /** @param {(strict: boolean) => Promise<void>} save */
  constructor(save) {
    this.#save = save;
    this.clear();
  }

  /** @param {HTMLFormElement} form */
  attach(form) {
    form.append(this.#problem, this.#insist);
    form.addEventListener("input", () => this.clear());
    onSubmit(form, () => this.#run(true));
  }

  clear() {
    setText(this.#problem, "");
    this.#insist.hidden = true;
  }

  /** @param {boolean} strict */
  async #run(strict) {
    if (this.#saving) return;
    this.#saving = true;
    this.clear();
    await this.#save(strict).catch((error) => {
      setText(this.#problem, reason(error));
      this.#insist.hidden = !(error instanceof Problem && error.type === STRICT);
    });
    this.#saving = false;
  }
}
