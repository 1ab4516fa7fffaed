import { find, make, onClick, onSubmit, setText } from "./dom.js";
import { reason } from "./format.js";

/** For this long the question cannot be agreed to, so that the second half of a double click does not. */
const DEAF_MS = 600;

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {(Node | string)[]} body Each string is a paragraph.
 * @property {string} verb What the button that agrees says.
 * @property {() => Promise<unknown>} [act] If it fails the question stays, with the reason and what was typed.
 */

const dialog = find("question", HTMLDialogElement);
const agree = find("agree", HTMLButtonElement);
const cancel = find("cancel", HTMLButtonElement);
/** @type {Question | undefined} */
let asked;
/**
 * The last question's "close" event. It comes a moment after the dialog closes, and must not end the next question.
 * @type {Promise<unknown>}
 */
let closed = Promise.resolve();

onClick("cancel", () => dialog.close());
dialog.addEventListener("mousedown", (event) => event.target === dialog && event.preventDefault()); // Keeps the focus.
dialog.addEventListener("cancel", (event) => cancel.disabled && event.preventDefault());
onSubmit(find("question-form", HTMLFormElement), async () => {
  const question = asked;
  agree.disabled = cancel.disabled = true;
  setText("question-problem", "");
  const failure = await question?.act?.().then(() => "", reason);
  if (question !== asked) return;
  agree.disabled = cancel.disabled = false;
  if (failure) setText("question-problem", failure);
  else dialog.close("agreed");
});

/**
 * Asks before something that cannot be taken back, and reports whether it was agreed to and done.
 * @param {Question} question
 */
export async function ask(question) {
  if (!dialog.open) await closed;
  if (dialog.open) return false;
  asked = question;
  const body = question.body.map((part) => (typeof part === "string" ? make("p", {}, part) : part));
  find("question-body", HTMLElement).replaceChildren(...body);
  setText("question-title", question.title);
  setText("question-problem", "");
  setText(agree, question.verb);
  [agree.disabled, cancel.disabled, dialog.returnValue] = [true, false, ""];
  const timer = setTimeout(() => Object.assign(agree, { disabled: false }), DEAF_MS);
  dialog.showModal();
  closed = new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  await closed;
  clearTimeout(timer);
  return dialog.returnValue === "agreed";
}
