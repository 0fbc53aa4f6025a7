/**
 * A change fails, whatever its files' statuses, if merging it would damage the ledger or leave another clone with
 * another answer. The JSON output lists these problems as `obstacles`.
 *
 * Say review 1 had a blocker, and the author drops its commit and keeps the clean review 2. The branch then adds a
 * review whose predecessor is nowhere, which is an `ordinal_gap`.
 */

import { decisionsIn, isEvidence, type LedgerEntry, type Lineage } from "../../ledger/lineage.js";
import { isAdvice } from "../../ledger/trust.js";
import type { LedgerRecord } from "../../records/record.js";
import { layoutOf } from "../../records/registry.js";
import { signedPath } from "../../records/signature.js";
import { followedReviews } from "../../records/terms.js";
import { mention } from "../../util/commands/spell.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { shortHash } from "../../util/text.js";
import { goalOf } from "./record-graph.js";
import type { RecordLocation } from "./relations.js";

export interface LedgerProblem {
  code:
    | "record_lost"
    | "record_deleted"
    | "record_damaged"
    | "same_run_conflict"
    | "ordinal_gap"
    | "policy_invalid";
  path: string;
  /** Null for a file that is no record. */
  sha256: string | null;
  goal: string | null;
  message: string;
}

/** Whether `resume` ends it. */
export function isRestorable({ code }: LedgerProblem): boolean {
  return code === "record_lost" || code === "record_deleted";
}

const FORKED = "is one of two different reports for the same review";

/** Every record found, signed or not, and where each is. */
interface Delivery {
  counted: readonly Lineage[];
  advice: readonly Lineage[];
  lacksSignature(entry: LedgerEntry): boolean;
  locationOf(entry: LedgerEntry): RecordLocation;
  /** Whether the answer needs a record that a plain clone will not hold after the merge. */
  isMissed(entry: LedgerEntry): boolean;
}

/** A record that has stopped counting, as when its key was removed, is not missing. */
function isHereOrWithdrawn(sha256: string, { counted, advice }: Delivery): boolean {
  return (
    [...counted, ...advice].some(({ entries }) => entries.some((entry) => entry.sha256 === sha256)) ||
    counted.some((lineage) =>
      decisionsIn(lineage, "withdraw").some(({ record_sha256 }) => record_sha256 === sha256),
    )
  );
}

function problem(
  { path, sha256, record }: LedgerEntry,
  code: LedgerProblem["code"],
  message: string,
): LedgerProblem {
  return { code, path, sha256, goal: record?.subject ?? null, message };
}

/** The problem of a fork names the record that a person should let stand. */
function fork(entry: LedgerEntry, { path, sha256 }: LedgerEntry = entry): LedgerProblem {
  return { ...problem(entry, "same_run_conflict", FORKED), path, sha256 };
}

/** `isReliedOn` says that the record's goal decides some file. */
function problemWith(
  entry: LedgerEntry,
  lineage: Lineage,
  delivery: Delivery,
  isReliedOn: boolean,
): LedgerProblem | null {
  if (layoutOf(entry.path).isShared) return null;
  const location = delivery.locationOf(entry);
  if (isEvidence(entry) && isReliedOn && (location === "lost" || delivery.isMissed(entry))) {
    // `resume` puts nothing back while a fork is undecided.
    const forked = lineage.entries.find(({ standing }) => standing === "forked");
    if (forked) return fork(entry, forked);
    return problem(
      entry,
      "record_lost",
      "is not on this branch, and a plain clone would not have it after the merge",
    );
  }
  if (location === "deleted" && (isEvidence(entry) || entry.standing === "set_aside"))
    return problem(entry, "record_deleted", "is removed or altered by this change");
  if (location !== "added" || (isAdvice(lineage) && entry.standing !== "damaged")) return null;
  if (isEvidence(entry) && delivery.lacksSignature(entry))
    return problem(
      entry,
      "record_lost",
      "is on this branch without its signature, so it would not count after the merge",
    );
  return problemWithAdded(entry, lineage, delivery);
}

