const SVG = "http://www.w3.org/2000/svg";
const SAMPLES = 40;

/** A small chart of a figure's last values, the newest at the right. */
export class Sparkline {
  element = document.createElementNS(SVG, "svg");
  #area = document.createElementNS(SVG, "path");
  #line = document.createElementNS(SVG, "polyline");
  /** @type {number[]} */
  #values = [];

  constructor() {
    this.element.setAttribute("viewBox", `0 -0.1 ${SAMPLES - 1} 1.15`);
    this.element.setAttribute("preserveAspectRatio", "none");
    this.element.ariaHidden = "true";
    this.element.append(this.#area, this.#line);
  }

  /** @param {number} value */
  add(value) {
    this.#values = [...this.#values.slice(1 - SAMPLES), value];
    const [first, most] = [SAMPLES - this.#values.length, Math.max(...this.#values) || 1];
    const points = this.#values.map((value, i) => `${first + i},${(1 - value / most).toFixed(3)}`).join(" ");
    this.#line.setAttribute("points", points);
    this.#area.setAttribute("d", `M${first},1 ${points} ${SAMPLES - 1},1`);
  }
}
