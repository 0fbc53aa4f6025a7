import type { Repository } from "./repository.js";

/** The lines that hold a text, in the work tree's files that are not ignored. */
export async function linesHolding(
  repo: Repository,
  text: string,
  globs: readonly string[],
): Promise<string[]> {
  const flags = ["--untracked", "-I", "-h", "--no-color", "--fixed-strings", "-e", text];
  const { stdout } = await repo.git.run(["-c", "submodule.recurse=false", "grep", ...flags, "--", ...globs], {
    accept: [1],
  });
  return stdout.toString().split("\n");
}
