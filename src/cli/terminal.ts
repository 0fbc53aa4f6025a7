import type { Readable, Writable } from "node:stream";
import type { WriteStream } from "node:tty";

export type OutputStream = Writable &
  Partial<Pick<WriteStream, "isTTY" | "columns" | "rows" | "hasColors">> & { readonly fd?: number };

/** The standard streams of one command line. */
export interface Terminal {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
}
