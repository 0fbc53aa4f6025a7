// Sentences about a release that the commands and the site share.

import type { CheckedRecord } from "../../gate/checked.js";
import { STATUS_WORDS } from "../../gate/words.js";
import { count, nameWords, SELF_REPORTED, shortHash, someOf } from "../../util/text.js";
import type { Closing } from "./closing-reviews.js";
import type { CoveredFile, ReleaseCoverage } from "./coverage.js";
import type { ReleaseRange } from "./release.js";

export function baselineLine({ commit, since, since_source }: ReleaseRange): string {
  const start = since === null ? "the start of history" : shortHash(since);
  const why = since_source === "given" ? "as given" : "just before the ledger's first record";
  return `Commit ${shortHash(commit)}, since ${start} (${why})`;
}

export function coverageSummary({ ok, files, deleted, totals }: ReleaseCoverage): string {
  const late = totals.late > 0 ? `, ${totals.late} of them reviewed late` : "";
  const hidden = files.filter(({ unseen }) => unseen).length;
  const unseen = hidden > 0 ? `, ${hidden} of them ${STATUS_WORDS.unseen}` : "";
  const gone = deleted.length > 0 ? `, and in ${count(deleted.length, "deleted file")}` : "";
  return ok
    ? `every change passes the gate, so there is no gap in ${count(files.length, "file")}${late}${unseen}`
    : `a change that does not pass the gate leaves gaps in ${totals.gap} of ${count(files.length, "file")}${gone}`;
}

export function closingPurpose({ kind, files, lines }: Closing): string {
  const [names, size] = [someOf(files, 3), count(lines ?? 0, "line")];
  const purpose = {
    pull_request: `Have CI review the missed change to ${names}. Push these two branches, open a pull request from the first into the second, and close it once it passes`,
    change: `Review the missed change to ${names} (${size})`,
    file: `Review the whole of ${names} (${size})`,
    approval: `Have the change to ${names} approved by the people whom its rule names`,
    decision: `A blocker is open in ${names}. Have a fix reviewed under the same --goal, or a person dismiss, accept or close it`,
    audit: `${names} is named like a record, and no review can take it in. See how to mend it`,
  };
  return purpose[kind];
}

/** Who vouches for a file: the verified reviewers, or "self-reported", and then those who approved it. */
export function vouchersOf(
  { records, approved_by = [] }: CoveredFile,
  byPath: ReadonlyMap<string, CheckedRecord>,
): { reviewers: string[]; people: string[] } {
  const own = records.flatMap((path) => byPath.get(path) ?? []);
  const reviewers = own
    .filter(({ kind }) => kind !== "approval")
    .map(({ signer }) => signer ?? SELF_REPORTED);
  const people = [
    ...approved_by,
    ...own
      .filter(({ kind }) => kind === "approval")
      .map(({ signer, reviewer }) => signer ?? nameWords(reviewer, null)),
    ...own.flatMap(({ overrides }) =>
      overrides.map(({ owner, verified_owner }) => verified_owner ?? nameWords(owner, null)),
    ),
  ];
  return { reviewers: [...new Set(reviewers)], people: [...new Set(people)] };
}
