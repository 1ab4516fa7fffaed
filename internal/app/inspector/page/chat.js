import { find, make } from "./dom.js";
import { announce } from "./notices.js";

// What the game says to the player is kept apart from what everybody says, so that chat cannot scroll a reply away.

const MAX_LINES = 200;
const replies = find("replies", HTMLElement);

/**
 * Takes the last replies away, and makes room for those to a command, which are then read from their start.
 * @param {string} [command]
 */
export function clearReplies(command) {
  replies.replaceChildren(...(command ? [make("p", { className: "typed" }, `› ${command}`)] : []));
}

/**
 * Shows a line that is for the player alone: over the map, if the panel is out of sight.
 * @param {string} text
 * @param {"" | "hint" | "bad"} className
 */
export function reply(text, className = "") {
  print(replies, text, className, !replies.firstElementChild?.classList.contains("typed"));
  if (replies.offsetParent === null) announce(text, className === "bad");
}

/** @param {{from: string, text: string}} line */
export function hear({ from, text }) {
  print(find("log", HTMLElement), from ? `${from}: ${text}` : text, "", true);
}

/**
 * @param {HTMLElement} log
 * @param {string} text
 * @param {string} className
 * @param {boolean} scroll Whether to keep to the end, unless the reader has scrolled away from it.
 */
function print(log, text, className, scroll) {
  const [last, atEnd] = [log.lastElementChild, log.scrollHeight - log.scrollTop - log.clientHeight < 8];
  if (last instanceof HTMLElement && last.textContent === text && last.className === className) {
    last.dataset.times = String(Number(last.dataset.times ?? 1) + 1);
  } else {
    log.append(make("p", { className }, text));
  }
  if (log.childElementCount > MAX_LINES) log.firstElementChild?.remove();
  if (scroll && atEnd) log.scrollTop = log.scrollHeight;
}
