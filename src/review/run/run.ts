import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { destinationFlags } from "../../ledger/write/destination.js";
import { recordIn } from "../../ledger/write/pending.js";
import {
  type Candidate,
  DISPOSITIONS,
  evidenceOf,
  type NotShown,
  type RoleAccount,
  type SettledCandidate,
} from "../../records/evidence.js";
import { LENSES } from "../../records/findings.js";
import { spell } from "../../util/commands/spell.js";
import { masked } from "../../util/credentials.js";
import { allInputs, inBackground } from "../../util/errors.js";
import { words } from "../../util/text.js";
import { agreedReviewers } from "../agents/agreed-reviewers.js";
import { askReview } from "../ask.js";
import { uniqueCandidates } from "../candidates/candidates.js";
import { readCandidateFiles } from "../candidates/files.js";
import { type Frozen, freezeIn } from "../freeze.js";
import type { ResultInput } from "../input/read.js";
import type { Envelope } from "../submit/envelope.js";
import { submitStored } from "../submit/stored.js";
import { type Submission, withSubmission } from "../submit/submission.js";
import { notedInHandoff } from "../submit/target-draft.js";
import { targetFlagsOf } from "../target/asked.js";
import { notShownWarnings } from "../target/changes.js";
import { commandFor } from "../target/next-command.js";
import { readRun } from "../target/open-run.js";
import { sortPending, writtenReport } from "../target/pending-records.js";
import { lateCandidates } from "../write/complete-result.js";
import { type Concluded, concludeReport } from "../write/conclude.js";
import { checkFlags } from "../write/guards.js";
import type { WriteOptions } from "../write/write.js";
import { loadReviewTarget, writeReport } from "../write/write-report.js";
import { gatherCandidates } from "./answers.js";
import { answersFor, type ReviewerAnswer, type RunAccount } from "./kept-answers.js";
import { gatherMaterial } from "./material.js";
import { type Progress, ReviewerPool } from "./pool.js";
import { baseThatNamesReviewers, chooseReviewers, vetReviewers } from "./reviewers.js";

export interface RunOptions
  extends Omit<
    WriteOptions,
    Exclude<keyof ResultInput, "cwd"> | "retain" | "ordinal" | "gate" | "requester"
  > {
  /** A preset, such as `claude` or `codex:MODEL`, for the five lenses and the verifier. It outranks the settings. */
  with?: string;
  /** Start a new goal that takes over this one, which must have no open blocker. */
  followUp?: boolean;
  /** Ask every reviewer again, rather than keep the answers of an earlier attempt. */
  fresh?: boolean;
  /** Start commands that only the branch's commits name, or whose script they edit. The gate shows that. */
  trustBranch?: boolean;
  onProgress?(progress: Progress): void;
}

/** The envelope of a finished run. */
export interface FinishedRun extends Envelope {
  /** The goal that was named, found or made. Null in a standalone review. */
  goal: string | null;
  summary: string | null;
  /** The goal's findings after this review, those of earlier reviews included. */
  findings: JudgedFinding[];
  /** What was raised, and did not become a finding. */
  rejected: SettledCandidate[];
  answered_by: RoleAccount[];
  not_shown: NotShown[];
}

/** With no verifier configured, the caller decides, and hands the result to `write`. */
export interface Undecided extends Frozen {
  candidates: Candidate[];
}

/** Runs the reviewers on one snapshot, and retains what the verifier accepts. Safe to repeat. */
export function runReview(options: RunOptions = {}): Promise<FinishedRun | Undecided> {
  return withSubmission(options, (submission) => runIn(submission, options));
}

/** The command line that these options stand for. */
function typedCommand(options: RunOptions): string {
  const { reviewer, candidates, supersedes, followUp, fresh, trustBranch } = options;
  const own = {
    reviewer,
    candidates,
    supersedes,
    "follow-up": followUp,
    fresh,
    "trust-branch": trustBranch,
  };
  return spell("run", { with: options.with }, targetFlagsOf(options), own, destinationFlags(options));
}

function reviewedBy({ envelope, record, findings }: Concluded, earlier: readonly string[] = []): FinishedRun {
  const { candidates = [], answered_by = [], not_shown = [] } = evidenceOf(record);
  return {
    ...envelope,
    warnings: [...new Set([...earlier, ...envelope.warnings])],
    goal: record.authority.mode === "delivery" ? (record.annex?.subject ?? null) : null,
    summary: record.annex?.summary ?? null,
    findings,
    rejected: candidates.filter(({ disposition }) => disposition.outcome === "rejected"),
    answered_by,
    not_shown,
  };
}

