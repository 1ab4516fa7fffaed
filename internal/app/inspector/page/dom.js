/**
 * Returns an element of index.html.
 * @template {Element} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
export function find(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new TypeError(`the page has no ${type.name} #${id}`);
  return found;
}

/**
 * Makes an element. A string among its children is text, never markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * Makes a small button.
 * @param {string} text
 * @param {string} name What a screen reader says in its place, or "".
 * @param {() => void} onclick
 */
export function button(text, name, onclick) {
  return make("button", { type: "button", className: "small", ariaLabel: name || null, onclick }, text);
}

/**
 * @param {string} text
 * @param {HTMLElement} field
 */
export function labelled(text, field) {
  return make("label", { className: "field" }, text, field);
}

/**
 * Sets text only if it differs, so that a selection survives and a screen reader does not repeat it.
 * @param {string | Element} target An element, or its id.
 * @param {string} text
 */
export function setText(target, text) {
  const element = typeof target === "string" ? find(target, Element) : target;
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {string} id
 * @param {() => void} act
 */
export function onClick(id, act) {
  find(id, HTMLButtonElement).addEventListener("click", act);
}

/**
 * @param {HTMLFormElement} form
 * @param {() => void} act
 */
export function onSubmit(form, act) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    act();
  });
}

/** Buttons of which one is pressed, at first the first. */
export class Choice {
  value = "";
  #buttons;
  #changed;

  /** @param {string} id Their parent's. */
  constructor(id, changed = () => {}) {
    this.#buttons = [...find(id, HTMLElement).querySelectorAll("button")];
    this.#changed = changed;
    for (const each of this.#buttons) each.addEventListener("click", () => this.choose(each.value));
    this.#press(this.#buttons[0].value);
  }

  values() {
    return this.#buttons.map((each) => each.value);
  }

  /** @param {string} value */
  choose(value) {
    this.#press(value);
    this.#changed();
  }

  /** @param {string} value */
  #press(value) {
    this.value = value;
    for (const each of this.#buttons) each.ariaPressed = String(each.value === value);
  }
}

/**
 * Keeps one row for each key, in order. A row that stays is not moved, so it keeps its focus and its draft.
 * @template {{element: Element}} Row
 */
export class Rows {
  /** @type {Map<string, Row>} */
  #rows = new Map();
  #parent;
  #create;

  /**
   * @param {Element} parent
   * @param {(key: string) => Row} create
   */
  constructor(parent, create) {
    this.#parent = parent;
    this.#create = create;
  }

  /**
   * @param {string[]} keys
   * @returns {Row[]} The row of each key.
   */
  arrange(keys) {
    const rows = new Map(keys.map((key) => [key, this.#rows.get(key) ?? this.#create(key)]));
    for (const [key, row] of this.#rows) if (!rows.has(key)) row.element.remove();
    this.#rows = rows;
    let next = this.#parent.firstElementChild;
    for (const { element } of rows.values()) {
      if (element === next) next = element.nextElementSibling;
      else this.#parent.insertBefore(element, next);
    }
    return [...rows.values()];
  }
}
