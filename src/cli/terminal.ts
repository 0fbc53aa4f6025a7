import type { Readable, Writable } from "node:stream";

export type OutputStream = Writable & { readonly isTTY?: boolean; readonly fd?: number };

/** The standard streams of one command line. */
export interface Terminal {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
}
