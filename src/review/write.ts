import { type ResultInput, readReviewResult } from "../document/read.js";
import { uniqueCandidates } from "../kinds/five-lens/candidates.js";
import { identifyFindings, type ReviewResult, sameFindings } from "../kinds/five-lens/result.js";
import { type Ledger, withLedger } from "../ledger/ledger.js";
import { type DestinationOptions, resolveDestination } from "../ledger/write/destination.js";
import { requireRoom } from "../ledger/write/editable.js";
import { type Destination, savePending } from "../ledger/write/pending.js";
import { recover } from "../ledger/write/recovery.js";
import type { Finding } from "../record/findings.js";
import { deliveryLineage } from "../record/identity.js";
import { labelOf } from "../record/record.js";
import { requireContent } from "../snapshot/capture.js";
import type { Envelope } from "../submit/envelope.js";
import { asMember, learnFromRemote, stillPending } from "../submit/retention.js";
import { allInputs, invalidInput, ReviewReportError } from "../support/errors.js";
import { MAX_REVIEWS } from "../support/limits.js";
import { askTarget, labelProblems, repositoryPath, type TargetOptions } from "../target/asked.js";
import { closeRun } from "../target/open-run.js";
import { setAsideUnusable, sortPending, type Waiting } from "../target/pending-records.js";
import { budgetExhausted, commandFor, requireSoundLineage, rerolled, staleRun } from "../target/refusals.js";
import { loadTarget, type TargetView } from "../target/view.js";
import { requireSourcesUnderPreset, targetWarnings } from "../target/warnings.js";
import { readCandidateFiles } from "./candidate-files.js";
import { completeResult, isReportOf, lateCandidates } from "./complete-result.js";
import { concludeReport, notePending, retainPending, reuseReport } from "./conclude.js";
import { draftReport } from "./encode-report.js";
import { requireNoOverlap } from "./overlap.js";
import { KeptWork } from "./run/kept.js";

export interface WriteOptions extends TargetOptions, ResultInput, DestinationOptions {
  /** False saves the report as pending and stops, with the error `report_retention_pending`. */
  retain?: boolean;
  /** Files of advisory candidates, each of which needs a disposition in the result. */
  candidates?: readonly string[];
  /** Asserts which review this is. */
  ordinal?: number;
  /** Who reviewed. It takes the place of the result's `reviewer`. */
  reviewer?: string;
  /** Blocked or exhausted goals whose files this new goal takes over. */
  supersedes?: readonly string[];
  /** The time of the review. Default: now. */
  now?: Date;
}

/** Validates a five-lens result, retains its report in Git, and returns the envelope. Safe to repeat. */
export function writeReview(options: WriteOptions): Promise<Envelope> {
  return withLedger(options, (ledger) => writeIn(ledger, options));
}

export async function checkFlags({
  ordinal,
  reviewer,
  supersedes = [],
  files = [],
}: WriteOptions): Promise<void> {
  const problems = [
    ...labelProblems({ "--reviewer": reviewer }),
    ...supersedes.flatMap((goal) => labelProblems({ "--supersedes": goal })),
  ];
  if (ordinal !== undefined && !(Number.isInteger(ordinal) && ordinal >= 1))
    problems.push({ path: "--ordinal", message: "must be a whole number from 1" });
  if (files.length > 0 && ordinal !== undefined)
    problems.push({ path: "--ordinal", message: "belongs to a delivery; a standalone review has none" });
  if (files.length > 0 && supersedes.length > 0)
    problems.push({ path: "--supersedes", message: "belongs to a delivery" });
  if (problems.length > 0) throw invalidInput(problems, "See `review-report write --help`.");
}

