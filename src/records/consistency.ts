import { MAX_REVIEWS } from "../util/limits.js";
import { compareUtf8, fileName, isRepositoryPath } from "../util/paths.js";
import { sortedJson } from "../util/text.js";
import { precedingRepair, reportRunId } from "./encode.js";
import { LENSES, type Lens, routingOf } from "./findings.js";
import {
  canonicalPatchHash,
  deliveryLineage,
  outcomeRun,
  standaloneLineage,
  subjectLineage,
} from "./identity.js";
import type { RecordName } from "./name.js";
import {
  type Fault,
  type FaultCode,
  type LedgerRecord,
  type ReportRecord,
  type ResultRecord,
  snapshotOf,
} from "./record.js";
import { storageOf } from "./registry.js";
import type { ReportAuthority } from "./schema.js";
import { contentHash, identify, manifestBundleHash, type Snapshot } from "./snapshot.js";
import { termsOfRun } from "./terms.js";

/** What must hold of a record, by what is said when it does not. */
type Rules = Record<string, boolean>;

/** Recomputes everything in a well-shaped record that follows from something else in it. */
export function inconsistencies(
  record: ReportRecord | ResultRecord,
  path: string,
  name: RecordName,
): Fault[] {
  const faults: Fault[] = [];
  const expect = (rules: Rules, code: FaultCode = "identity_mismatch"): void => {
    for (const message in rules) if (!rules[message]) faults.push({ code, message });
  };
  expect(nameRules(record, path, name));
  expect(snapshotRules(record));
  if (record.annex && !givesTarget(snapshotOf(record)))
    faults.push({
      code: "manifest_mismatch",
      message: "its list of files does not match what was reviewed",
    });
  if (record.kind !== "review-report") expect(resultRules(record));
  else {
    expect(reportRules(record));
    if ((record.ordinal ?? 1) > MAX_REVIEWS) {
      const message = `it is review ${record.ordinal}, but a change has at most ${MAX_REVIEWS} reviews`;
      faults.push({ code: "fourth_review", message });
    }
    expect(findingRules(record.authority));
  }
  return faults;
}

function isSortedUnique(paths: readonly string[]): boolean {
  return paths.every((path, index) => index === 0 || compareUtf8(paths[index - 1] ?? "", path) < 0);
}

function sameList(left: readonly string[], right: readonly string[]): boolean {
  return left.length === right.length && left.every((item, index) => item === right[index]);
}

function nameRules({ authority, allowedPaths }: LedgerRecord, path: string, name: RecordName): Rules {
  return {
    "the file name is of another change": authority.review_lineage_id.startsWith(name.lineagePrefix),
    "the time in the file name is not the time of the review": authority.reviewed_at === name.reviewedAt,
    "the file name is of other reviewed content": authority.snapshot_hash.startsWith(name.snapshot12),
    // Only the name is compared, since a folder of records may be moved.
    "excluded_envelope does not start with this file": fileName(allowedPaths[0] ?? "") === fileName(path),
    "excluded_envelope has a path that leaves the repository": allowedPaths.every(isRepositoryPath),
  };
}

function snapshotRules({ authority }: LedgerRecord): Rules {
  const { normalized_target: target, source_paths_and_hashes: sources } = authority;
  const isDiff = target.kind === "delivery-git-diff";
  const computed = identify(target, authority.accepted_bounds_identity, sources);
  return {
    "mode does not fit what was reviewed": (authority.mode === "delivery") === isDiff,
    "inclusive_scope is not sorted and unique": isSortedUnique(target.inclusive_scope),
    "source_paths_and_hashes is not sorted and unique": isSortedUnique(sources.map(({ path }) => path)),
    "ordered_file_identities is not inclusive_scope":
      isDiff || sameList(target.ordered_file_identities, target.inclusive_scope),
    "accepted_bounds_hash does not match the reviewed files":
      computed.accepted_bounds_hash === authority.accepted_bounds_hash,
    "snapshot_hash does not match what was reviewed": computed.snapshot_hash === authority.snapshot_hash,
    "source_set_hash does not match the listed rules and specs":
      computed.source_set_hash === authority.source_set_hash,
  };
}

function givesTarget(snapshot: Snapshot): boolean {
  const { mode, manifest, normalized_target: target } = snapshot;
  const isListed = (entry: { path: string }, index: number): boolean =>
    entry.path === target.inclusive_scope[index] && "new_id" in entry === (mode === "delivery");
  if (manifest.length !== target.inclusive_scope.length || !manifest.every(isListed)) return false;
  return (
    (mode === "delivery" ? canonicalPatchHash(manifest) : manifestBundleHash(manifest)) ===
    contentHash(snapshot)
  );
}

function reportRules({ authority, annex, lineage, runId, ordinal, subject }: ReportRecord): Rules {
  const { delivery_goal_identity: goal, normalized_target: target, accepted_bounds_hash: bounds } = authority;
  const isDelivery = authority.mode === "delivery";
  const computed = goal === null ? standaloneLineage(target.locator, bounds) : deliveryLineage(goal);
  return {
    "the change's name and the review's number do not fit its mode":
      (goal !== null) === isDelivery && (ordinal !== null) === isDelivery,
    "review_lineage_id does not match the name of what was reviewed": computed === lineage,
    "review_run_id does not match this review":
      reportRunId(lineage, ordinal, authority.snapshot_hash) === runId,
    "preceding_repair_ordinal does not follow from review_ordinal":
      authority.preceding_repair_ordinal === precedingRepair(ordinal),
    "its two JSON blocks name different changes": !annex || annex.subject === subject,
  };
}

function findingRules({ findings, lens_outcomes: outcomes, routing, validation }: ReportAuthority): Rules {
  const { primary, secondary_architecture_follow_up: secondary } = routingOf(findings);
  const isTold = (lens: Lens): boolean =>
    (outcomes[lens] === "findings") === findings.some((one) => one.lens === lens);
  return {
    "lens_outcomes disagrees with the findings": LENSES.every(isTold),
    "routing does not follow from the findings":
      primary === routing.primary && secondary === routing.secondary_architecture_follow_up,
    "two findings have one id": new Set(findings.map(({ id }) => id)).size === findings.length,
    "a test run changed the reviewed files": validation.every(
      ({ before_hash, after_hash }) => before_hash === after_hash,
    ),
  };
}

function resultRules(record: ResultRecord): Rules {
  const { kind, lineage, runId, subject, authority, annex } = record;
  // An override has no mode of its own: it borrows the lineage of the record that it names.
  const { mode } = storageOf(kind);
  const computed = mode === "delivery" ? deliveryLineage(subject) : subjectLineage(kind, subject);
  const terms = annex.format === 1 ? "" : termsOfRun(annex);
  const run = outcomeRun(kind, lineage, authority.snapshot_hash, sortedJson(authority.result) + terms);
  const ran = record.kind === "closeout" && record.result.validation;
  return {
    "the JSON is of another kind than the file name": authority.kind === kind,
    "review_run_id does not match the result": run === runId,
    [`mode does not fit the kind ${kind}`]: !mode || authority.mode === mode,
    "review_lineage_id does not match the name of what was reviewed": !mode || computed === lineage,
    "the test run after the last fix failed, or changed the files":
      !ran || (ran.outcome === "passed" && ran.before_hash === ran.after_hash),
  };
}
