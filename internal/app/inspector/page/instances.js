import { call } from "./api.js";
import { button, find, make, onSubmit, Rows, setText } from "./dom.js";
import { reason } from "./format.js";
import { fillTable } from "./listing.js";
import { ask } from "./question.js";

/** The worlds that were made while the cluster ran, and the form that makes an instance of a template. */
export class InstancesPanel {
  #form = find("instance-form", HTMLFormElement);
  #templates = new Rows(find("template", HTMLElement), (name) => ({ element: make("option", { value: name }, name) }));
  #pick;
  #refresh;
  /** What the table shows. It is made again only if that changes, so that its buttons keep the focus. */
  #listed = "";

  /**
   * @param {(world: string) => void} pick
   * @param {() => void} refresh
   */
  constructor(pick, refresh) {
    this.#pick = pick;
    this.#refresh = refresh;
    onSubmit(this.#form, () => this.#make());
  }

  /** @param {import("./api.js").Cluster} cluster */
  show({ Worlds, Templates = [] }) {
    this.#templates.arrange(Templates);
    this.#form.hidden = Templates.length === 0;
    find("no-templates", HTMLElement).hidden = Templates.length > 0;
    const made = Worlds.filter((world) => world.Made).map(({ Name, Template = "" }) => ({ Name, Template }));
    if (this.#listed === JSON.stringify(made)) return;
    this.#listed = JSON.stringify(made);
    const rows = made.map(({ Name, Template }) => [
      make("button", { type: "button", className: "link", onclick: () => this.#pick(Name) }, Name),
      Template,
      button("Delete", `Delete ${Name}`, () => this.#delete(Name)),
    ]);
    fillTable(find("instances", HTMLTableElement), { columns: ["World", "Template", ""], rows });
  }

  async #make() {
    const submit = find("make-instance", HTMLButtonElement);
    submit.disabled = true;
    const failure = await makeInstance().then(() => "", reason);
    submit.disabled = false;
    setText("instance-problem", failure);
    if (!failure) find("instance-name", HTMLInputElement).value = "";
    this.#refresh();
  }

  /** @param {string} name */
  async #delete(name) {
    await ask({
      title: `Delete ${name}?`,
      body: ["Its entities and blocks go with it. Players who are in it go back to where they came from."],
      verb: "Delete",
      act: () => call("DELETE", ["worlds", name]),
    });
    this.#refresh();
  }
}

/** Sends the form. Its JSON is put together as text, which keeps every digit. */
async function makeInstance() {
  const [name, seed, seconds, settings] = ["instance-name", "seed", "empty-seconds", "settings"].map((id) =>
    find(id, HTMLInputElement).value.trim(),
  );
  try {
    JSON.parse(settings || "{}");
  } catch {
    throw new Error('Settings must be one JSON value, such as {"Size": 3}.');
  }
  const body = Object.entries({
    Template: JSON.stringify(find("template", HTMLSelectElement).value),
    Name: JSON.stringify(name),
    Seed: seed && String(BigInt(seed)),
    EmptySeconds: seconds && String(Number(seconds)),
    Settings: settings,
  }).flatMap(([key, json]) => (json === "" ? [] : [`"${key}": ${json}`]));
  await call("POST", ["worlds"], `{${body.join(", ")}}`).catch((error) => {
    throw new Error(reason(error).replace(/^body:\d+:\d+: /, "")); // That is a place in text which nobody has seen.
  });
}
