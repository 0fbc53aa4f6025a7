import { RAW_DIFF } from "./diff.js";
import { streamRaw } from "./raw-stream.js";
import type { Repository } from "./repository.js";
import type { TreeFile } from "./tree.js";

/** Each file whose name matches `glob`, as some commit of HEAD, a branch or a remote-tracking branch added it. */
export async function walkFilesNamed(
  repo: Repository,
  glob: string,
  visit: (file: TreeFile) => unknown,
): Promise<void> {
  const tips = ["--ignore-missing", "HEAD", "--branches", "--remotes"];
  const commits = await repo.git.text(["rev-list", ...tips, "--"]);
  const args = [
    "diff-tree",
    ...RAW_DIFF,
    "--root",
    "--diff-filter=A",
    "--stdin",
    "--",
    `:(top,glob)**/${glob}`,
  ];
  await streamRaw(repo, args, `${commits}\n`, (_commit, changes) => {
    for (const { path, new_mode: mode, new_id: id } of changes) visit({ path, mode, id });
  });
}
