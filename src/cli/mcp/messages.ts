import { LIMITS } from "../../util/limits.js";
import { isObject, jsonIn } from "../../util/text.js";

const [QUOTE, BACKSLASH, LINE_END] = Buffer.from('"\\\n');
const [OPENERS, CLOSERS] = [[...Buffer.from("{[")], [...Buffer.from("}]")]];
const TOP_LEVEL_BYTES = 4_096;

/** Finds the id of a message that is too long to hold, wherever in it that comes, by keeping only its top level. */
class TopLevel {
  private readonly kept: number[] = [];
  private depth = 0;
  private inText = false;
  private isEscaped = false;

  add(bytes: Buffer): void {
    for (const byte of bytes) {
      const before = this.depth;
      if (this.isEscaped) this.isEscaped = false;
      else if (byte === QUOTE) this.inText = !this.inText;
      else if (this.inText) this.isEscaped = byte === BACKSLASH;
      else if (OPENERS.includes(byte)) this.depth++;
      else if (CLOSERS.includes(byte)) this.depth--;
      if (Math.min(before, this.depth) <= 1 && this.kept.length < TOP_LEVEL_BYTES) this.kept.push(byte);
    }
  }

  id(): string | number | undefined {
    const message = jsonIn(Buffer.from(this.kept));
    const id = isObject(message) ? message.id : undefined;
    return typeof id === "string" || typeof id === "number" ? id : undefined;
  }
}

/** The client's messages, one a line, less those past the input limit. The SDK would hang up at the first of them. */
export async function* messagesWithinLimit(
  input: AsyncIterable<Buffer>,
  refuse: (id: string | number | undefined) => Promise<void>,
): AsyncGenerator<Buffer> {
  let held: Buffer[] = [];
  let size = 0;
  let oversize: TopLevel | undefined;
  for await (let chunk of input) {
    while (chunk.length > 0) {
      const piece = chunk.subarray(0, chunk.indexOf("\n") + 1 || chunk.length);
      chunk = chunk.subarray(piece.length);
      held.push(piece);
      size += piece.length;
      if (size > LIMITS.inputBytes) {
        oversize ??= new TopLevel();
        for (const bytes of held.splice(0)) oversize.add(bytes);
      }
      if (piece.at(-1) !== LINE_END) continue;
      if (oversize) await refuse(oversize.id());
      else yield Buffer.concat(held);
      [held, size, oversize] = [[], 0, undefined];
    }
  }
}
