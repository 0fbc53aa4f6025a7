// Who wrote a change. Each record keeps that, since a squash leaves only one author, who may be whoever merged.

import { authoredCommits, lastAuthorOf } from "../../git/history.js";
import type { Repository } from "../../git/repository.js";
import type { Ledger } from "../../ledger/ledger.js";
import { isRuled } from "../../ledger/team-policy.js";
import { reviewedPaths } from "../../ledger/trust.js";
import type { LedgerRecord } from "../../records/record.js";
import { isLedgerPath } from "../../settings/layout.js";
import { sortedUnique } from "../../util/paths.js";
import type { TargetView } from "./view.js";

export async function ownIdentity({ git }: Repository): Promise<string> {
  return (await git.text(["var", "GIT_AUTHOR_IDENT"])).replace(/> \d+ [+-]\d+$/, ">");
}

/** Undefined where no rule asks. Whoever only merged the base in, or only added a record, is no author. */
export async function authorsOfTarget({ ledger, delivery }: TargetView): Promise<string[] | undefined> {
  if (!delivery || !(await isRuled(ledger))) return undefined;
  const { head, base, snapshot, request } = delivery;
  // A named commit may have landed, so the branch's own commits do not tell.
  const start = base.commit === null ? [] : [`^${snapshot.normalized_target.fixed_point_sha}`];
  const commits = head ? await authoredCommits(ledger.repo, [head, ...start]) : [];
  const written = commits.filter(({ changes }) =>
    changes.some(({ path }) => !isLedgerPath(ledger.settings, path)),
  );
  const authors = (written.length > 0 ? written : commits).map(({ author }) => author);
  const isOwnWork = request.worktree || authors.length === 0;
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
