import { basename } from "node:path";
import type { ResultInput } from "../../document/read.js";
import { gatherCandidates } from "../../kinds/five-lens/answers.js";
import { uniqueCandidates } from "../../kinds/five-lens/candidates.js";
import { type Ledger, withLedger } from "../../ledger/ledger.js";
import { resolveDestination } from "../../ledger/write/destination.js";
import type { Destination } from "../../ledger/write/pending.js";
import { recover } from "../../ledger/write/recovery.js";
import { type Candidate, DISPOSITIONS } from "../../record/evidence.js";
import { LENSES } from "../../record/findings.js";
import { deliveryLineage } from "../../record/identity.js";
import { lensesWithoutCommand } from "../../settings/reviewers.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { requireContent } from "../../snapshot/capture.js";
import type { Envelope } from "../../submit/envelope.js";
import { learnFromRemote } from "../../submit/retention.js";
import { allInputs, invalidInput } from "../../support/errors.js";
import { askTarget, repositoryPath } from "../../target/asked.js";
import { readRun } from "../../target/open-run.js";
import { sortPending } from "../../target/pending-records.js";
import { requireSoundLineage } from "../../target/refusals.js";
import { loadTarget } from "../../target/view.js";
import { readCandidateFiles } from "../candidate-files.js";
import { checkSkills, lateCandidates } from "../complete-result.js";
import { reuseReport } from "../conclude.js";
import { type Frozen, freezeIn } from "../freeze.js";
import { checkFlags, retainReport, type WriteOptions, writeIn } from "../write.js";
import { KeptWork } from "./kept.js";
import { Panel, type Progress, type Reviewer } from "./panel.js";
import { requestMaker } from "./request.js";

export interface RunOptions
  extends Omit<WriteOptions, Exclude<keyof ResultInput, "cwd"> | "retain" | "ordinal"> {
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
  return withLedger(options, (ledger) => runIn(ledger, options));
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

/** The envelope, when this content has its report already, retained or pending. No reviewer runs for that. */
async function finishedReview(
  ledger: Ledger,
  options: RunOptions,
  destination: Destination,
  given: readonly Candidate[],
): Promise<Envelope | null> {
  const asked = askTarget(ledger.repo, options);
  if (destination.remote && asked.goal !== null)
    await learnFromRemote(ledger, destination.remote, deliveryLineage(asked.goal));
  const excluded = (options.candidates ?? []).flatMap((file) => repositoryPath(ledger.repo, file) ?? []);
  const view = await loadTarget(ledger, asked, { excluded, ref: destination.ref });
  requireContent(view.capture);
  requireSoundLineage(view.lineage);
  const { freshReport } = view;
  if (freshReport)
    return reuseReport(view, freshReport, destination, lateCandidates(freshReport.record, given));
  const saved = (await sortPending(view)).fresh.find(
    ({ encoded }) => encoded.record.kind === "review-report",
  );
  if (!saved) return null;
  return retainReport(view, saved, { ...destination, remote: destination.remote ?? saved.remote }, async () =>
    lateCandidates(saved.encoded.record, given),
  );
}

async function runIn(ledger: Ledger, options: RunOptions): Promise<Envelope | Undecided> {
  const { repo, settings } = ledger;
  await recover(repo);
  // Reviewers are slow and may cost money, so everything that can be refused is refused first.
  const [reviewers, given, destination] = await allInputs([
    configuredReviewers(ledger),
    readCandidateFiles(repo, options.candidates),
    resolveDestination(ledger, options),
    checkFlags(options),
    (async () => askTarget(repo, options))(),
  ]);
  const finished = await finishedReview(ledger, options, destination, given);
  if (finished) return finished;

  const { frozen, view } = await freezeIn(ledger, { ...options, exclude: options.candidates });
  const skills = await checkSkills(view.capture);
  const kept = new KeptWork(view, (readRun(repo, view.runKey) ?? view.capture).snapshot);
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
    return writeIn(ledger, { ...options, candidates: [], result: { ...verified, reviewer, lens_notes } });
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
