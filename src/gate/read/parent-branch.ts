/**
 * A branch that was cut from another has that one as its base.
 *
 * Say `upper` was cut from `lower`, and both have gone on since. Each now shares commits with the other that main lacks,
 * so history cannot say which is on top. The reflog can, and so can a review that was written on `lower`.
 */

import { authoredCommits } from "../../git/history.js";
import { cutFrom } from "../../git/reflog.js";
import { shortRefName } from "../../git/refs.js";
import type { Ledger } from "../../ledger/ledger.js";
import { branchName } from "../../ledger/ledger.js";
import type { Base } from "../../ledger/snapshot/base.js";
import { existingBases } from "../../ledger/snapshot/base.js";
import type { LedgerRecord } from "../../records/record.js";
import { rangeFrom, readBranchPast } from "./branch.js";

const RELEASE_NAME =
  /^(?:(?:releases?|stable|maint|maintenance|support)(?:$|[-/_.\d])|develop$|v?\d+\.(?:\d+|x)\b)/i;

/** A branch's name without its remote's. */
export function plainName({ remotes }: Ledger, name: string): string {
  const short = shortRefName(name);
  const remote = remotes.find((known) => short.startsWith(`${known}/`));
  return remote ? short.slice(remote.length + 1) : short;
}

/** Whether changes end in a branch, as its name tells, rather than go on with it into the default branch. */
export function isReleaseBranch(ledger: Ledger, name: string): boolean {
  return RELEASE_NAME.test(plainName(ledger, name));
}

/** The branches of this name, here and on the remotes. */
export async function branchesNamed(ledger: Ledger, name: string): Promise<Base[]> {
  const plain = plainName(ledger, name);
  const found = await existingBases(ledger.repo, [
    ...new Set([name, plain, ...ledger.remotes.map((remote) => `${remote}/${plain}`)]),
  ]);
  return found.filter(({ isBranch }) => isBranch);
}

/** How many of a head's commits a base lacks. */
export async function commitsAhead({ repo }: Ledger, { commit }: Base, head: string): Promise<number> {
  const range = [head, ...(commit ? [`^${commit}`] : [])];
  return Number(
    await repo.askOnce("count", range, () => repo.git.text(["rev-list", "--count", ...range, "--"])),
  );
}

/** The other branches on which this one's commits were reviewed. */
async function reviewedOn(ledger: Ledger, defaultBase: Base, head: string): Promise<string[]> {
  const { repo } = ledger;
  const range = await rangeFrom(repo, defaultBase, head);
  const commits = await authoredCommits(repo, [head, `^${range.base}`]);
  const oldest = commits.at(-1);
  if (!oldest || commits.length < 2) return [];
  // Most branches share no commit with another, and that spares reading the ledger.
  const sharing = await repo.git.fields(
    ["for-each-ref", "--format=%(refname)", `--contains=${oldest.id}`, "refs/heads/", "refs/remotes/"],
    "\n",
  );
  if (sharing.every((name) => plainName(ledger, name) === branchName(ledger))) return [];
  const records = [...(await readBranchPast(ledger, range)).goals.values()].flat();
  // One that was reviewed against this branch is on top of it, and has been merged in.
  const isBelow = ({ terms }: LedgerRecord): boolean =>
    plainName(ledger, terms.request.base ?? "") !== branchName(ledger);
  return records.filter(isBelow).flatMap(({ terms }) => terms.branch ?? []);
}

/** Undefined when the default base is as near as any. With `mayBeEmpty`, the branch need have no commit of its own. */
export async function parentBranch(
  ledger: Ledger,
  defaultBase: Base,
  head: string,
  mayBeEmpty: boolean,
): Promise<Base | undefined> {
  const { repo, branch } = ledger;
  if (branch === null) return undefined;
  const named = (await Promise.all([cutFrom(repo, branch), reviewedOn(ledger, defaultBase, head)])).flat();
  const others = [...new Set(named)].filter((name) => plainName(ledger, name) !== branchName(ledger));
  const candidates = (await Promise.all(others.map((name) => branchesNamed(ledger, name))))
    .flat()
    .filter(({ name, commit }) => commit !== defaultBase.commit || isReleaseBranch(ledger, name));
  if (candidates.length === 0) return undefined;

  let nearest = { base: defaultBase, ahead: await commitsAhead(ledger, defaultBase, head) };
  for (const base of candidates) {
    const ahead = await commitsAhead(ledger, base, head);
    const winsTie = nearest.base === defaultBase && isReleaseBranch(ledger, base.name);
    if ((ahead > 0 || mayBeEmpty) && (ahead < nearest.ahead || (ahead === nearest.ahead && winsTie)))
      nearest = { base, ahead };
  }
  return nearest.base === defaultBase ? undefined : nearest.base;
}
