const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });

/** @param {number | bigint} n */
export function count(n) {
  return whole.format(n);
}

const brief = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const plain = new Intl.NumberFormat("en", { maximumSignificantDigits: 4 });

/**
 * Writes a measurement of any size in a few characters, or in fewer still.
 * @param {number | null | undefined} x
 */
export function number(x, short = false) {
  if (typeof x !== "number" || !Number.isFinite(x)) return "–";
  if (x !== 0 && (Math.abs(x) < 1e-3 || Math.abs(x) >= 1e12)) return x.toExponential(short ? 1 : 2);
  return (short ? brief : Math.abs(x) >= 1000 ? whole : plain).format(x);
}

/** @param {number} seconds */
export function duration(seconds) {
  const ms = seconds * 1000;
  return `${ms.toFixed(ms < 1 ? 2 : ms < 10 ? 1 : 0)} ms`;
}

/** @param {string} instant In RFC 3339. */
export function moment(instant) {
  return new Date(instant).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" });
}

/** @param {unknown} error */
export function reason(error) {
  return error instanceof Error ? error.message : String(error);
}
