import { basename } from "node:path";
import type { ResultInput } from "../../document/read.js";
import { gatherCandidates } from "../../kinds/five-lens/answers.js";
import { uniqueCandidates } from "../../kinds/five-lens/candidates.js";
import type { Ledger } from "../../ledger/ledger.js";
import { recordIn } from "../../ledger/write/pending.js";
import { type Candidate, DISPOSITIONS } from "../../record/evidence.js";
import { LENSES } from "../../record/findings.js";
import { lensesWithoutCommand } from "../../settings/reviewers.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import type { Envelope } from "../../submit/envelope.js";
import { submitStored } from "../../submit/stored.js";
import { type Submission, withSubmission } from "../../submit/submission.js";
import { notedInHandoff } from "../../submit/target-draft.js";
import { allInputs, inBackground, requireNoProblems } from "../../support/errors.js";
import { answersFor, readRun } from "../../target/open-run.js";
import { sortPending, writtenReport } from "../../target/pending-records.js";
import { askReview } from "../ask.js";
import { readCandidateFiles } from "../candidate-files.js";
import { lateCandidates } from "../complete-result.js";
import { concludeReport } from "../conclude.js";
import { type Frozen, freezeIn } from "../freeze.js";
import type { WriteOptions } from "../write.js";
import { checkFlags } from "../write-guards.js";
import { loadReviewTarget, writeReport } from "../write-report.js";
import { Panel, type Progress, type Reviewer } from "./panel.js";
import { requestMaker } from "./request.js";

export interface RunOptions
  extends Omit<
    WriteOptions,
    Exclude<keyof ResultInput, "cwd"> | "retain" | "ordinal" | "gate" | "requester"
  > {
  /** Start a new goal that takes over this one, which must have no open blocker. */
  followUp?: boolean;
  /** Ask every reviewer again, rather than keep the answers of an earlier attempt. */
  fresh?: boolean;
  onProgress?(progress: Progress): void;
}

/** With no verifier configured, the caller decides, and hands the result to `write`. */
export interface Undecided extends Frozen {
  candidates: Candidate[];
}

/** Runs the configured reviewers on one snapshot, and retains what the verifier accepts. Safe to repeat. */
export function runReview(options: RunOptions = {}): Promise<Envelope | Undecided> {
  return withSubmission(options, (submission) => runIn(submission, options));
}

async function configuredReviewers({ settings: { reviewers } }: Ledger): Promise<Reviewer[]> {
  const message = "has no command, nor has reviewers.lenses";
  const missing = lensesWithoutCommand(reviewers).map((lens) => ({ path: `reviewers.${lens}`, message }));
  requireNoProblems(
    missing,
    `Set the commands in ${SETTINGS_FILE}; \`review-report run --help\` has an example.`,
  );
  const lenses = LENSES.map((role): Reviewer => ({ role, argv: reviewers[role] ?? reviewers.lenses ?? [] }));
  return reviewers.advisory ? [...lenses, { role: "advisory", argv: reviewers.advisory }] : lenses;
}

async function runIn(submission: Submission, options: RunOptions): Promise<Envelope | Undecided> {
  const { ledger } = submission;
  const { repo, settings } = ledger;
  // Reviewers are slow and may cost money, so everything that can be refused is refused first.
  const review = inBackground(askReview(ledger, options));
  const [reviewers, given, before] = await allInputs([
    configuredReviewers(ledger),
    readCandidateFiles(repo, options.candidates),
    loadReviewTarget(
      submission,
      options,
      review.then(({ asked }) => asked),
    ),
    submission.destination,
    checkFlags(options),
  ]);
  const written = writtenReport(before, await sortPending(before));
  if (written) {
    const submitted = await submitStored(submission, notedInHandoff(before, recordIn(written)), written);
    return concludeReport(before, submitted, lateCandidates(recordIn(written), given));
  }

  const { frozen, view } = await freezeIn(ledger, await review, options.candidates);
  const kept = answersFor(view, (readRun(repo, view.runKey) ?? view.capture).snapshot);
  if (options.fresh) kept.dropAll();
  else kept.dropEarlier();
  const makeRequest = await requestMaker(frozen, view);
  const panel = new Panel(view, kept, makeRequest, options.onProgress ?? (() => {}));
  const heard = await panel.hear(reviewers);
  const candidates = uniqueCandidates([...gatherCandidates(heard), ...given]);
  kept.save("candidates", candidates);

  const { verifier } = settings.reviewers;
  const lens_notes = Object.fromEntries(heard.flatMap(({ role, notes }) => (notes ? [[role, notes]] : [])));
  if (verifier) {
    const verified = await panel.verify(verifier, candidates, frozen);
    // Arguments can hold secrets, so only the programs are named.
    const programs = new Set([...heard, { argv: verifier }].map(({ argv }) => basename(argv[0] ?? "")));
    const reviewer = `review-report run (${[...programs].join(", ")})`;
    const result = { ...verified, reviewer, lens_notes };
    const decided = {
      ...options,
      ...view.asked.options,
      supersedes: frozen.supersedes,
      candidates: [],
      result,
    };
    const envelope = await writeReport(submission, decided);
    return { ...envelope, warnings: [...new Set([...frozen.warnings, ...envelope.warnings])] };
  }
  const findings = candidates.flatMap(({ proposed }) => proposed ?? []);
  const toFill = { outcome: DISPOSITIONS.join(" | "), finding: "", reason: "" };
  const dispositions = candidates.flatMap(({ id, proposed }) =>
    proposed ? [] : [{ candidate: id, ...toFill }],
  );
  const result_skeleton = { ...frozen.result_skeleton, lens_notes, findings, dispositions };
  return { ...frozen, candidates, result_skeleton };
}
