// Who wrote a change. Each record keeps that, since a squash leaves only one author, who may be whoever merged.

import type { AuthoredCommit } from "../../git/history.js";
import { lastAuthorOf } from "../../git/history.js";
import type { Repository } from "../../git/repository.js";
import type { Ledger } from "../../ledger/ledger.js";
import { isRuled } from "../../ledger/team-policy.js";
import { reviewedPaths } from "../../ledger/trust.js";
import type { LedgerRecord } from "../../records/record.js";
import { sortedUnique } from "../../util/paths.js";
import type { TargetView } from "./view.js";

/** A delivery's commits since its base, newest first. */
export async function ownCommits({ delivery, past }: TargetView): Promise<readonly AuthoredCommit[]> {
  const { commits } = await past();
  const start = commits.findIndex(({ id }) => id === delivery?.snapshot.normalized_target.fixed_point_sha);
  return commits.slice(0, start < 0 ? undefined : start);
}

async function ownIdentity({ git }: Repository): Promise<string> {
  return (await git.text(["var", "GIT_AUTHOR_IDENT"])).replace(/> \d+ [+-]\d+$/, ">");
}

/** Undefined where no rule asks. Whoever only merged the base in is no author. */
export async function authorsOfTarget(view: TargetView): Promise<string[] | undefined> {
  const { ledger, delivery } = view;
  if (!delivery || !(await isRuled(ledger))) return undefined;
  const commits = await ownCommits(view);
  const written = commits.filter(({ parents }) => parents.length < 2);
  const authors = (written.length > 0 ? written : commits).map(({ author }) => author);
  const isOwnWork = delivery.request.worktree || authors.length === 0;
  return sortedUnique([...authors, ...(isOwnWork ? [await ownIdentity(ledger.repo)] : [])]);
}

/** For a record that names none, such as a standalone review, it is whoever last changed its files. */
export async function authorsOfRecord(
  ledger: Ledger,
  record: LedgerRecord | null,
): Promise<string[] | undefined> {
  if (!(await isRuled(ledger))) return undefined;
  if (!record || record.terms.authors) return [...(record?.terms.authors ?? [])];
  const head = await ledger.repo.objects.resolveCommit(record.terms.request.head ?? "HEAD");
  const last = head && (await lastAuthorOf(ledger.repo, head, reviewedPaths(record)));
  return last ? [last] : [];
}
