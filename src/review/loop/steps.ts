// Carries out the planner's steps, each with the mechanism that its command uses.

import type { NextAction } from "../../gate/next/actions.js";
import { isPassing } from "../../gate/rules/file-status.js";
import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { syncLedger } from "../../ledger/sync/sync.js";
import { count, someOf } from "../../util/text.js";
import { resumeReview } from "../resume/resume.js";
import { reviewInTurn } from "../run/run.js";
import { withSubmission } from "../submit/submission.js";
import { askedWith } from "../target/asked.js";
import { asNewGoal, narrowedTo } from "../target/next-command.js";
import { readValidations, saveValidation } from "../target/open-run.js";
import { closeOut } from "./close-out.js";
import type { Crew } from "./crew.js";
import { chooseCrew } from "./crew.js";
import { hasFixInHand, mend, setAsideIfOutdated } from "./mend.js";
import { LoopNotes, runsOn, startOver } from "./notes.js";
import { type FixOptions, loopCommand, loopFlags } from "./options.js";
import { Stopped } from "./outcome.js";
import { meterOf } from "./spending.js";
import type { Standing } from "./standing.js";
import { asValidation } from "./tests.js";

export class Steps {
  /** Undefined until a goal has a record, or the planner has named one. */
  goal: string | undefined;
  readonly warnings = new Set<string>();
  /** It has reviewed, fixed or validated since it was started. */
  hasWorked = false;
  private crew: Promise<Crew> | undefined;

  constructor(
    private readonly options: FixOptions,
    private readonly branch: string,
  ) {}

  /** Throws `Stopped` when the step is none that the loop takes. */
  async take(standing: Standing): Promise<void> {
    const { view, action, status } = standing;
    const { options } = this;
    // With no record yet, `run` knows best whether there is anything to review.
    if (
      view.lineage.records.length === 0 &&
      view.pending.length === 0 &&
      !["fix", "hand_over"].includes(action.do)
    )
      return this.review(standing, this.goal === undefined ? options : { goal: this.goal });
    this.goal = view.subject;
    const mayRetry =
      options.fresh && !this.hasWorked && view.freshReport && standing.fix && action.do === "decide";
    const isDue = ["review", "write", "validate"].includes(action.do);
    if (action.do === "fix" || mayRetry || (isDue && hasFixInHand(standing))) return this.fix(standing);
    if (status.next_by === "person") throw new Stopped("needs_person", "The next step is a person's.");
    return this.takeOwn(standing, action);
  }

  private async takeOwn(standing: Standing, action: NextAction): Promise<void> {
    const { view, wider, blockers } = standing;
    switch (action.do) {
      case "hand_over":
        this.requireFirstStep(standing);
        this.goal = action.goal;
        return;
      case "resume":
        return this.noteWarnings(await resumeReview(view.asked.options));
      case "repair": {
        const goal = action.obstacle.code === "record_lost" ? action.obstacle.goal : undefined;
        return this.noteWarnings(
          await resumeReview(askedWith(view.asked, { goal: goal ?? view.subject }).options),
        );
      }
      case "fetch":
        return this.noteWarnings(await syncLedger({ cwd: this.options.cwd, push: false }));
      case "write":
        return this.review(standing, { goal: view.subject });
      case "new_goal":
        this.requireFirstStep(standing);
        return this.review(standing, { ...asNewGoal(view).asked.options, followUp: false });
      case "review":
      case "follow_up": {
        const followUp =
          action.do === "follow_up" || (this.options.followUp && blockers.length === 0 && !this.hasWorked);
        if (followUp) this.requireFirstStep(standing);
        const { options: target } = action.only
          ? narrowedTo(view, action.only).asked
          : askedWith(view.asked, wider);
        return this.review(standing, { ...target, followUp, supersedes: action.supersedes });
      }
      case "validate":
        return this.noteWarnings(await closeOut(standing, action, await this.begin(standing)));
      default:
        throw new Stopped("needs_person", "What was reviewed is not committed yet.");
    }
  }

  /** A new goal has three reviews of its own, so a loop that went on to one would have no limit. */
  private requireFirstStep({ gateResult, status }: Standing): void {
    if (!this.hasWorked) return;
    const files = gateResult?.answer.files.filter((file) => !isPassing(file.status, false)) ?? [];
    const reason = `The blockers are fixed, but a further review must still cover ${someOf(files.map(({ path }) => path))}.`;
    throw new Stopped("needs_review", reason, {
      next: loopCommand(this.options),
      alternatives: [status.next],
    });
  }

  private noteWarnings({ warnings }: { warnings: readonly string[] }): void {
    for (const warning of warnings) this.warnings.add(warning);
  }

  private async begin({ view, gateResult }: Standing): Promise<Crew> {
    if (gateResult?.isUncommitted)
      throw new Stopped(
        "needs_person",
        "The last review was of uncommitted work, and a fix is a commit. Commit your work, and go on.",
        { next: loopCommand(this.options), next_by: "person" },
      );
    this.crew ??= chooseCrew(view, this.options);
    const crew = await this.crew;
    this.hasWorked = true;
    return crew;
  }

  private async review(standing: Standing, target: FixOptions): Promise<void> {
    const { view, notes } = standing;
    const { options, hasWorked } = this;
    await this.begin(standing);
    const { snapshot } = view.capture;
    const saved = readValidations(view.ledger.repo, view.runKey, snapshot).map(({ command }) => command);
    for (const run of runsOn(standing.fix, view).filter(({ command }) => !saved.includes(command)))
      saveValidation(view.ledger.repo, view.runKey, snapshot, asValidation(run, snapshot.snapshot_hash));

    const asked: FixOptions = {
      ...options,
      followUp: false,
      ...target,
      fresh: options.fresh && !hasWorked,
      // These are about the code as it first was.
      candidates: notes.fixes.length === 0 ? options.candidates : undefined,
      confirmUncommitted: undefined,
    };
    const loop = {
      flags: loopFlags(options),
      meterFor: (reviewed: Standing["view"]) => {
        this.goal = reviewed.subject;
        options.onStep?.(`Review ${reviewed.lineage.count + 1}:`);
        return meterOf(new LoopNotes(reviewed), options);
      },
    };
    const run = await withSubmission(asked, (submission) => reviewInTurn(submission, asked, loop));
    this.noteWarnings(run);
    if (!("goal" in run && "findings" in run))
      throw new Stopped("passed", "summary" in run ? run.summary : "");
    this.goal = run.goal ?? undefined;
    const blockers = run.findings.filter(isOpenBlocker).length;
    options.onStep?.(
      `Review ${run.review_ordinal}: ${blockers > 0 ? count(blockers, "blocker") : "no open blocker"}.`,
    );
  }

  private async fix(standing: Standing): Promise<void> {
    const { view, notes } = standing;
    const { options, hasWorked, branch } = this;
    const fix = standing.fix ?? notes.beginFix(view);
    if (options.fresh && !hasWorked) startOver(fix);
    const mending = { ...standing, options, fix, branch, head: view.capture.head ?? "" };
    const setAside = await setAsideIfOutdated(mending);
    if (!setAside) return mend({ ...mending, crew: await this.begin(standing) });
    // While the user is at work on the same files, a review would be of what they have half done.
    if (hasWorked)
      throw new Stopped("overtaken", setAside, { next: loopCommand(options), next_by: "person" });
    this.warnings.add(setAside);
  }
}