function accountOf(all: readonly ReviewerAnswer<object>[], start: RunAccount): RunAccount {
  const answers = all.flatMap(({ minutes: metadata }) => metadata ?? []);
  // The lenses read the change. An analyser reads no patch, and the verifier looks up what it is asked about.
  const lenses = answers.filter(({ account }) => LENSES.some((lens) => lens === account.role));
  const notShown = new Map(lenses.flatMap((one) => one.notShown).map((file) => [file.path, file]));
  return {
    ...start,
    answered_by: answers.map(({ account }) => account),
    not_shown: [...notShown.values()],
    tooLarge: [...new Set(lenses.flatMap(({ tooLarge }) => tooLarge ?? []))],
    remarks: answers.flatMap(({ remarks }) => remarks ?? []),
    warnings: [...new Set([...start.warnings, ...answers.flatMap((one) => one.warnings)])],
  };
}

async function runIn(submission: Submission, options: RunOptions): Promise<FinishedRun | Undecided> {
  const { ledger } = submission;
  const { repo } = ledger;
  // Reviewers are slow and may cost money, so everything that can be refused is refused first.
  const review = inBackground(askReview(ledger, options));
  const loading = inBackground(
    loadReviewTarget(
      submission,
      options,
      review.then(({ asked }) => asked),
    ),
  );
  const agreeing = loading.then(
    async (view) =>
      agreedReviewers(
        ledger,
        await baseThatNamesReviewers(view),
        view.delivery?.changes.map(({ path }) => path),
      ),
    () => agreedReviewers(ledger, undefined),
  );
  const [config, ofFiles, before, agreed] = await allInputs([
    agreeing.then((found) =>
      chooseReviewers(found.ledger, options.with, (agent) => typedCommand({ ...options, with: agent })),
    ),
    readCandidateFiles(repo, options.candidates),
    loading,
    agreeing,
    submission.destination,
    checkFlags(options),
  ]);
  const written = writtenReport(before, await sortPending(before));
  if (written) {
    const submitted = await submitStored(submission, notedInHandoff(before, recordIn(written)), written);
    return reviewedBy(
      await concludeReport(before, submitted, lateCandidates(recordIn(written), ofFiles.candidates)),
    );
  }

  const { preset, verifier } = config;
  const trusting = options.trustBranch ? null : typedCommand({ ...options, trustBranch: true });
  const { reviewers, unagreed, warnings: vettingWarnings } = await vetReviewers(config, agreed, trusting);
  const { frozen, view, previous } = await freezeIn(
    ledger,
    { ...(await review), preset },
    options.candidates,
  );
  const kept = answersFor(view, (readRun(repo, view.runKey) ?? view.capture).snapshot);
  if (options.fresh) kept.dropAll();
  else kept.dropEarlier();
  if (options.candidates?.length) kept.save("given", ofFiles);
  const given = kept.read("given") ?? ofFiles;
  const material = await gatherMaterial(view, previous);
  const briefing = { ledger: agreed.ledger, frozen: masked(frozen, material.mask), view, material };
  const flags = { with: preset, reviewer: options.reviewer, "trust-branch": options.trustBranch };
  const pool = new ReviewerPool(
    briefing,
    kept,
    commandFor(view, ["run", flags]),
    options.onProgress ?? (() => {}),
  );
  const answers = await pool.askReviewers(reviewers, verifier !== undefined);
  const candidates = uniqueCandidates([...gatherCandidates(answers), ...given.candidates]);
  kept.save("candidates", candidates);
  const start = {
    run_with: preset,
    unagreed_roles: unagreed,
    warnings: [...vettingWarnings, ...given.warnings],
  };
  // If the verifier fails, a `write` by hand still records what the lenses said.
  const account = accountOf(answers, start);
  kept.save("account", account);

  const lens_notes = Object.fromEntries(
    reviewers.flatMap(({ role }, index) => (answers[index]?.notes ? [[role, answers[index].notes]] : [])),
  );
  if (verifier) {
    const notes = Object.entries(lens_notes).map(
      ([role, text]) => `The ${words(role)} reviewer notes: ${text}`,
    );
    const verified = await pool.verify(verifier, candidates, [...(account.remarks ?? []), ...notes]);
    const { minutes: _metadata, ...answer } = verified;
    const decided = {
      ...options,
      ...view.asked.options,
      supersedes: frozen.supersedes,
      candidates: [],
      result: { ...answer, lens_notes },
    };
    // It is never saved, or a result that is handed in later could pass for the verifier's.
    const ofRun = accountOf([...answers, verified], start);
    return reviewedBy(await writeReport(submission, decided, ofRun), frozen.warnings);
  }
  const findings = candidates.flatMap(({ proposed }) => proposed ?? []);
  const toFill = { outcome: DISPOSITIONS.join(" | "), finding: "", reason: "" };
  const dispositions = candidates.flatMap(({ id, proposed, suppressed }) =>
    proposed || suppressed ? [] : [{ candidate: id, ...toFill }],
  );
  const result_skeleton = { ...frozen.result_skeleton, lens_notes, findings, dispositions };
  const warnings = [
    ...frozen.warnings,
    ...account.warnings,
    ...notShownWarnings(account.not_shown ?? [], "The reviewers'", ""),
  ];
  return masked({ ...frozen, warnings, candidates, result_skeleton }, material.mask);
}
