import { join } from "node:path";
import { fileStamp } from "../util/files.js";
import { shortRefName } from "./refs.js";
import type { Repository } from "./repository.js";

/** One move of a ref: where to, and Git's words for why. */
export interface RefMove {
  id: string;
  why: string;
}

/** The newest first. Empty where Git keeps no log, as in a fresh clone on a server. */
export async function reflogOf(repo: Repository, ref: string): Promise<RefMove[]> {
  const args = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", ref, "--"];
  const ask = (): Promise<string[]> => repo.git.fields(args, "\n", { accept: [128] });
  // The answer holds until the log's file is written. A reftable has no such file.
  const stamp = fileStamp(join(ref === "HEAD" ? repo.layout.gitDir : repo.layout.commonDir, "logs", ref));
  const lines = await (stamp ? repo.askOnce(`reflog ${ref} ${stamp}`, [], ask) : ask());
  return lines.map((line) => ({
    id: line.slice(0, line.indexOf(" ")),
    why: line.slice(line.indexOf(" ") + 1),
  }));
}

/** The commits that the checkout's work has stood at: all of a branch's, or a detached head's since it came here. */
export async function formerTips(repo: Repository, branch: string | null): Promise<string[]> {
  const moves = await reflogOf(repo, branch ?? "HEAD");
  const arrival = branch
    ? -1
    : moves.findIndex(({ why }) => !/^(?:commit|rebase|reset|merge|pull|cherry-pick|revert)\b/.test(why));
  return moves.slice(0, arrival < 0 ? undefined : arrival + 1).map(({ id }) => id);
}

/** The names that a branch may have been cut from, as far as the reflogs tell. */
export async function cutFrom(repo: Repository, branch: string): Promise<string[]> {
  const CUT = /^branch: (?:Created from|Reset to) /;
  const cut = (await reflogOf(repo, branch)).find(({ why }) => CUT.test(why));
  if (!cut) return [];
  const named = shortRefName(cut.why.replace(CUT, ""));
  if (named !== "HEAD") return [named];
  const arrivals = (await reflogOf(repo, "HEAD")).filter(
    ({ id, why }) => id === cut.id && why.endsWith(` to ${shortRefName(branch)}`),
  );
  const left = arrivals.flatMap(({ why }) => /^checkout: moving from (\S+) to/.exec(why)?.[1] ?? []).at(-1);
  if (left) return [left];
  // A new worktree has no such entry, nor has a branch that was renamed.
  return repo.git.fields(
    ["for-each-ref", "--format=%(refname:lstrip=2)", `--points-at=${cut.id}`, "refs/heads/"],
    "\n",
  );
}
