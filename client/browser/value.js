import { Reader } from "./reader.js";

const STOP = 0xff;
/** The tag of a number that is sent as JSON. */
const EMBEDDED_JSON = 262;

/**
 * Reads a component or an output, in the part of CBOR that docs/reference/protocol.md lists.
 * @param {Uint8Array} bytes
 * @param {readonly string[]} names What keys that are integers stand for.
 * @returns {unknown} What JSON.parse would give, but that an integer which a number cannot hold is a bigint.
 */
export function readValue(bytes, names) {
  const reader = new Reader(bytes);
  return read(reader, reader.byte(), names);
}

/**
 * @param {Reader} reader
 * @param {number} first
 * @param {readonly string[]} names
 * @returns {unknown}
 */
function read(reader, first, names) {
  if (first <= 0x1b) return argument(reader, first);
  if (first >= 0x20 && first <= 0x3b) return narrow(-1n - BigInt(argument(reader, first)));
  if (first >= 0x60 && first <= 0x7b) return text(reader, first);
  if (first >= 0xf4 && first <= 0xf6) return [false, true, null][first - 0xf4];
  if (first === 0xfa) return reader.data(4).getFloat32(0);
  if (first === 0xfb) return reader.data(8).getFloat64(0);
  if (first === 0x9f) return items(reader, (item) => read(reader, item, names));
  if (first === 0xbf) {
    return Object.fromEntries(items(reader, (key) => [name(reader, key, names), read(reader, reader.byte(), names)]));
  }
  if (first === 0xd9 && argument(reader, first) === EMBEDDED_JSON) {
    const number = text(reader, reader.byte());
    return /^-?\d{16,}$/.test(number) ? narrow(BigInt(number)) : Number(number);
  }
  throw new RangeError(`no value starts with the byte ${first}`);
}

/**
 * @template T
 * @param {Reader} reader
 * @param {(first: number) => T} item
 */
function items(reader, item) {
  const list = [];
  for (let first = reader.byte(); first !== STOP; first = reader.byte()) list.push(item(first));
  return list;
}

/**
 * @param {Reader} reader
 * @param {number} first
 * @param {readonly string[]} names
 */
function name(reader, first, names) {
  const key = read(reader, first, names);
  const found = typeof key === "number" ? names[key] : key;
  if (typeof found !== "string") throw new RangeError(`the key ${key} is not among the names`);
  return found;
}

/**
 * @param {Reader} reader
 * @param {number} first
 */
function text(reader, first) {
  return reader.text(Number(argument(reader, first)));
}

/**
 * Reads the number that goes with the first byte of a value.
 * @param {Reader} reader
 * @param {number} first
 */
function argument(reader, first) {
  const size = first & 31;
  if (size < 24) return size;
  if (size === 24) return reader.byte();
  if (size === 25) return reader.data(2).getUint16(0);
  if (size === 26) return reader.data(4).getUint32(0);
  return narrow(reader.data(8).getBigUint64(0));
}

/** @param {bigint} n */
function narrow(n) {
  return Number.isSafeInteger(Number(n)) ? Number(n) : n;
}
