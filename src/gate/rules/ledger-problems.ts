import { decisionsIn, isEvidence, type LedgerEntry, type Lineage } from "../../ledger/lineage.js";
import { layoutOf } from "../../records/storage.js";
import { followedReviews } from "../../records/terms.js";
import { mention } from "../../util/commands/spell.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { shortHash } from "../../util/text.js";
import { goalOf } from "./record-graph.js";
import type { RecordLocation } from "./relations.js";

/** A fault of the records that a merge would carry into the ledger, or that would make another clone answer otherwise. */
export interface LedgerProblem {
  code: "record_lost" | "record_deleted" | "record_damaged" | "same_run_conflict" | "ordinal_gap";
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

const FORKED = "is one side of a fork: different reports of the same files claim one run";

/** Every record found, signed or not, and where each is. */
interface Delivery {
  stored: readonly Lineage[];
  locationOf(entry: LedgerEntry): RecordLocation;
  /** Whether the answer needs a record that a plain clone will not hold after the merge. */
  isMissed(entry: LedgerEntry): boolean;
}

function isHereOrWithdrawn(sha256: string, lineages: readonly Lineage[]): boolean {
  return lineages.some(
    (lineage) =>
      lineage.entries.some((entry) => entry.sha256 === sha256) ||
      decisionsIn(lineage, "withdraw").some(({ record_sha256 }) => record_sha256 === sha256),
  );
}

function problemWith(
  entry: LedgerEntry,
  lineage: Lineage,
  { locationOf, isMissed, stored }: Delivery,
  matters: boolean,
): LedgerProblem | null {
  const { record, standing } = entry;
  const kept = locationOf(entry);
  const counts = isEvidence(entry);
  const as = (code: LedgerProblem["code"], message: string, { path, sha256 } = entry): LedgerProblem => ({
    code,
    path,
    sha256,
    goal: record?.subject ?? null,
    message,
  });
  if (layoutOf(entry.path).isShared) return null;
  if (counts && matters && (kept === "lost" || isMissed(entry))) {
    // `resume` puts nothing back while a fork is undecided.
    const forked = lineage.entries.find((other) => other.standing === "forked");
    if (!forked)
      return as("record_lost", "is not on this branch, and a plain clone would not have it after the merge");
    return as("same_run_conflict", FORKED, forked);
  }
  if ((counts || standing === "set_aside") && kept === "deleted")
    return as("record_deleted", "is removed or altered by this change");
  if (kept !== "added") return null;
  if (standing === "damaged")
    return as("record_damaged", `is named like a record, but ${entry.fault?.message}`);
  if (standing === "forked") {
    // What has been merged should stand.
    const merged = lineage.records.find(
      (rival) => rival.record.runId === record?.runId && locationOf(rival) === "base",
    );
    return as("same_run_conflict", FORKED, merged);
  }
  const takenOver = counts && record?.kind === "review-report" ? followedReviews(record.terms) : [];
  const missing = takenOver.find(({ record: sha256 }) => !isHereOrWithdrawn(sha256, stored));
  if (missing)
    return as(
      "ordinal_gap",
      `takes over ${missing.goal}, a review of which is not here and may have had a blocker; ${mention("sync", { record: shortHash(missing.record) })} sends it from the clone that has it`,
    );
  const preceding = record?.kind === "closeout" ? MAX_REVIEWS : (record?.ordinal ?? 1) - 1;
  const isUsed =
    lineage.entries.some((other) => other.record?.ordinal === preceding || other.standing === "damaged") ||
    decisionsIn(lineage, "withdraw").some(({ review_ordinal }) => review_ordinal === preceding);
  if (!counts || preceding === 0 || isUsed) return null;
  return as("ordinal_gap", `follows review ${preceding}, which is not here and may have had a blocker`);
}

/** `restsOn` has the goals that decide some file's status. `unsound` has the changed files that fail, and that no review could take in. */
export function ledgerProblemsIn(
  delivery: Delivery,
  restsOn: ReadonlySet<string | undefined>,
  unsound: readonly string[],
): LedgerProblem[] {
  const found = delivery.stored.flatMap((lineage) =>
    lineage.entries.flatMap(
      (entry) => problemWith(entry, lineage, delivery, restsOn.has(goalOf(lineage))) ?? [],
    ),
  );
  const message = "is named like a record, but this change leaves no plain, valid record there";
  for (const path of unsound.filter((one) => !found.some((known) => known.path === one)))
    found.push({ code: "record_damaged", path, sha256: null, goal: null, message });
  const distinct = new Map(found.map((one) => [one.code + one.path + one.sha256, one]));
  // Putting a record back often ends the others too.
  return [...distinct.values()].sort(
    (left, right) => Number(isRestorable(right)) - Number(isRestorable(left)),
  );
}
