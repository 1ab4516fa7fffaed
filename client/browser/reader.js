import { hex } from "./protocol.js";

const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** Reads the fields of a binary frame, in order. Reading past its end throws a RangeError. */
export class Reader {
  #data;
  #offset = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#data = new DataView(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  }

  get done() {
    return this.#offset >= this.#data.byteLength;
  }

  get offset() {
    return this.#offset;
  }

  byte() {
    return this.#data.getUint8(this.#offset++);
  }

  /** It multiplies, because a shift would cut the number to 32 bits. */
  uint() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  }

  int() {
    const n = this.uint();
    return n % 2 === 0 ? n / 2 : -(n + 1) / 2;
  }

  u16() {
    return this.#data.getUint16(this.#skip(2), true);
  }

  f32() {
    return this.#data.getFloat32(this.#skip(4), true);
  }

  bytes(length = this.uint()) {
    return new Uint8Array(this.#data.buffer, this.#data.byteOffset + this.#skip(length), length);
  }

  /** @param {number} length */
  data(length) {
    return new DataView(this.#data.buffer, this.#data.byteOffset + this.#skip(length), length);
  }

  text(length = this.uint()) {
    return utf8.decode(this.bytes(length));
  }

  uuid() {
    return hex(this.bytes(16)).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
  }

  /** @param {number} length */
  #skip(length) {
    const start = this.#offset;
    this.#offset += length;
    if (this.#offset > this.#data.byteLength) throw new RangeError("the frame ends inside a record");
    return start;
  }
}
