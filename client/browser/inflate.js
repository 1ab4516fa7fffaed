import { Tag } from "./protocol.js";
import { Reader } from "./reader.js";

const MAX_INFLATED = 16 << 20;

/** Returns the kinds of compression that this browser can undo. */
export function compressions() {
  try {
    new DecompressionStream("deflate-raw");
    return ["deflate"];
  } catch {
    return [];
  }
}

/**
 * Replaces each Deflated record of a frame by the records in it.
 * @param {Uint8Array<ArrayBuffer>} frame
 */
export async function inflateFrame(frame) {
  const parts = [];
  let kept = 0;
  for (const reader = new Reader(frame); !reader.done; ) {
    const [start, tag, fields] = [reader.offset, reader.byte(), reader.bytes()];
    if (tag !== Tag.deflated) continue;
    parts.push(frame.subarray(kept, start), fields);
    kept = reader.offset;
  }
  if (parts.length === 0) return frame;
  const plain = await Promise.all(parts.map((part, i) => (i % 2 === 0 ? part : inflate(part))));
  return join([...plain, frame.subarray(kept)]);
}

/** @param {Uint8Array} deflated */
async function inflate(deflated) {
  const { readable, writable } = new DecompressionStream("deflate-raw");
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  Promise.allSettled([writer.write(deflated.slice()), writer.close()]); // The reader is told of any error.
  const pieces = [];
  for (let size = 0; size <= MAX_INFLATED; ) {
    const { done, value } = await reader.read();
    if (done) return join(pieces);
    pieces.push(value);
    size += value.length;
  }
  await reader.cancel();
  throw new RangeError(`a record inflates to more than ${MAX_INFLATED} bytes`);
}

/** @param {Uint8Array[]} pieces */
function join(pieces) {
  const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
  let offset = 0;
  for (const piece of pieces) {
    whole.set(piece, offset);
    offset += piece.length;
  }
  return whole;
}
