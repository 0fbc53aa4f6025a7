import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { repositoryPath } from "../../ledger/ledger.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { type EncodedRecord, recordIn } from "../../ledger/write/pending.js";
import type { NotShown } from "../../records/evidence.js";
import { describeEffort } from "../../records/five-lens/evidence-page.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import type { LedgerRecord } from "../../records/record.js";
import { labelOf, snapshotOf } from "../../records/record.js";
import type { Snapshot } from "../../records/snapshot.js";
import { type Masker, masked, maskerOf } from "../../util/credentials.js";
import { allInputs, inBackground } from "../../util/errors.js";
import { LIMITS, MAX_REVIEWS } from "../../util/limits.js";
import { adviceCandidates } from "../advice.js";
import type { AskedReview, Asking, ReviewStart } from "../ask.js";
import { askReview } from "../ask.js";
import type { Raised } from "../candidates/candidates.js";
import { uniqueCandidates } from "../candidates/candidates.js";
import { readCandidateFiles } from "../candidates/files.js";
import { readReviewResult } from "../input/read.js";
import { readResolutions, requireAnswered } from "../known-findings.js";
import { type RunAccount, runStateOf } from "../run/kept-answers.js";
import type { Submission } from "../submit/submission.js";
import { submit } from "../submit/submit.js";
import { notedInHandoff } from "../submit/target-draft.js";
import { annexNotes, severityNotes } from "../target/annex-notes.js";
import { changesIn, patchesOf } from "../target/changes.js";
import { inheritedBlockers, inheritedReviews } from "../target/inherited.js";
import { findGoal, judgeGoal, lastReviewOf } from "../target/judged.js";
import { requireNoOverlap } from "../target/overlapping-goals.js";
import { setAsideUnusable, sortPending, writtenReport } from "../target/pending-records.js";
import { requireReviewable, rerolled, staleRun } from "../target/refusals.js";
import { targetSecrets } from "../target/secrets.js";
import { unansweredBlockers } from "../target/unanswered.js";
import type { TargetView } from "../target/view.js";
import { openingWarnings, targetWarnings } from "../target/warnings.js";
import { completeResult, isReportOf, lateCandidates } from "./complete-result.js";
import { type Concluded, concludeReport } from "./conclude.js";
import { encodeReport, type NewReport } from "./encode-report.js";
import { blockerWarnings } from "./finding-warnings.js";
import {
  checkFlags,
  RUN_NAME,
  refuseReservedName,
  requireNewResult,
  requireOnlyRun,
  requireReviewLeft,
  requireSeenSnapshot,
} from "./guards.js";
import { addsBlocker } from "./second-opinion.js";
import { unchangedFindings } from "./unchanged-lines.js";
import type { WriteOptions } from "./write.js";

/** The target of a review, without the files that carry the review itself. */
export function askWithout(
  { ledger, find }: Submission,
  carriers: readonly string[],
  options: ReviewStart & DestinationOptions,
  asking: Omit<Asking, "search">,
): Promise<AskedReview> {
  const excluded = carriers.flatMap((file) => repositoryPath(ledger.repo, file) ?? []);
  return askReview(ledger, options, { ...asking, search: { excluded, find } });
}

/** What `diff` would not have shown the reviewer, who can read a large file in the work tree; and the change's secrets. */
export async function shownByDiff(view: TargetView): Promise<{ notShown: NotShown[]; mask: Masker }> {
  const { content, snapshot } = view.capture;
  const patches = await patchesOf(view, await changesIn(content, snapshot), LIMITS.inputBytes);
  return {
    notShown: patches.flatMap(({ path, gap }) => (gap && gap !== "size" ? [{ path, reason: gap }] : [])),
    mask: maskerOf(await targetSecrets(view, patches)),
  };
}

