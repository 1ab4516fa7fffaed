/** @typedef {import("./camera.js").Camera} Camera */
/** @typedef {import("./tracks.js").Track} Track */

const TURN = 2 * Math.PI;
const INK = "#080b12";
const ACCENT = "#6cb0ff";
const PAST = "#fbbf24";
const MAX_NAMED = 40;
const MAX_LETTERS = 48;

/**
 * Draws every entity, and the players over the rest with their names.
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {Iterable<Track>} tracks
 * @param {(id: number) => string} nameOf
 */
export function drawEntities(pen, camera, tracks, nameOf) {
  const radius = radiusAt(camera);
  const players = [];
  let colour = "";
  for (const track of tracks) {
    const [left, top] = [camera.left(track.x), camera.top(track.z)];
    if (left < -20 || top < -20 || left > camera.width + 20 || top > camera.height + 20) continue;
    if (colour !== track.look.colour) pen.fillStyle = colour = track.look.colour;
    if (track.look.shape === "player") players.push(track);
    else drawShape(pen, track, left, top, radius);
  }
  for (const player of players) {
    const [left, top] = [camera.left(player.x), camera.top(player.z)];
    drawPlayer(pen, left, top, radius + 2.5);
    if (players.length <= MAX_NAMED) drawTag(pen, nameOf(player.id), left, top - radius - 14);
  }
}

/**
 * Draws a dark rim for each entity, which would otherwise be lost among the colours of a map.
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {Iterable<Track>} tracks
 */
export function drawRims(pen, camera, tracks) {
  const radius = radiusAt(camera) + 1.5;
  pen.fillStyle = INK;
  for (const track of tracks) drawShape(pen, track, camera.left(track.x), camera.top(track.z), radius);
}

/**
 * Draws a ring round the selected entity, or a broken one where it used to be.
 * @param {CanvasRenderingContext2D} pen
 * @param {Camera} camera
 * @param {{x: number, z: number}} point
 */
export function drawSelection(pen, camera, { x, z }, past = false) {
  pen.beginPath();
  pen.arc(camera.left(x), camera.top(z), radiusAt(camera) + 8, 0, TURN);
  pen.fillStyle = `${ACCENT}22`;
  pen.fill();
  pen.strokeStyle = past ? PAST : ACCENT;
  pen.lineWidth = 2;
  pen.setLineDash(past ? [4, 3] : []);
  pen.stroke();
  pen.setLineDash([]);
}

/** @param {Camera} camera */
function radiusAt(camera) {
  return Math.min(Math.max(1.7 * Math.sqrt(camera.scale), 1), 7);
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Track} track
 * @param {number} left
 * @param {number} top
 * @param {number} radius
 */
function drawShape(pen, { look, headingX, headingZ }, left, top, radius) {
  if (look.shape === "square" || radius < 1.5) {
    const half = look.shape === "square" ? radius * 1.5 : radius;
    pen.fillRect(left - half, top - half, 2 * half, 2 * half);
    return;
  }
  pen.beginPath();
  if (look.shape === "arrow") {
    const [x, y] = [headingX * radius, headingZ * radius];
    pen.moveTo(left + 1.8 * x, top + 1.8 * y);
    pen.lineTo(left - 1.2 * x - y, top - 1.2 * y + x);
    pen.lineTo(left - 0.5 * x, top - 0.5 * y);
    pen.lineTo(left - 1.2 * x + y, top - 1.2 * y - x);
  } else {
    pen.arc(left, top, radius, 0, TURN);
  }
  pen.fill();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {number} left
 * @param {number} top
 * @param {number} radius
 */
function drawPlayer(pen, left, top, radius) {
  pen.beginPath();
  pen.arc(left, top, radius, 0, TURN);
  pen.fillStyle = "#ffffff";
  pen.fill();
  pen.strokeStyle = INK;
  pen.lineWidth = 2;
  pen.stroke();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} name
 * @param {number} middle
 * @param {number} bottom
 */
function drawTag(pen, name, middle, bottom) {
  if (name === "") return;
  const text = name.length > MAX_LETTERS ? `${name.slice(0, MAX_LETTERS)}…` : name;
  const width = pen.measureText(text).width + 14;
  pen.beginPath();
  pen.roundRect(middle - width / 2, bottom - 19, width, 19, 5);
  pen.fillStyle = `${INK}dd`;
  pen.fill();
  pen.fillStyle = "#ffffff";
  pen.textAlign = "center";
  pen.fillText(text, middle, bottom - 6);
}
