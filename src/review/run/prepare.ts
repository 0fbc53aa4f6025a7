// Everything that comes before the first call. Reviewers are slow and may cost money, so all that can be refused is.

import { gatePasses } from "../../gate/rules/gate-answer.js";
import { destinationFlags } from "../../ledger/write/destination.js";
import type { KeptRecord } from "../../ledger/write/pending.js";
import { recordIn } from "../../ledger/write/pending.js";
import type { ReviewerCommand } from "../../settings/reviewers.js";
import { seeHelp } from "../../util/commands/hints.js";
import type { Flags } from "../../util/commands/spell.js";
import { spell } from "../../util/commands/spell.js";
import { masked } from "../../util/credentials.js";
import { allInputs, inBackground, invalidValue } from "../../util/errors.js";
import { agreedReviewers } from "../agents/agreed-reviewers.js";
import type { Raised } from "../candidates/candidates.js";
import { readCandidateFiles } from "../candidates/files.js";
import type { PlannedFreeze } from "../freeze.js";
import { planFreeze } from "../freeze.js";
import type { ResultInput } from "../input/read.js";
import type { Submission } from "../submit/submission.js";
import { targetFlagsOf } from "../target/asked.js";
import { goalsInProgress } from "../target/in-progress.js";
import type { JudgedGoal } from "../target/judged.js";
import { gateOn, lastReviewOf } from "../target/judged.js";
import { sortPending, writtenReport } from "../target/pending-records.js";
import { requireReviewable } from "../target/refusals.js";
import type { TargetView } from "../target/view.js";
import { lateCandidates } from "../write/complete-result.js";
import { checkFlags } from "../write/guards.js";
import { asksForSecondOpinion } from "../write/second-opinion.js";
import type { WriteOptions } from "../write/write.js";
import { askWithout } from "../write/write-report.js";
import type { AboutOptions } from "./intent.js";
import { chooseAbout, readAbout } from "./intent.js";
import type { KeptAnswers, RunAccount } from "./kept-answers.js";
import { answersAbout } from "./kept-answers.js";
import { gatherMaterial } from "./material.js";
import type { PlanOptions } from "./plan.js";
import { CallPlan } from "./plan.js";
import type { Progress } from "./pool.js";
import type { Briefing } from "./request.js";
import { baseThatNamesReviewers, chooseReviewers, everyRole, vetReviewers } from "./reviewers.js";
import { requirePlainGit, requirePlainPresets } from "./sandboxed.js";
import type { RunPlan } from "./size.js";
import { onlyUncommitted, uncommittedOffer } from "./uncommitted.js";

export interface RunOptions
  extends Omit<WriteOptions, Exclude<keyof ResultInput, "cwd"> | "retain" | "ordinal" | "gate" | "requester">,
    AboutOptions,
    PlanOptions {
  /** A preset, such as `claude` or `codex:MODEL`, for the lenses, the hunt for bugs and the verifier. It outranks the settings. */
  with?: string;
  /** Start a new goal that takes over this one, which must have no open blocker. */
  followUp?: boolean;
  /** Start commands that only the branch's commits name, or whose script they edit. The gate shows that. */
  trustBranch?: boolean;
  /** Ask every reviewer again, rather than keep the answers of an earlier attempt. */
  fresh?: boolean;
  /** How many calls run at once. */
  jobs?: number;
  /** Go on, however large the requests are. */
  yes?: boolean;
  /** Asked when they are larger than `reviewers.confirm_above_bytes`. Without it, such a run is refused. */
  confirm?(plan: RunPlan): Promise<boolean>;
  /** Asked when only uncommitted work differs. A yes has that reviewed, as with `worktree`. */
  confirmUncommitted?(files: string[]): Promise<boolean>;
  onProgress?(progress: Progress): void;
  /** The caller is an agent in a sandbox, so start only presets, with no sign-in of the project's, and push nothing. */
  isForSandboxed?: boolean;
}

/** The flags that no open run remembers, so that a hint must give them again. */
export function repeatedFlags({ reviewer, quick, whole, jobs, yes, trustBranch }: RunOptions): Flags {
  return { reviewer, quick, whole, jobs: jobs?.toString(), yes, "trust-branch": trustBranch };
}

/** The command line that these options stand for. */
export function typedCommand(options: RunOptions, more: Flags = {}): string {
  const { candidates, supersedes, followUp, fresh, about, aboutFile } = options;
  const own = { about, "about-file": aboutFile, candidates, supersedes, "follow-up": followUp, fresh };
  const flags = [targetFlagsOf(options), own, repeatedFlags(options), more, destinationFlags(options)];
  return spell("run", { with: options.with }, ...flags);
}

/** This content has its report already, retained or pending. */
export interface Written {
  written: KeptRecord;
  view: TargetView;
  /** The command that reviews what is uncommitted, when that is the step to take. */
  next: string | undefined;
  warnings: string[];
}

/** The gate lets this change through as a revert. */
export interface Reverting {
  view: TargetView;
  passes: boolean;
}

export interface Prepared {
  options: RunOptions;
  /** The flags that the command was given besides `options`, for hints. */
  flags: Flags;
  freeze: PlannedFreeze;
  briefing: Briefing;
  plan: CallPlan;
  verifier: ReviewerCommand | undefined;
  kept: KeptAnswers;
  /** What `--candidates` gave. */
  given: Raised;
  account: RunAccount;
}

