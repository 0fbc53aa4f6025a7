import { commandBatches } from "./command-line.js";
import type { Content } from "./scratch.js";

/** The change to these files as text for a reader, cut at a line end when it passes `maxBytes`. */
export async function patchText(
  { repo, tree }: Content,
  from: string,
  paths: readonly string[],
  maxBytes: number,
): Promise<{ text: string; truncated: boolean }> {
  const command = ["-c", "core.quotePath=false", "diff-tree", "-r", "-p", "--no-renames", from, tree, "--"];
  const chunks: Buffer[] = [];
  let size = 0;
  const literals = paths.map((path) => `:(literal)${path}`);
  for (const pathspecs of commandBatches(literals, (pathspec) => [pathspec])) {
    if (size > maxBytes) break;
    await repo.git.stream([...command, ...pathspecs], (chunk) => {
      if (size <= maxBytes) chunks.push(chunk);
      size += chunk.length;
    });
  }
  const bytes = Buffer.concat(chunks);
  const truncated = size > maxBytes;
  return {
    text: bytes.toString("utf8", 0, truncated ? bytes.lastIndexOf(10, maxBytes) + 1 : size),
    truncated,
  };
}
