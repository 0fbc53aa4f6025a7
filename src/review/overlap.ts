import { rmSync } from "node:fs";
import { join } from "node:path";
import { commitsBetween } from "../git/refs.js";
import { resolveVerdict } from "../judge/verdict.js";
import type { Ledger } from "../ledger/ledger.js";
import type { DecodedMember, Lineage } from "../ledger/lineage.js";
import { findLineage, ledgerTips, readLineages } from "../ledger/read/find.js";
import { RecordIndex } from "../ledger/read/store.js";
import { isBlocking } from "../record/findings.js";
import { sha256 } from "../record/identity.js";
import { parseRecordName } from "../record/name.js";
import { type ReportRecord, snapshotOf } from "../record/record.js";
import { headCommitOf } from "../record/snapshot.js";
import { STORAGE } from "../record/storage.js";
import { toStamp } from "../record/time.js";
import type { DeliveryCapture } from "../snapshot/delivery.js";
import { refusal } from "../support/errors.js";
import { listFolder } from "../support/files.js";
import { MAX_REVIEWS } from "../support/limits.js";
import { shellFlag, someOf } from "../support/text.js";
import { branchLineages } from "../target/branch-records.js";
import { isMerged, newestOnContent } from "../target/merged.js";
import { commandFor } from "../target/refusals.js";
import type { TargetView } from "../target/view.js";

// A new goal must not be a way round another goal's blockers or its limit.

function mayHoldBack({ ordinal, authority }: ReportRecord): boolean {
  return ordinal !== null && (ordinal >= MAX_REVIEWS || authority.findings.some(isBlocking));
}

function notesFolder({ repo, branch }: Ledger): string {
  return repo.sharedPath("branches", sha256(branch ?? "HEAD").slice(0, 20));
}

/** Notes which lineages hold this branch back, since a reset can take their reports off it. */
export function noteOnBranch(ledger: Ledger, record: ReportRecord): void {
  const note = join(notesFolder(ledger), record.lineage);
  if (mayHoldBack(record)) ledger.repo.writeState(note, "");
  else rmSync(note, { force: true });
}

/** With a ledger branch, the lineages there that reviewed one of this branch's commits. */
async function ledgerLineages(ledger: Ledger, capture: DeliveryCapture): Promise<Lineage[]> {
  const { repo, settings } = ledger;
  if (!settings.ref || !capture.head) return [];
  const from = capture.snapshot.normalized_target.fixed_point_sha;
  const commits = await commitsBetween(repo, from, capture.head);
  if (commits.size === 0) return [];
  const since = toStamp(new Date([...commits.values()].reduce((left, right) => Math.min(left, right))));
  const index = new RecordIndex();
  const tips = (await ledgerTips(ledger)).filter(({ commit }) => commit !== capture.head);
  await index.addTips(repo.objects, tips, settings, {
    layouts: [STORAGE["review-report"].files],
    enter: (month) => month.replace("-", "") >= since.slice(0, 6),
  });
  const recent = [...index.byLineage().values()].filter((copies) =>
    copies.some(({ path }) => (parseRecordName(path)?.reviewedAt ?? "") >= since),
  );
  const lineages = await readLineages(repo, recent);
  const isOfBranch = ({ record }: DecodedMember): boolean => {
    const target = record.authority.normalized_target;
    return target.kind === "delivery-git-diff" && commits.has(headCommitOf(target));
  };
  return lineages.filter(({ reports }) => reports.some(isOfBranch));
}

/** Refuses a new goal on files that a blocked or exhausted lineage on this unmerged branch covers. */
export async function requireNoOverlap(view: TargetView, supersedes: readonly string[]): Promise<void> {
  const { ledger, delivery, lineage: own } = view;
  if (!delivery || own.count > 0) return;
  const scope = new Set(delivery.snapshot.normalized_target.inclusive_scope);
  const shared = (record: ReportRecord): string[] =>
    snapshotOf(record).normalized_target.inclusive_scope.filter((path) => scope.has(path));

  const seen = (await Promise.all([branchLineages(ledger, delivery), ledgerLineages(ledger, delivery)]))
    .flat()
    .flatMap(({ reports }) => reports);
  const superseded = new Set([
    ...supersedes,
    ...seen.flatMap(({ record }) => record.annex?.supersedes ?? []),
  ]);
  const suspects = seen
    .filter(({ record }) => mayHoldBack(record) && shared(record).length > 0)
    .map(({ record }) => record.lineage);
  const noted = listFolder(notesFolder(ledger)).filter((name) => /^[0-9a-f]{64}$/.test(name));

  const problems = [];
  for (const id of new Set([...suspects, ...noted])) {
    const lineage = id === own.id ? own : await findLineage(ledger, id, "delivery");
    const [last, newest] = [lineage.reports.at(-1), newestOnContent(lineage)];
    if (!last || !newest || superseded.has(last.record.subject) || shared(last.record).length === 0) continue;
    const isExhausted = lineage.count >= MAX_REVIEWS;
    const isSettled = !isExhausted && resolveVerdict(newest, lineage).passes;
    if (isSettled || (await isMerged(ledger, lineage, delivery))) continue;
    const why = isExhausted ? `has had its ${MAX_REVIEWS} reviews` : "has blocking findings";
    const message = `the goal "${last.record.subject}" ${why}, and covers ${someOf(shared(last.record))}`;
    problems.push({ path: "--goal", goal: last.record.subject, message });
  }
  if (problems.length === 0) return;
  const flags = problems.map(({ goal }) => shellFlag("--supersedes", goal)).join(" ");
  throw refusal(
    "goal_overlap",
    "Another goal on this branch already covers these files, and a new goal does not start its count again.",
    `Go on with that goal, or put the takeover on record with \`${commandFor(view, "freeze", flags)}\`.`,
    problems,
  );
}
