// Sets one key in a JSON file's text. All else stays as its owner or their formatter left it.

import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";

const endOf = ({ offset, length }: Node): number => offset + length;

/** The text must hold an object, and so must each key on the way that it has. `value` goes on one line. */
export function withKey(text: string, path: readonly string[], value: unknown): string {
  // A space in place of a byte order mark keeps every offset.
  const root = parseTree(text.replace(/^\ufeff/, " ")) as Node;
  const spliced = (from: number, to: number, put: string): string =>
    text.slice(0, from) + put + text.slice(to);
  const present = findNodeAtLocation(root, [...path]);
  if (present) return spliced(present.offset, endOf(present), JSON.stringify(value));
  const parent = findNodeAtLocation(root, path.slice(0, -1));
  if (!parent) return withKey(withKey(text, path.slice(0, -1), {}), path, value);

  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const lineAt = (depth: number): string => (text.includes("\r\n") ? "\r\n" : "\n") + indent.repeat(depth);
  const added = `${JSON.stringify(path.at(-1))}: ${JSON.stringify(value)}`;
  const properties = parent.children ?? [];
  const last = properties.at(-1);
  if (last && text.slice(parent.offset, last.offset).includes("\n"))
    return spliced(endOf(last), endOf(last), `,${lineAt(path.length)}${added}`);
  // An object on one line could grow too long for it.
  const lines = [...properties.map((one) => text.slice(one.offset, endOf(one))), added];
  const body = lines.map((line) => lineAt(path.length) + line).join(",");
  return spliced(parent.offset, endOf(parent), `{${body}${lineAt(path.length - 1)}}`);
}
