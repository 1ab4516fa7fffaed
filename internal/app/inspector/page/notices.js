import { find, make } from "./dom.js";
import { reason } from "./format.js";

const SHOWN_MS = 6000;

/**
 * Shows a line over the map for a few seconds.
 * @param {string} text
 */
export function announce(text, bad = false) {
  const notice = make("p", { className: bad ? "notice bad" : "notice" }, text);
  find("news", HTMLElement).replaceChildren(notice);
  setTimeout(() => notice.remove(), SHOWN_MS);
}

/**
 * Does a button's work, once at a time, and announces a failure. Disabling the button would drop its focus.
 * @param {HTMLButtonElement} button
 * @param {string} what Completes "Cannot".
 * @param {() => Promise<unknown>} work
 */
export async function attempt(button, what, work) {
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  try {
    await work();
  } catch (error) {
    announce(`Cannot ${what}: ${reason(error)}.`, true);
  } finally {
    button.ariaDisabled = "false";
  }
}
