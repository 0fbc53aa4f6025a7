import { basename } from "node:path";
import type { ResultInput } from "../../document/read.js";
import { gatherCandidates } from "../../kinds/five-lens/answers.js";
import { uniqueCandidates } from "../../kinds/five-lens/candidates.js";
import type { Ledger } from "../../ledger/ledger.js";
import { type Candidate, DISPOSITIONS } from "../../record/evidence.js";
import { LENSES } from "../../record/findings.js";
import { labelOf } from "../../record/record.js";
import { lensesWithoutCommand } from "../../settings/reviewers.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import type { Envelope } from "../../submit/envelope.js";
import { storedDraft } from "../../submit/stored-draft.js";
import { type Submission, withSubmission } from "../../submit/submission.js";
import { submit } from "../../submit/submit.js";
import { notedInHandoff } from "../../submit/target-draft.js";
import { allInputs, invalidInput } from "../../support/errors.js";
import { answersFor, readRun } from "../../target/open-run.js";
import { sortPending, writtenReport } from "../../target/pending-records.js";
import { readCandidateFiles } from "../candidate-files.js";
import { checkSkills, lateCandidates } from "../complete-result.js";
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
  /** Ask every reviewer again, rather than keep the answers of an earlier attempt. */
  fresh?: boolean;
  onProgress?(progress: Progress): void;
}

/** With no verifier configured, the caller decides, and hands the result to `write`. */
export interface Undecided extends Frozen {
  candidates: Candidate[];
}

/** Runs the configured reviewers on one snapshot, and retains what the verifier accepts. Safe to repeat. */
export function runReview(options: RunOptions): Promise<Envelope | Undecided> {
  return withSubmission(options, (submission) => runIn(submission, options));
}

async function configuredReviewers({ settings: { reviewers } }: Ledger): Promise<Reviewer[]> {
  const missing = lensesWithoutCommand(reviewers);
  if (missing.length > 0)
    throw invalidInput(
      missing.map((lens) => ({
        path: `reviewers.${lens}`,
        message: "has no command, nor has reviewers.lenses",
      })),
      `Set the commands in ${SETTINGS_FILE}; \`review-report run --help\` has an example.`,
    );
  const lenses = LENSES.map((role): Reviewer => ({ role, argv: reviewers[role] ?? reviewers.lenses ?? [] }));
  return reviewers.advisory ? [...lenses, { role: "advisory", argv: reviewers.advisory }] : lenses;
}

async function runIn(submission: Submission, options: RunOptions): Promise<Envelope | Undecided> {
  const { ledger } = submission;
  const { repo, settings } = ledger;
  // Reviewers are slow and may cost money, so everything that can be refused is refused first.
  const [reviewers, given, destination, , before] = await allInputs([
    configuredReviewers(ledger),
    readCandidateFiles(repo, options.candidates),
    submission.destination,
    checkFlags(options),
    loadReviewTarget(submission, options),
  ]);
  const written = writtenReport(before, await sortPending(before));
  if (written) {
    const draft = storedDraft(ledger, before.lineage, written.stored, destination);
    const submitted = await submit(submission, {
      ...draft,
      ...notedInHandoff(before, labelOf(written.record)),
      destination,
    });
    return concludeReport(before, submitted, lateCandidates(written.record, given));
  }

  const { frozen, view } = await freezeIn(ledger, { ...options, exclude: options.candidates });
  const skills = await checkSkills(view.capture);
  const kept = answersFor(view, (readRun(repo, view.runKey) ?? view.capture).snapshot);
  if (options.fresh) kept.dropAll();
  else kept.dropEarlier();
  const makeRequest = await requestMaker(frozen, view, skills);
  const panel = new Panel(view, kept, makeRequest, options.onProgress ?? (() => {}));
  const heard = await panel.hear(reviewers);
  const candidates = uniqueCandidates([...gatherCandidates(heard), ...given]);
  kept.save("candidates", candidates);

  const { verifier } = settings.reviewers;
  const lens_notes = Object.fromEntries(heard.flatMap(({ role, notes }) => (notes ? [[role, notes]] : [])));
  if (verifier) {
    const verified = await panel.verify(verifier, candidates);
    // Arguments can hold secrets, so only the programs are named.
    const programs = new Set(
      [...heard.map(({ argv }) => argv), verifier].map(([program = ""]) => basename(program)),
    );
    const reviewer = `review-report run (${[...programs].join(", ")})`;
    return writeReport(submission, {
      ...options,
      candidates: [],
      result: { ...verified, reviewer, lens_notes },
    });
  }
  return {
    ...frozen,
    candidates,
    result_skeleton: {
      ...frozen.result_skeleton,
      lens_notes,
      findings: candidates.flatMap(({ proposed }) => proposed ?? []),
      dispositions: candidates
        .filter(({ proposed }) => !proposed)
        .map(({ id }) => ({ candidate: id, outcome: DISPOSITIONS.join(" | "), finding: "", reason: "" })),
    },
  };
}
