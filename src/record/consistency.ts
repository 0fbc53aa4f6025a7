import { MAX_REVIEWS } from "../support/limits.js";
import { compareUtf8, fileName, isRepositoryPath } from "../support/paths.js";
import { sortedJson } from "../support/text.js";
import { precedingRepair, reportRunId } from "./encode.js";
import { LENSES, routingOf } from "./findings.js";
import {
  canonicalPatchHash,
  deliveryLineage,
  outcomeRun,
  standaloneLineage,
  subjectLineage,
} from "./identity.js";
import type { RecordName } from "./name.js";
import { type Fault, type LedgerRecord, type ReportRecord, type ResultRecord, snapshotOf } from "./record.js";
import { identify, manifestBundleHash } from "./snapshot.js";
import { STORAGE } from "./storage.js";

type Report = (holds: boolean, message: string, code?: Fault["code"]) => void;

/** Recomputes everything in a well-shaped record that follows from something else in it. */
export function inconsistencies(
  record: ReportRecord | ResultRecord,
  path: string,
  name: RecordName,
): Fault[] {
  const faults: Fault[] = [];
  const expect: Report = (holds, message, code = "identity_mismatch") => {
    if (!holds) faults.push({ code, message });
  };
  checkName(record, path, name, expect);
  checkSnapshot(record, expect);
  if (record.annex) checkManifest(record, expect);
  if (record.kind === "review-report") {
    checkReportIdentity(record, expect);
    checkFindings(record, expect);
  } else checkOutcome(record, expect);
  return faults;
}

function isSortedUnique(paths: readonly string[]): boolean {
  return paths.every((path, index) => index === 0 || compareUtf8(paths[index - 1] ?? "", path) < 0);
}

function sameList(left: readonly string[], right: readonly string[]): boolean {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}

function checkName(
  { authority, envelope }: LedgerRecord,
  path: string,
  name: RecordName,
  expect: Report,
): void {
  expect(authority.review_lineage_id.startsWith(name.lineagePrefix), "the file name is of another lineage");
  expect(authority.reviewed_at === name.reviewedAt, "the time in the file name is not reviewed_at");
  expect(authority.snapshot_hash.startsWith(name.snapshot12), "the file name is of another snapshot");
  // Only the name is compared, since a folder of records may be moved.
  expect(fileName(envelope[0] ?? "") === fileName(path), "excluded_envelope does not start with this record");
  expect(envelope.every(isRepositoryPath), "excluded_envelope has a path that leaves the repository");
}

function checkSnapshot({ authority }: LedgerRecord, expect: Report): void {
  const { normalized_target: target, source_paths_and_hashes: sources } = authority;
  expect(
    (authority.mode === "delivery") === (target.kind === "delivery-git-diff"),
    "the target is not of the record's mode",
  );
  expect(isSortedUnique(target.inclusive_scope), "inclusive_scope is not sorted and unique");
  expect(isSortedUnique(sources.map(({ path }) => path)), "source_paths_and_hashes is not sorted and unique");
  if (target.kind === "standalone-artifact") {
    expect(
      sameList(target.ordered_file_identities, target.inclusive_scope),
      "ordered_file_identities is not inclusive_scope",
    );
  }
  const computed = identify(target, authority.accepted_bounds_identity, sources);
  expect(
    computed.accepted_bounds_hash === authority.accepted_bounds_hash,
    "accepted_bounds_hash does not recompute",
  );
  expect(computed.snapshot_hash === authority.snapshot_hash, "snapshot_hash does not recompute");
  expect(computed.source_set_hash === authority.source_set_hash, "source_set_hash does not recompute");
}

function checkManifest(record: LedgerRecord, expect: Report): void {
  const snapshot = snapshotOf(record);
  const scope = snapshot.normalized_target.inclusive_scope;
  const listsScope =
    snapshot.manifest.length === scope.length &&
    snapshot.manifest.every(
      (entry, index) => entry.path === scope[index] && "new_id" in entry === (snapshot.mode === "delivery"),
    );
  const recomputes = (): boolean =>
    snapshot.mode === "delivery"
      ? canonicalPatchHash(snapshot.manifest) === snapshot.normalized_target.canonical_patch_hash
      : manifestBundleHash(snapshot.manifest) === snapshot.normalized_target.ordered_bundle_content_hash;
  expect(
    listsScope && recomputes(),
    "the manifest does not give the target's files and content hash",
    "manifest_mismatch",
  );
}

function checkReportIdentity(
  { authority, annex, lineage, runId, ordinal, subject }: ReportRecord,
  expect: Report,
): void {
  const goal = authority.delivery_goal_identity;
  const isDelivery = authority.mode === "delivery";
  expect(
    (goal !== null) === isDelivery && (ordinal !== null) === isDelivery,
    "the delivery fields do not fit the mode",
  );
  const computed =
    goal === null
      ? standaloneLineage(authority.normalized_target.locator, authority.accepted_bounds_hash)
      : deliveryLineage(goal);
  expect(computed === lineage, "review_lineage_id does not recompute");
  expect(
    reportRunId(lineage, ordinal, authority.snapshot_hash) === runId,
    "review_run_id does not recompute",
  );
  expect(
    authority.preceding_repair_ordinal === precedingRepair(ordinal),
    "preceding_repair_ordinal does not follow from review_ordinal",
  );
  expect(!annex || annex.subject === subject, "the annex's subject is not the goal or locator");
  expect(
    (ordinal ?? 1) <= MAX_REVIEWS,
    `review_ordinal is ${ordinal}, but a delivery has at most ${MAX_REVIEWS} reviews`,
    "fourth_review",
  );
}

function checkFindings({ authority }: ReportRecord, expect: Report): void {
  const { findings, lens_outcomes, routing, validation } = authority;
  const computed = routingOf(findings);
  expect(
    LENSES.every(
      (lens) => (lens_outcomes[lens] === "findings") === findings.some((finding) => finding.lens === lens),
    ),
    "lens_outcomes disagrees with the findings",
  );
  expect(
    computed.primary === routing.primary &&
      computed.secondary_architecture_follow_up === routing.secondary_architecture_follow_up,
    "routing does not follow from the findings",
  );
  expect(new Set(findings.map(({ id }) => id)).size === findings.length, "two findings have one id");
  expect(
    validation.every((check) => check.before_hash === check.after_hash),
    "a validation changed its target",
  );
}

function checkOutcome(record: ResultRecord, expect: Report): void {
  const { kind, lineage, runId, subject, authority } = record;
  expect(authority.kind === kind, "the authority block is of another kind than the file name");
  expect(
    outcomeRun(kind, lineage, authority.snapshot_hash, sortedJson(authority.result)) === runId,
    "review_run_id does not recompute from the result",
  );
  // An override borrows the lineage of the record that it names, whatever that record's kind.
  if (record.kind === "override") return;
  const { mode } = STORAGE[kind];
  expect(authority.mode === mode, `the mode does not fit a record of kind ${kind}`);
  expect(
    (mode === "delivery" ? deliveryLineage(subject) : subjectLineage(kind, subject)) === lineage,
    "review_lineage_id does not recompute",
  );
  if (record.kind !== "closeout") return;
  const { outcome, before_hash, after_hash } = record.result.validation;
  expect(
    outcome === "passed" && before_hash === after_hash,
    "the closeout's validation did not pass on an unchanged target",
  );
}