function problemWithAdded(entry: LedgerEntry, lineage: Lineage, delivery: Delivery): LedgerProblem | null {
  const { record, standing, fault } = entry;
  if (standing === "damaged")
    return problem(entry, "record_damaged", `is named like a record, but ${fault?.message}`);
  if (standing === "forked") {
    const merged = lineage.records.find(
      (rival) => rival.record.runId === record?.runId && delivery.locationOf(rival) === "base",
    );
    return fork(entry, merged);
  }
  if (!record || !isEvidence(entry)) return null;

  const takenOver = record.kind === "review-report" ? followedReviews(record.terms) : [];
  const missing = takenOver.find(({ record: sha256 }) => !isHereOrWithdrawn(sha256, delivery));
  if (missing) {
    const send = mention("sync", { record: shortHash(missing.record) });
    const message = `takes over ${missing.goal}, a review of which is not here and may have had a blocker; ${send} sends it from the clone that has it`;
    return problem(entry, "ordinal_gap", message);
  }

  const before = missingPredecessor(record, lineage, delivery);
  return before
    ? problem(entry, "ordinal_gap", `follows ${before}, which is not here and may have had a blocker`)
    : null;
}

/** The name of what a record follows in its own goal, if that is neither here nor withdrawn. */
function missingPredecessor(record: LedgerRecord, lineage: Lineage, delivery: Delivery): string | null {
  // A damaged record may be that one, and has a problem of its own.
  if (lineage.entries.some(({ standing }) => standing === "damaged")) return null;

  const { kind, ordinal, previous, authority } = record;
  const preceding = kind === "closeout" ? MAX_REVIEWS : (ordinal ?? 1) - 1;
  const isHere = previous !== null && isHereOrWithdrawn(previous, delivery);
  const hasLapsed = delivery.advice.some(({ entries }) => entries.some(({ sha256 }) => sha256 === previous));
  if (preceding > 0 && !hasReview(lineage, preceding) && !hasLapsed) return `review ${preceding}`;

  // The number is not enough: an approval has none, and two clones may each have written a review 1.
  if (kind === "override" || authority.mode !== "delivery" || previous === null) return null;
  return isHere ? null : `the record ${shortHash(previous)}`;
}

function hasReview(lineage: Lineage, ordinal: number): boolean {
  return (
    lineage.entries.some(({ record }) => record?.ordinal === ordinal) ||
    decisionsIn(lineage, "withdraw").some(({ review_ordinal }) => review_ordinal === ordinal)
  );
}

/** `restsOn` has the goals that decide some file's status. `unsound` has the changed files that fail, and that no review could take in. */
export function ledgerProblemsIn(
  delivery: Delivery,
  restsOn: ReadonlySet<string | undefined>,
  unsound: readonly string[],
): LedgerProblem[] {
  const found = [...delivery.counted, ...delivery.advice].flatMap((lineage) =>
    lineage.entries.flatMap(
      (entry) =>
        problemWith(entry, lineage, delivery, !isAdvice(lineage) && restsOn.has(goalOf(lineage))) ?? [],
    ),
  );
  for (const path of unsound.filter(
    (one) => !found.some((known) => [one, signedPath(one)].includes(known.path)),
  )) {
    const message = signedPath(path)
      ? "is named like a record's signature, but this change takes one away or leaves something else there"
      : "is named like a record, but this change leaves no plain, valid record there";
    found.push({ code: "record_damaged", path, sha256: null, goal: null, message });
  }
  const distinct = new Map(found.map((one) => [one.code + one.path + one.sha256, one]));
  // Putting a record back often ends the others too.
  return [...distinct.values()].sort(
    (left, right) => Number(isRestorable(right)) - Number(isRestorable(left)),
  );
}
