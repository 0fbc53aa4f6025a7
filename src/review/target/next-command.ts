// The command that takes each step of a plan, for one target.

import type { DecisionVerb, GateAction, NextAction, NextBy } from "../../gate/next/actions.js";
import { type BeforeNext, beforeNextIn, whoTakes } from "../../gate/next/actions.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { isRestorable, type LedgerProblem } from "../../gate/rules/ledger-problems.js";
import type { Ledger } from "../../ledger/ledger.js";
import { pathFromHere } from "../../ledger/ledger.js";
import { publishCommand } from "../../ledger/write/leaving.js";
import { STEERING } from "../../records/findings.js";
import { sha256 } from "../../records/identity.js";
import type { LedgerRecord } from "../../records/record.js";
import type { Snapshot } from "../../records/snapshot.js";
import { contentHash } from "../../records/snapshot.js";
import { lensesWithoutCommand, parsePreset } from "../../settings/reviewers.js";
import { commitAllCommand, signAgainCommand, undoCommand } from "../../util/commands/git-commands.js";
import {
  APPROVAL_FLAGS,
  DECISION_FLAGS,
  deciderFlags,
  FINDING_FLAGS,
  KEY,
} from "../../util/commands/hints.js";
import type { Argument, CommandName, Flags, Invocation } from "../../util/commands/spell.js";
import { spell } from "../../util/commands/spell.js";
import { MOST_FILES_NAMED } from "../../util/limits.js";
import { shortHash } from "../../util/text.js";
import { rememberedAgent } from "../agents/remembered-agent.js";
import { askedWith, type TargetOptions } from "./asked.js";
import { newGoalName } from "./goal-name.js";
import { resultFileFor } from "./result-file.js";
import type { TargetView } from "./view.js";

/** The next step, as every command prints it. */
export interface Next extends BeforeNext {
  /** The command to run next. Words in capitals are for a value that only its runner knows. */
  next: string;
  /** Who runs it: a person when only a decision leads on. */
  next_by: NextBy;
  /** Other commands that lead on as well. */
  alternatives: string[];
}

export type Step = Omit<Next, "alternatives">;

export function stepOf(action: NextAction | GateAction, command: string): Step {
  return {
    next: command,
    next_by: whoTakes(action),
    ...(action.do === "fix" && { fix_first: true }),
    ...(action.do === "ask_ci" && { pull_request_first: true }),
  };
}

export function nextIn(step: Step): Step {
  return { next: step.next, next_by: step.next_by, ...beforeNextIn(step) };
}

const RETAINING: readonly CommandName[] = ["write", "run", "resume", "validate", "approve"];

/** A command for this target, with `tail` after its flags. One that retains a record keeps `--ref` and `--push`. */
export function commandFor(
  { asked }: Pick<TargetView, "asked">,
  command: CommandName | Invocation,
  ...tail: Argument[]
): string {
  const [name, ...lead]: Invocation = typeof command === "string" ? [command] : command;
  return spell(name, ...lead, asked.flags, RETAINING.includes(name) ? asked.destinationFlags : {}, ...tail);
}

/** `run` both starts a review and takes up an unfinished one. A goal that an agent has reviewed stays with that agent. */
export function reviewCommand(
  ledger: Ledger,
  view?: TargetView,
  last: LedgerRecord | undefined = view?.lineage.reports.at(-1)?.record,
): Invocation {
  const isConfigured = lensesWithoutCommand(ledger.settings.reviewers).length === 0;
  const used = view?.run ? view.run.preset : !isConfigured && last?.annex?.run_with;
  if (typeof used === "string" && parsePreset(used)) return ["run", { with: used }];
  return [isConfigured || (!view?.run && rememberedAgent(ledger.repo)) ? "run" : "freeze"];
}

export function writeCommand(
  view: TargetView,
  { snapshot_hash } = (view.run ?? view.capture).snapshot,
): string {
  return commandFor(view, ["write", resultFileFor(snapshot_hash)]);
}

/** A follow-up that has not been opened has no name yet. */
export function freezeCommand({ asked, run }: TargetView): string {
  const isUnopened = asked.inherited && asked.isFound && !run;
  return commandFor({ asked: isUnopened ? askedWith(asked, { goal: undefined }) : asked }, "freeze");
}

export function overrideCommand(recordSha256: string, form: "stands" | "withdraw", who: Flags = {}): string {
  return spell("override", shortHash(recordSha256), { [form]: true }, { ...DECISION_FLAGS, ...who });
}

/** A new goal in place of a merged one. It is the same each time for the same change. */
export function asNewGoal(view: TargetView): Pick<TargetView, "asked"> {
  const goal = newGoalName(
    view.subject,
    sha256(view.lineage.id + contentHash(view.capture.snapshot)).slice(0, 6),
  );
  return { asked: askedWith(view.asked, { goal, handoff: undefined }) };
}

export function newGoalCommand(view: TargetView, review: Invocation = ["freeze"]): string {
  return commandFor(asNewGoal(view), review);
}

/** Another goal's finding may bar this change in an earlier wording than its newest, so its report is named too. */
export function decideCommand(
  { id, goal, record_sha256 }: JudgedFinding,
  own: string | null | undefined,
  verb: DecisionVerb = "dismiss",
  destination: Flags = {},
): string {
  const record = goal === own ? undefined : shortHash(record_sha256);
  return spell(`findings ${verb}`, id, { goal, record }, { ...FINDING_FLAGS, ...destination });
}

