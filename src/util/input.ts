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

/** UTF-8 text without its byte-order mark, with LF line ends. */
export function decodeText(input: string | Uint8Array, label: string, hint: string): string {
  const bytes = typeof input === "string" ? Buffer.from(input) : input;
  requireWithinLimit(bytes.length, label, hint);
  let text: string;
  try {
    text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw invalidValue(label, "is not UTF-8 text; save it as UTF-8", hint);
  }
  if (text.includes("\0"))
    throw invalidValue(label, "holds NUL bytes, as UTF-16 does; save it as UTF-8", hint);
  return text.replace(/\r\n?/g, "\n");
}