async function checkJobs({ jobs }: RunOptions): Promise<void> {
  if (jobs !== undefined && !(Number.isInteger(jobs) && jobs >= 1))
    throw invalidValue("--jobs", "must be a whole number from 1", seeHelp("run"));
}

/** A warning of the flags that ask for new answers, when the content has its verdict. */
function unheeded({ whole, fresh, about, aboutFile }: RunOptions): string[] {
  const given = { "--whole": whole, "--fresh": fresh, "--about": about ?? aboutFile };
  const flags = Object.entries(given).flatMap(([flag, value]) => (value ? flag : []));
  const warning = `${flags.join(" and ")} had no effect: this content has its report, and the same content is not reviewed twice.`;
  return flags.length > 0 ? [warning] : [];
}

/** Whether the gate passes a change that has had no review, as a revert. */
async function isExactRevert(view: TargetView): Promise<boolean> {
  const { delivery, lineage } = view;
  if (!delivery || delivery.request.head || lineage.records.length > 0) return false;
  const { answer } = await gateOn(view, delivery);
  return gatePasses(answer) && answer.files.some(({ status }) => status === "reverted");
}

/** It writes nothing, and starts nothing. With `keepsReviewers` they are the ledger's, whatever the base names. */
export async function prepareRun(
  submission: Submission,
  options: RunOptions & { keepsReviewers?: true },
  flags: Flags = {},
): Promise<Prepared | Written | Reverting> {
  const { ledger } = submission;
  const { repo } = ledger;
  const repeat = (changed: RunOptions): string => typedCommand({ ...options, ...changed }, flags);
  if (options.isForSandboxed) await requirePlainGit(ledger, repeat({}));
  const carriers = [options.candidates ?? [], options.aboutFile ?? []].flat();
  const wantsSecondOpinion = async (view: TargetView, judged: JudgedGoal): Promise<boolean> =>
    asksForSecondOpinion(view, judged, options) &&
    (view.asked.isFound === true || (await goalsInProgress(ledger)).includes(view.subject));
  const asking = inBackground(
    askWithout(submission, carriers, options, { purpose: "begin", wantsSecondOpinion }),
  );
  const offer = await asking.then(
    ({ view }) => uncommittedOffer(view, repeat({ worktree: true })),
    () => null,
  );
  if (offer?.isAllThatDiffers && (await options.confirmUncommitted?.(offer.files)))
    return prepareRun(submission, { ...options, worktree: true }, flags);
  const loading = inBackground(
    asking.then(({ view }) => {
      if (offer && view.capture.snapshot.manifest.length === 0) throw onlyUncommitted(offer);
      requireReviewable(view);
      return view;
    }),
  );
  const agreeing = loading.then(
    async (view) =>
      agreedReviewers(
        ledger,
        options.keepsReviewers ? undefined : await baseThatNamesReviewers(view),
        view.delivery?.changes.map(({ path }) => path),
      ),
    () => agreedReviewers(ledger, undefined),
  );
  const [config, given, view, agreed, typed] = await allInputs([
    agreeing.then((found) => chooseReviewers(found.ledger, options, repeat)),
    readCandidateFiles(repo, options.candidates),
    loading,
    agreeing,
    readAbout(repo, options),
    submission.destination,
    checkFlags(options),
    checkJobs(options),
  ]);
  const written = writtenReport(view, await sortPending(view));
  if (written) {
    const late = lateCandidates(recordIn(written), given.candidates);
    const next = offer?.isAllThatDiffers ? offer.command : undefined;
    return {
      written,
      view,
      next,
      warnings: [...late, ...unheeded(options), ...(offer ? [offer.words] : [])],
    };
  }
  const review = await asking;
  const passes = !options.fresh && !options.whole && (await isExactRevert(view));
  if (passes) return { view, passes };

  const { preset, verifier } = config;
  const trusting = options.trustBranch ? null : repeat({ trustBranch: true });
  const { reviewers, unagreed, warnings } = await vetReviewers(config, agreed, trusting);
  if (options.isForSandboxed) {
    await requirePlainGit(
      ledger,
      repeat({}),
      view.delivery?.changes.map(({ path }) => path),
    );
    await requirePlainPresets(ledger, everyRole(reviewers, verifier), repeat({}));
  }
  const freeze = await planFreeze({ ...review, preset });
  const material = await gatherMaterial(view, freeze.judged);
  const kept = answersAbout(view);
  const previous = lastReviewOf(freeze.judged)?.record;
  const about = chooseAbout(typed, kept, view, previous);
  const briefing = {
    ledger: agreed.ledger,
    frozen: masked(freeze.frozen, material.mask),
    view,
    material,
    about: masked(about.told, material.mask),
  };
  const plan = new CallPlan(briefing, reviewers, {
    ...options,
    whole: options.whole || review.isSecondOpinion,
  });
  const account = {
    run_with: preset,
    unagreed_roles: unagreed,
    about: about.isRecorded ? (briefing.about ?? undefined) : undefined,
    read_since: plan.readSince,
    not_called: plan.notCalled,
    not_shown: plan.notShown,
    warnings: [...warnings, ...about.warnings],
  };
  return { options, flags, freeze, briefing, plan, verifier, kept, given, account };
}
