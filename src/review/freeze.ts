import { planReview } from "../gate/next/plan-review.js";
import { branchName, repositoryPath } from "../ledger/ledger.js";
import { conversionWarnings } from "../ledger/write/editable.js";
import { recordIn } from "../ledger/write/pending.js";
import { withRecoveredLedger } from "../ledger/write/recovery.js";
import { reportRunId } from "../records/encode.js";
import type { Candidate, SkillClaim } from "../records/evidence.js";
import type { Finding } from "../records/findings.js";
import { resultSkeleton } from "../records/five-lens/result.js";
import type { HashedFile } from "../records/identity.js";
import { reportFindings, snapshotOf } from "../records/record.js";
import type { DeliveryTarget, Snapshot, StandaloneTarget } from "../records/snapshot.js";
import { mention } from "../util/commands/spell.js";
import { inBackground } from "../util/errors.js";
import { MAX_REVIEWS } from "../util/limits.js";
import { adviceCandidates } from "./advice.js";
import { type AskedReview, askReview, type ReviewStart } from "./ask.js";
import { type KnownFindings, knownFindings } from "./known-findings.js";
import type { State } from "./status/state.js";
import { changedSourceWarnings } from "./target/changes.js";
import { driftedPaths } from "./target/freshness.js";
import { noteChange } from "./target/handoff/note.js";
import { type JudgedGoal, judgeGoal, lastReviewOf } from "./target/judged.js";
import type { Step } from "./target/next-command.js";
import { commandFor, commandOf, nextIn, stepOf } from "./target/next-command.js";
import { closeRun, saveRun } from "./target/open-run.js";
import { requireNoOverlap } from "./target/overlapping-goals.js";
import { setAsideUnusable, sortPending, writtenReport } from "./target/pending-records.js";
import { budgetExhausted, requireReviewable } from "./target/refusals.js";
import { resultFileFor } from "./target/result-file.js";
import type { TargetView } from "./target/view.js";
import { lineageWarnings, openingWarnings, targetWarnings } from "./target/warnings.js";
import { checkSkills } from "./write/complete-result.js";
import { actionAfterReport, type StateAndNext, stepWhenUnchanged } from "./write/conclude.js";

export interface FreezeOptions extends ReviewStart {
  /** Files that `worktree` leaves out, such as a result from an earlier review. */
  exclude?: readonly string[];
}

/** What a reviewer needs to begin. */
export interface Frozen extends KnownFindings, Step {
  /** `review_running`, unless this content has its report already. */
  state: State;
  mode: "delivery" | "standalone";
  /** The goal that was named, found or made. Null in a standalone review. */
  goal: string | null;
  /** The goals that this review takes over. */
  supersedes: string[];
  review_lineage_id: string;
  review_run_id: string;
  review_ordinal: number | null;
  review_count: number;
  snapshot_hash: string;
  target: Omit<DeliveryTarget, "inclusive_scope"> | Omit<StandaloneTarget, "inclusive_scope">;
  files: string[];
  sources: HashedFile[];
  /** Those of the last review, which for a follow-up is that of the goal before it. */
  previous_findings: Finding[];
  /** The files and sources that changed since the last review; null before the first. */
  changed_since_previous: string[] | null;
  /** The skill claims that code cannot decide, for the skill-adherence lens to verify. */
  skill_claims: SkillClaim[];
  /** What `write` will add to the result. Mending them first costs no review. */
  computed_findings: Finding[];
  /** The findings of this change's records that do not count. A result may answer each in `dispositions`. */
  advice_candidates?: Candidate[];
  /** A result to fill in. */
  result_skeleton: Record<string, unknown>;
  /** Where `next` expects the result: outside the work tree, so that it is never committed. */
  result_file: string;
  /** No run was opened, since a report of this content is retained or pending. */
  reused: boolean;
  /** The commands that print the change, and what its author has changed since the last review. */
  diff_command: string;
  diff_since_command: string | null;
  warnings: string[];
}

const UNCOUNTED = `The gate will not count this review, unless --sign names a key that may review all of these files. ${mention("check")} says whose.`;

/** Opens a run on the target as it is now. It uses no review. */
export function freezeTarget(options: FreezeOptions = {}): Promise<Frozen> {
  return withRecoveredLedger(options, async (ledger) => {
    const excluded = (options.exclude ?? []).flatMap((file) => repositoryPath(ledger.repo, file) ?? []);
    const review = await askReview(ledger, options, { purpose: "begin", search: { excluded } });
    requireReviewable(review.view);
    return (await planFreeze(review)).open();
  });
}