/** The report's bytes. What it does to earlier blockers is known only once it is judged, and is then written into it. */
async function encodeNext(view: TargetView, options: WriteOptions, report: Report): Promise<EncodedRecord> {
  const { result, completed } = report;
  const supersedes = options.supersedes?.length ? options.supersedes : (view.run?.supersedes ?? []);
  const judged = await judgeGoal(view, { supersedes });
  await requireNoOverlap(view, judged);
  const unshown = new Set(
    [...(completed.annex.not_shown ?? []), ...(completed.annex.left_out ?? [])].map(({ path }) => path),
  );
  const unread = judged.findings.filter((one) => isOpenBlocker(one) && unshown.has(one.file ?? ""));
  const inherited = await inheritedBlockers(view, judged);
  const due = new Map(
    [...(await unansweredBlockers(view, judged)), ...unread, ...inherited].map((one) => [one.id, one]),
  );
  requireAnswered([...due.values()], { ...result, findings: completed.raised });
  const resolved = await readResolutions(view, judged, inherited, {
    ...result,
    findings: completed.raised,
  });
  const inherits = inheritedReviews(view.lineage, inherited);
  const sources = await Promise.all(
    (inherits ?? []).map(({ goal }) => findGoal(view.ledger, goal, view.lineage.isAdvice)),
  );
  const earlier = [...sources, ...judged.family, view.lineage].flatMap(({ reports }) => reports);
  const notes = {
    ...(await annexNotes(view, judged.family)),
    inherits,
    unchanged: await unchangedFindings(view, earlier, completed.findings),
    resolved: resolved.length > 0 ? resolved : undefined,
    ...(await severityNotes(view, completed.findings)),
  };
  const draft = { ...options, ...report, supersedes, notes, now: options.now ?? new Date() };
  const encoded = encodeReport(view, draft);
  if (!judged.findings.some(({ blocking }) => blocking)) return encoded;
  const verdict = (await judgeGoal(view, { added: encoded, supersedes })).verdictOf(encoded);
  const warnings = [...blockerWarnings(verdict, encoded, completed.findings), ...completed.warnings];
  return encodeReport(view, { ...draft, completed: { ...completed, warnings } });
}

/** A five-lens result, and all that came with it. */
export interface ResultOfReview {
  read: { value: ReviewResult; warnings: string[]; remarks: string[] };
  given: Raised;
  options: WriteOptions;
  /** For a verifier's own result: how it came about, and what it is of. */
  run?: { account: RunAccount; snapshot: Snapshot; mask: Masker };
}

type Report = Pick<NewReport, "ordinal" | "snapshot" | "result" | "completed">;

/** `written` is the report that this content has already, if any. */
async function reportOf(
  view: TargetView,
  { read, given, run }: ResultOfReview,
  written: LedgerRecord | undefined,
): Promise<Report & { ofResult: string[] }> {
  // A run has read the change already, and its account says what was not shown.
  const shown = run ? { mask: run.mask, notShown: [] } : await shownByDiff(view);
  const { value, warnings: ofResult, remarks: said } = masked(read, shown.mask);
  const reviewer = run
    ? `${RUN_NAME} (${describeEffort(run.account.answered_by ?? []).reviewer})`
    : value.reviewer;
  const result = { ...value, reviewer };
  const snapshot = (run ?? view.run ?? view.capture).snapshot;
  const state = run ? null : runStateOf(view, snapshot);
  // Anyone can write advice, so a result that is handed in need not answer it.
  const answered = new Set(result.dispositions?.map(({ candidate }) => candidate));
  const advice = run || answered.size === 0 ? [] : await adviceCandidates(view);
  const candidates = uniqueCandidates([
    ...advice.filter(({ id }) => answered.has(id)),
    ...(state?.read("candidates") ?? []),
    ...(state?.read("given")?.candidates ?? []),
    ...given.candidates,
  ]);
  const account = run?.account ?? state?.read("account");
  const evidence = {
    ...account,
    candidates,
    not_shown: account?.answered_by?.length ? account.not_shown : shown.notShown,
    remarks: [...(account?.remarks ?? []), ...said],
    warnings: [...(account?.warnings ?? []), ...given.warnings, ...ofResult],
  };
  const completed = await completeResult(view, result, masked(evidence, shown.mask), written);
  return {
    ordinal: view.goal === null ? null : view.lineage.count + 1,
    snapshot,
    result,
    completed,
    ofResult,
  };
}

