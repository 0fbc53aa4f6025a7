import type { NextBy, NextStep } from "../judge/next.js";
import { isRestorable, type Obstacle } from "../judge/obstacles.js";
import { pathFromHere } from "../ledger/ledger.js";
import { STEERING } from "../record/findings.js";
import { lensesWithoutCommand, parsePreset } from "../settings/reviewers.js";
import type { Settings } from "../settings/settings.js";
import { MOST_FILES_NAMED } from "../support/limits.js";
import { commandLine, shellFlag, shellFlags, shellWord, shortHash, words } from "../support/text.js";
import { askedWith, type TargetOptions } from "../target/asked.js";
import type { BranchGate } from "../target/judged.js";
import { commandFor, decideCommand, newGoalCommand, overrideCommand } from "../target/refusals.js";
import { writeCommand } from "../target/result-file.js";
import type { TargetView } from "../target/view.js";

/** The next step, as every command prints it. */
export interface Next {
  /** The command to run next. Words in capitals are for a value that only its runner knows. */
  next: string;
  /** Who runs it: a person when only a decision leads on. */
  next_by: NextBy;
  /** Other commands that lead on as well. */
  alternatives: string[];
}

/** `run` both starts a review and takes up an unfinished one. A goal that an agent has reviewed stays with that agent. */
export function reviewWord({ reviewers }: Settings, view?: TargetView): string {
  const isConfigured = lensesWithoutCommand(reviewers).length === 0;
  const last = view?.lineage.reports.at(-1)?.record;
  const used = view?.run ? view.run.preset : !isConfigured && last?.annex?.run_with;
  if (typeof used === "string" && parsePreset(used)) return `run ${shellFlag("--with", used)}`;
  return isConfigured ? "run" : "freeze";
}

export const FETCH_COMMAND = "review-report sync --no-push";

/** `mergeBase` is where the change starts. */
export function mendCommand({ code, path, sha256, goal }: Obstacle, mergeBase: string): string {
  if (code === "record_lost") return `review-report resume ${shellFlag("--goal", goal ?? "")}`;
  if (code === "record_deleted") return "review-report resume";
  const file = shellWord(`:/${path}`);
  if (code === "record_damaged")
    return `git restore --source=${shortHash(mergeBase)} --staged --worktree -- ${file} && git commit --message='Undo a change to a record' -- ${file}`;
  return overrideCommand(sha256 ?? "", code === "same_run_conflict" ? "--stands" : "--withdraw");
}

function commitCommand({ capture: { request }, delivery, subject }: TargetView): string {
  const secrets = delivery?.untaken.flatMap(({ path, cause }) => (cause === "secrets" ? [path] : [])) ?? [];
  const carriers = [...request.excluded, request.handoff ?? [], secrets]
    .flat()
    .map((path) => `:(top,exclude,literal)${path}`);
  return `${commandLine(["git", "add", "--all", "--", ":/", ...carriers])} && ${commandLine(["git", "commit", `--message=${subject}`])}`;
}

function narrowedTo({ asked }: TargetView, files: readonly string[]): Pick<TargetView, "asked"> {
  const scope = files.slice(0, MOST_FILES_NAMED).map((path) => `:(top,literal)${path}`);
  return { asked: askedWith(asked, { scope }) };
}

interface Situation {
  /** The flags that make the target take in every file that fails. */
  wider: TargetOptions;
  gated: BranchGate;
  changed: readonly string[];
  /** The commands that can close the delivery out. */
  closing: readonly string[][];
}

export function commandOf(
  view: TargetView,
  step: NextStep,
  { wider, gated, changed, closing }: Situation,
): string {
  const whole = { asked: askedWith(view.asked, wider) };
  const review = reviewWord(view.ledger.settings, view);
  switch (step.do) {
    case "merge":
      return view.mergeGateCommand;
    case "commit":
      return commitCommand(view);
    case "resume":
      return commandFor(view, "resume");
    case "fetch":
      return FETCH_COMMAND;
    case "mend":
      return isRestorable(step.obstacle) &&
        (step.obstacle.goal === view.goal || step.obstacle.code === "record_deleted")
        ? commandFor(view, "resume")
        : mendCommand(step.obstacle, gated.from);
    case "write":
      return review === "freeze" ? writeCommand(view) : commandFor(view, review);
    case "fix_start":
    case "fix_done":
      return commandFor(view, words(step.do));
    case "review":
    case "follow_up":
      return commandFor(
        step.only ? narrowedTo(view, step.only) : whole,
        review,
        shellFlags({ "follow-up": step.do === "follow_up", supersedes: step.supersedes }).join(" "),
      );
    case "new_goal":
      return newGoalCommand(view, review);
    case "validate": {
      const command = step.command ?? closing[0] ?? ["COMMAND"];
      const path = changed[0] && changed.length === 1 ? pathFromHere(view.ledger.repo, changed[0]) : "PATH";
      const fixed = shellFlags({ fixed: step.fixedElsewhere.map((id) => `${id}=${path}`) });
      return commandFor(whole, "validate", [...fixed, "--", commandLine(command)].join(" "));
    }
    case "approve":
      return commandFor(whole, "approve", "--owner NAME --rationale WHY");
    case "decide": {
      const verb = step.finding.return_route === STEERING ? "accept" : undefined;
      return decideCommand(step.finding, view.goal, verb) + view.asked.destinationFlags;
    }
    case "sign":
      return `git rebase --force-rebase --gpg-sign ${shellWord(view.delivery?.base.name ?? "")}`;
    case "hand_over":
      return `review-report status ${shellFlag("--goal", step.goal)}`;
  }
}
