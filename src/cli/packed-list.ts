import { deflateRawSync, inflateRawSync } from "node:zlib";

const BLOCK_LENGTH = 256 * 1024;

/** A long list of rows, kept as compressed JSON until it is printed. As objects they take far more memory. */
export class PackedList<T> {
  private readonly blocks: Buffer[] = [];
  private open = "";

  push(row: T): void {
    if (this.open.length >= BLOCK_LENGTH) {
      // The copy lets go of zlib's larger buffer.
      this.blocks.push(Buffer.from(deflateRawSync(this.open, { level: 1 })));
      this.open = "";
    }
    this.open += (this.open && ",") + JSON.stringify(row);
  }

  /** Runs of rows, each as JSON without the brackets. */
  *texts(): Generator<string> {
    for (const block of this.blocks) yield inflateRawSync(block).toString();
    yield this.open;
  }

  *[Symbol.iterator](): Generator<T> {
    for (const text of this.texts()) yield* JSON.parse(`[${text}]`);
  }

  toJSON(): T[] {
    return [...this];
  }
}