/** The report that a result would make. Nothing is kept. */
export async function encodeResult(view: TargetView, review: ResultOfReview): Promise<EncodedRecord> {
  return encodeNext(view, review.options, await reportOf(view, review, undefined));
}

/** The review that this one comes after, which for a follow-up is the earlier goal's. */
async function lastReviewFor(
  view: TargetView,
  { supersedes }: WriteOptions,
): Promise<LedgerRecord | undefined> {
  const isFollowUp = view.lineage.reports.length === 0 && view.asked.inherited && !view.run;
  return (isFollowUp ? lastReviewOf(await judgeGoal(view, { supersedes })) : view.lineage.reports.at(-1))
    ?.record;
}

/** Makes a five-lens result the target's next report, or finds that it is already. */
export async function retainResult(
  submission: Submission,
  view: TargetView,
  review: ResultOfReview,
): Promise<Concluded> {
  const { options, run, given, read } = review;
  const warnings = inBackground(Promise.all([openingWarnings(view), targetWarnings(view), view.past()]));
  const pending = await sortPending(view);
  const earlier = writtenReport(view, pending);
  requireSeenSnapshot(view, read.value, earlier && recordIn(earlier));
  const kept = earlier && (await addsBlocker(view, read.value)) ? undefined : earlier;
  const written = kept && recordIn(kept);
  const report = await reportOf(view, review, written);
  const { ordinal, snapshot, completed } = report;
  if (kept && written && !isReportOf(written, completed.own)) {
    const where = "file" in kept ? `not yet committed, at ${kept.file}` : kept.path;
    throw rerolled(view, `This content already has its ${labelOf(written)}, ${where}`);
  }

  const route = notedInHandoff(view, { kind: "review-report", ordinal });
  const submitted = await submit(submission, {
    ...route,
    // A run knows what its reviewers read, whatever has been committed since.
    recheck: run ? undefined : route.recheck,
    isRepeat: (record) => isReportOf(record, completed.own) && view.isFresh(snapshotOf(record)),
    admit: () => requireReviewLeft(view, options.ordinal),
    async encode() {
      if (!run && !read.value.snapshot_hash) {
        requireNewResult(view, completed.own, pending.stale, await lastReviewFor(view, options));
        await requireOnlyRun(view);
      }
      return encodeNext(view, options, report);
    },
    async onPending(encoded, failure) {
      runStateOf(view, snapshot).dropAll();
      await route.onPending?.(encoded, failure);
    },
  });
  const [opening, ofTarget] = await warnings;
  const remarks = [
    ...report.ofResult,
    ...lateCandidates(written, given.candidates),
    ...setAsideUnusable(view, pending),
  ];
  return concludeReport(view, submitted, [...opening, ...ofTarget, ...remarks]);
}

/** The same for a result that is handed in. */
export async function writeReport(submission: Submission, options: WriteOptions): Promise<Concluded> {
  const carriers = [options.resultFile ?? [], options.candidates ?? []].flat();
  const reading = inBackground(readReviewResult(options));
  // With a review left, a second reviewer's blocker is the goal's next one.
  const wantsSecondOpinion = async (view: TargetView): Promise<boolean> =>
    view.asked.isFound === true &&
    view.lineage.count >= MAX_REVIEWS &&
    addsBlocker(view, (await reading).value);
  const asking = askWithout(submission, carriers, options, { purpose: "answer", wantsSecondOpinion });
  const [read, { view, supersedes }, , given] = await allInputs([
    reading,
    asking.then((review) => {
      requireReviewable(review.view);
      return review;
    }),
    submission.destination,
    readCandidateFiles(submission.ledger.repo, options.candidates),
    checkFlags(options),
  ]);
  refuseReservedName(read.value.reviewer, "reviewer");
  if (view.run && !(await view.isFresh(view.run.snapshot))) throw await staleRun(view, view.run.snapshot);
  return retainResult(submission, view, { read, given, options: { ...options, supersedes } });
}