async function stepAfterFreeze(
  view: TargetView,
  judged: JudgedGoal,
  snapshot: Snapshot,
  isWritten: boolean,
): Promise<StateAndNext> {
  const { freshReport: report } = view;
  if (report) return stepWhenUnchanged(view, actionAfterReport(view, report, judged.verdictOf(report)));
  const action = planReview({
    isDelivery: view.goal !== null,
    report: null,
    isPending: isWritten,
    isRunning: true,
    hasReviewLeft: true,
  });
  const step = stepOf(action, commandOf(view, action, { review: ["freeze"], snapshot }));
  return { state: isWritten ? "report_retention_pending" : "review_running", ...step };
}

/** A review that could begin. Nothing is written until it is opened. */
export interface PlannedFreeze {
  frozen: Frozen;
  snapshot: Snapshot;
  judged: JudgedGoal;
  open(): Promise<Frozen>;
}

export async function planFreeze(review: AskedReview): Promise<PlannedFreeze> {
  const { view } = review;
  const { ledger, lineage, capture, freshReport, goal, run, handoffFile } = view;
  if (goal !== null && lineage.count >= MAX_REVIEWS && !(freshReport && view.asked.isFound))
    throw await budgetExhausted(view);

  const [pending, skills] = await Promise.all([sortPending(view), checkSkills(capture)]);
  const written = writtenReport(view, pending);
  const done = written && recordIn(written);
  const supersedes = [...(review.supersedes ?? run?.supersedes ?? [])];
  const judged = await judgeGoal(view, { supersedes });
  if (!done) await requireNoOverlap(view, judged);
  const conversions = done || goal === null ? [] : conversionWarnings(ledger);
  const warnings = inBackground(
    Promise.all([
      done ? [] : openingWarnings(view),
      done ? [] : changedSourceWarnings(view),
      targetWarnings(view),
      lineageWarnings(view),
      conversions,
    ]),
  );

  // A run that is still fresh keeps its hash, which a reviewer may be holding.
  const hasSameSources = run?.snapshot.source_set_hash === capture.snapshot.source_set_hash;
  const kept = run && hasSameSources && (await view.isFresh(run.snapshot));
  const snapshot = done ? snapshotOf(done) : kept ? run.snapshot : capture.snapshot;
  const ordinal = done ? done.ordinal : goal === null ? null : lineage.count + 1;
  const step = await stepAfterFreeze(view, judged, snapshot, done !== undefined);

  const previous = (freshReport ?? lastReviewOf(judged))?.record;
  const drift = previous && (await view.driftSince(snapshotOf(previous)));
  const advice = done ? [] : await adviceCandidates(view);
  const uncounted = done || view.mayReview ? [] : [UNCOUNTED];
  const { inclusive_scope: files, ...target } = snapshot.normalized_target;
  const frozen: Frozen = {
    state: step.state,
    mode: snapshot.mode,
    goal,
    supersedes,
    review_lineage_id: lineage.id,
    review_run_id: reportRunId(lineage.id, ordinal, snapshot.snapshot_hash),
    review_ordinal: ordinal,
    review_count: goal === null ? lineage.reports.length : lineage.count,
    snapshot_hash: snapshot.snapshot_hash,
    target,
    files,
    sources: snapshot.source_paths_and_hashes,
    previous_findings: reportFindings(previous),
    ...(await knownFindings(view, judged)),
    changed_since_previous: drift ? driftedPaths(drift) : null,
    skill_claims: skills.claims.filter(({ result }) => result === "to_verify"),
    computed_findings: skills.findings,
    ...(advice.length > 0 && { advice_candidates: advice }),
    result_skeleton: resultSkeleton(snapshot.snapshot_hash),
    result_file: resultFileFor(snapshot.snapshot_hash),
    reused: Boolean(done),
    diff_command: commandFor(view, "diff"),
    diff_since_command: previous ? commandFor(view, "diff", { "since-review": true }) : null,
    warnings: [...uncounted, ...(await warnings).flat(), ...skills.warnings],
    ...nextIn(step),
  };

  const open = async (): Promise<Frozen> => {
    const notes = setAsideUnusable(view, pending);
    const { request } = capture;
    const opened = {
      goal: goal ?? undefined,
      snapshot,
      request,
      handoffFile,
      supersedes,
      branch: branchName(ledger) ?? undefined,
      openedAt: new Date().toISOString(),
      preset: review.preset,
    };
    if (done) closeRun(ledger.repo, view.runKey);
    else saveRun(ledger.repo, view.runKey, opened);
    if (!done || view.fixProgress.active)
      notes.push(...(await noteChange(view, { ...step, snapshot, count: lineage.count })));
    return { ...frozen, warnings: [...frozen.warnings, ...notes] };
  };
  return { frozen, snapshot, judged, open };
}
