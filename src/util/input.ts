import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { resolve } from "node:path";
import { invalidValue, messageOf, systemCode } from "./errors.js";
import { inMiB, LIMITS } from "./limits.js";

const REASONS: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "does not exist",
  EISDIR: "is a folder, not a file",
  EACCES: "cannot be read: permission denied",
};

/** Reads a stream to its end, and stops as soon as it passes the input limit. */
export async function readLimited(
  stream: AsyncIterable<Uint8Array>,
  label: string,
  hint: string,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    for await (const chunk of stream) {
      size += chunk.length;
      if (size > LIMITS.inputBytes) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const message = REASONS[systemCode(error) ?? ""] ?? `cannot be read: ${messageOf(error)}`;
    throw invalidValue(label, message, hint);
  }
  requireWithinLimit(size, label, hint);
  return Buffer.concat(chunks);
}

/** Reads a file that the user named, relative to `cwd`. */
export function readInputFile(cwd: string, path: string, hint: string): Promise<Buffer> {
  return readLimited(createReadStream(resolve(cwd, path)), path, hint);
}

function requireWithinLimit(size: number, label: string, hint: string): void {
  if (size <= LIMITS.inputBytes) return;
  throw invalidValue(label, `is larger than the limit of ${inMiB(LIMITS.inputBytes)}`, hint);
}

/** For text that is parsed or written back. Null when the bytes are not UTF-8. With `mayBeCutOff`, half a character at the end is dropped. */
export function utf8Text(bytes: Uint8Array | null | undefined, mayBeCutOff = false): string | null {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes ?? undefined, { stream: mayBeCutOff });
  } catch {
    return null;
  }
}

/** For text that is only searched or shown, in which a byte that is not UTF-8 does no harm as U+FFFD. */
export function looseText(bytes: Uint8Array | null | undefined): string {
  return new TextDecoder().decode(bytes ?? undefined);
}

/** For text that a reviewer judges, who must not take a stray byte for a character. Such a line has its bytes as `\xNN`. */
export function shownText(bytes: Buffer): string {
  const shown = (line: string): string =>
    isUtf8(Buffer.from(line, "latin1"))
      ? Buffer.from(line, "latin1").toString()
      : line.replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).toUpperCase()}`);
  return isUtf8(bytes) ? bytes.toString() : bytes.toString("latin1").split("\n").map(shown).join("\n");
}

/** A user's input as text with LF line ends. */
export function decodeText(
  input: string | Uint8Array,
  label: string,
  hint: string,
  mayBeCutOff = false,
): string {
  const bytes = typeof input === "string" ? Buffer.from(input) : input;
  requireWithinLimit(bytes.length, label, hint);
  const text = utf8Text(bytes, mayBeCutOff);
  if (text === null) throw invalidValue(label, "is not UTF-8 text; save it as UTF-8", hint);
  if (text.includes("\0"))
    throw invalidValue(label, "holds NUL bytes, as UTF-16 does; save it as UTF-8", hint);
  return text.replace(/\r\n?/g, "\n");
}