/** `mergeBase` is where the change starts. */
function mendCommand({ code, path, sha256, goal }: LedgerProblem, mergeBase: string, who: Flags): string {
  if (code === "record_lost") return spell("resume", { goal: goal ?? "" });
  if (code === "record_deleted") return spell("resume");
  if (code === "record_damaged") return undoCommand(path, shortHash(mergeBase), "a record");
  if (code === "policy_invalid") return undoCommand(path, shortHash(mergeBase), "the policy");
  return overrideCommand(sha256 ?? "", code === "same_run_conflict" ? "stands" : "withdraw", who);
}

export function commandAtGate(action: GateAction, mergeBase: string, isRuled: boolean): string {
  const who = deciderFlags(isRuled);
  switch (action.do) {
    case "fetch":
    case "ask_ci":
      return spell("sync", { "no-push": true });
    case "repair":
      return mendCommand(action.obstacle, mergeBase, who);
    case "publish":
      return publishCommand(action.records);
    case "approve":
      return spell(
        "approve",
        { goal: action.goal, base: action.isStacked ? shortHash(mergeBase) : undefined },
        action.isPartial ? { scope: ":/", "no-worktree": true } : {},
        { ...APPROVAL_FLAGS, ...who },
      );
    case "decide":
      return decideCommand(action.finding, action.goal, "accept", who);
    case "go_on":
      return action.goal === undefined ? spell("freeze") : spell("status", { goal: action.goal });
  }
}

function commitCommand({ capture: { request }, delivery, subject }: TargetView): string {
  const secrets = delivery?.untaken.flatMap(({ path, cause }) => (cause === "secrets" ? [path] : [])) ?? [];
  return commitAllCommand(subject, [...request.excluded, request.handoff ?? [], secrets].flat());
}

export function narrowedTo({ asked }: TargetView, files: readonly string[]): Pick<TargetView, "asked"> {
  const scope = files.slice(0, MOST_FILES_NAMED).map((path) => `:(top,literal)${path}`);
  return { asked: askedWith(asked, { scope }) };
}

/** What the caller knows besides the target. */
interface Situation {
  /** The flags that make the target take in every file that fails. */
  wider?: TargetOptions;
  /** Where the gate's change starts. */
  from?: string;
  changed?: readonly string[];
  /** The commands that can close the delivery out. Without them, `validate` is left to pick its own. */
  closing?: readonly string[][];
  /** How a review is begun. Default: as this goal's have been. */
  review?: Invocation;
  /** The snapshot that a result is written for. */
  snapshot?: Snapshot;
}

export function commandOf(view: TargetView, action: NextAction, situation: Situation = {}): string {
  const {
    wider = {},
    from = "",
    changed = [],
    closing,
    review = reviewCommand(view.ledger, view),
  } = situation;
  const whole = { asked: askedWith(view.asked, wider) };
  const who = {
    ...deciderFlags(view.isRuled),
    ...view.asked.destinationFlags,
    sign: view.isRuled ? KEY : view.asked.options.sign,
  };
  switch (action.do) {
    case "ask_signer": {
      const signing = { ...view, run: null, asked: askedWith(view.asked, { sign: KEY }) };
      return commandOf(signing, action.action, situation);
    }
    case "merge":
      return view.mergeGateCommand;
    case "commit":
      return commitCommand(view);
    case "resume":
      return commandFor(view, "resume");
    case "look":
      return commandFor(view, "status");
    case "show":
      return spell("show", shortHash(action.record));
    case "fetch":
    case "ask_ci":
      return commandAtGate({ do: "fetch" }, from, view.isRuled);
    case "repair": {
      const isOwn = action.obstacle.goal === view.goal || action.obstacle.code === "record_deleted";
      return isRestorable(action.obstacle) && isOwn
        ? commandFor(view, "resume")
        : commandAtGate(action, from, view.isRuled);
    }
    case "write":
      return review[0] === "freeze" ? writeCommand(view, situation.snapshot) : commandFor(view, review);
    case "fix": {
      // A fix is made in the checkout, so the flags that pick out a named commit's change no longer apply.
      const inCheckout =
        view.asked.options.head === undefined ? {} : { head: undefined, base: undefined, scope: undefined };
      return commandFor(
        { asked: askedWith(view.asked, inCheckout) },
        action.after === "review" ? review : "status",
      );
    }
    case "review":
    case "follow_up": {
      const flags = { "follow-up": action.do === "follow_up", supersedes: action.supersedes };
      return commandFor(action.only ? narrowedTo(view, action.only) : whole, review, flags);
    }
    case "new_goal":
      return newGoalCommand(view, review);
    case "validate": {
      const command = action.command ?? (closing && (closing[0] ?? ["COMMAND"]));
      const path = changed[0] && changed.length === 1 ? pathFromHere(view.ledger.repo, changed[0]) : "PATH";
      const fixed = action.fixedElsewhere.map((id) => `${id}=${path}`);
      return commandFor(whole, "validate", { fixed }, ...(command ? ["--", ...command] : []));
    }
    case "approve":
      return commandFor({ asked: askedWith(whole.asked, { sign: undefined }) }, "approve", {
        ...APPROVAL_FLAGS,
        ...deciderFlags(view.isRuled),
        sign: who.sign,
      });
    case "decide": {
      const verb = action.finding.return_route === STEERING ? "accept" : undefined;
      return decideCommand(action.finding, view.goal, verb, who);
    }
    case "override":
      return spell("override", shortHash(action.finding.record_sha256), { ...DECISION_FLAGS, ...who });
    case "sign":
      return signAgainCommand(view.delivery?.base.name ?? "");
    case "hand_over":
      return spell("status", { goal: action.goal });
  }
}