/** The decision table of `write`, row by row. */
export async function writeIn(ledger: Ledger, options: WriteOptions): Promise<Envelope> {
  await recover(ledger.repo);
  const routing = resolveDestination(ledger, options);
  const look = async (): Promise<TargetView> => {
    const excluded = [options.resultFile, ...(options.candidates ?? [])].flatMap((file) =>
      file === undefined ? [] : (repositoryPath(ledger.repo, file) ?? []),
    );
    const asked = askTarget(ledger.repo, options);
    const destination = await routing.catch(() => null);
    if (destination?.remote && asked.goal !== null)
      await learnFromRemote(ledger, destination.remote, deliveryLineage(asked.goal));
    const found = await loadTarget(ledger, asked, { excluded, ref: destination?.ref });
    requireContent(found.capture);
    requireSourcesUnderPreset(found);
    return found;
  };
  const [result, view, destination, given] = await allInputs([
    readReviewResult(options),
    look(),
    routing,
    readCandidateFiles(ledger.repo, options.candidates),
    checkFlags(options),
  ]);
  const { lineage, run, freshReport } = view;
  const warnings = targetWarnings(view);
  warnings.catch(() => {});
  const own = identifyFindings(result.findings);

  requireSoundLineage(lineage);
  if (run && !(await view.isFresh(run.snapshot))) throw staleRun(view, await view.driftSince(run.snapshot));
  const pending = await sortPending(view);
  const waiting = pending.fresh.filter(({ encoded }) => encoded.record.kind === "review-report");
  requireSeenSnapshot(view, result, waiting);

  const snapshot = run?.snapshot ?? view.capture.snapshot;
  const kept = new KeptWork(view, snapshot);
  const candidates = uniqueCandidates([...(kept.read("candidates") ?? []), ...given]);
  const written = freshReport?.record ?? waiting[0]?.encoded.record;
  const completed = await completeResult(view, result, candidates, written);
  const late = lateCandidates(written, given);

  if (freshReport) {
    if (!isReportOf(freshReport.record, own))
      throw rerolled(
        view,
        `This content already has its ${labelOf(freshReport.record)}, ${freshReport.path}`,
      );
    return reuseReport(view, freshReport, destination, [
      ...(await warnings),
      ...late,
      ...setAsideUnusable(view, pending),
    ]);
  }
  let saved = waiting.find(({ encoded }) => isReportOf(encoded.record, own));
  if (!saved && waiting[0])
    throw rerolled(view, `A report of this content is already pending at ${waiting[0].file}`);
  requireOrdinal(view, options.ordinal);

  if (!saved) {
    const supersedes = options.supersedes?.length ? options.supersedes : (run?.supersedes ?? []);
    requireNewResult(view, result, own, pending.stale);
    await requireNoOverlap(view, supersedes);
    const encoded = draftReport(view, {
      snapshot,
      result,
      completed,
      reviewer: options.reviewer,
      supersedes,
      now: options.now ?? new Date(),
    });
    await requireRoom(ledger, encoded, destination);
    saved = { ...(await savePending(ledger.repo, encoded, destination)), encoded };
    kept.dropAll();
  }
  const setAside = setAsideUnusable(view, pending);
  await notePending(view, saved.encoded);
  if (options.retain === false)
    throw stillPending(
      `The report is saved at ${saved.file}.`,
      `Retain it with \`${commandFor(view, "resume")}\`.`,
    );
  return retainReport(
    view,
    saved,
    { ...destination, remote: destination.remote ?? saved.remote },
    async () => [...(await warnings), ...late, ...setAside],
  );
}

/** Retains a pending report. A rival that says the same is a repeat of this very command, not a conflict. */
export async function retainReport(
  view: TargetView,
  saved: Waiting,
  destination: Destination,
  warnings: () => Promise<string[]>,
): Promise<Envelope> {
  const { record } = saved.encoded;
  const delivered = await retainPending(view, saved, saved.encoded, destination);
  if (!("rival" in delivered))
    return concludeReport(view, asMember(saved.encoded), delivered, {
      reused: false,
      warnings: await warnings(),
    });

  const now = await loadTarget(view.ledger, view.asked, {
    excluded: view.capture.request.excluded,
    ref: destination.ref,
  });
  const winner = now.freshReport;
  if (
    winner &&
    record.kind === "review-report" &&
    sameFindings(winner.record.authority.findings, record.authority.findings)
  ) {
    return reuseReport(now, winner, destination, await warnings());
  }
  closeRun(view.ledger.repo, view.runKey);
  throw rerolled(view, `Another writer has retained this ${labelOf(record)} first`, delivered.keptAt);
}

function requireSeenSnapshot(
  view: TargetView,
  { snapshot_hash: seen }: ReviewResult,
  waiting: readonly Waiting[],
): void {
  const { run, capture, freshReport } = view;
  const records = [
    ...(freshReport ? [freshReport.record] : []),
    ...waiting.map(({ encoded }) => encoded.record),
  ];
  const known = [run?.snapshot, capture.snapshot, ...records.map(({ authority }) => authority)].map(
    (snapshot) => snapshot?.snapshot_hash,
  );
  if (!seen || known.includes(seen)) return;
  throw new ReviewReportError(
    "stale_snapshot",
    `The result is about snapshot ${seen.slice(0, 12)}, but the target is ${(run ?? capture).snapshot.snapshot_hash.slice(0, 12)}. No review was used.`,
    {
      hint: `Run \`${commandFor(view, "freeze")}\` and review what it shows.`,
    },
  );
}

function requireOrdinal(view: TargetView, asserted: number | undefined): void {
  const { count } = view.lineage;
  if (view.goal === null) return;
  if (count >= MAX_REVIEWS || (asserted ?? 0) > MAX_REVIEWS) throw budgetExhausted(view);
  if (asserted === undefined || asserted === count + 1) return;
  const problems = [{ path: "--ordinal", message: `is ${asserted}, but the next review is ${count + 1}` }];
  const hint = `See the count with \`${commandFor(view, "status")}\`.`;
  if (asserted > count) throw invalidInput(problems, hint);
  throw new ReviewReportError("same_run_conflict", `Review ${asserted} of this goal is retained already.`, {
    hint,
    problems,
  });
}

/** An old result must not land on new code, unless the reviewer shows that they saw that code. */
function requireNewResult(
  view: TargetView,
  result: ReviewResult,
  findings: readonly Finding[],
  stale: readonly Waiting[],
): void {
  if (view.run || result.snapshot_hash) return;
  const earlier = [view.lineage.reports.at(-1)?.record, ...stale.map(({ encoded }) => encoded.record)];
  if (!earlier.some((record) => isReportOf(record, findings))) return;
  throw new ReviewReportError(
    "stale_snapshot",
    "This is the previous report's result again, but the content has changed since. No review was used.",
    {
      hint: `Run \`${commandFor(view, "freeze")}\` and review what it shows; then the same result is accepted.`,
    },
  );
}
