import { isOpenBlocker } from "../gate/rules/judged-finding.js";
import type { Ledger } from "../ledger/ledger.js";
import type { DestinationOptions } from "../ledger/write/destination.js";
import { seeHelp } from "../util/commands/hints.js";
import { invalidValue, refusal, requireNoProblems } from "../util/errors.js";
import { shorten } from "../util/text.js";
import { askedWith, type TargetOptions } from "./target/asked.js";
import { newGoalName } from "./target/goal-name.js";
import type { Purpose } from "./target/in-progress.js";
import { askOrFind, goalInProgress } from "./target/in-progress.js";
import type { JudgedGoal } from "./target/judged.js";
import { hasPassed, judgeGoal } from "./target/judged.js";
import { commandFor } from "./target/next-command.js";
import { openDeliveries } from "./target/open-run.js";
import { requireSoundLineage } from "./target/refusals.js";
import type { TargetSearch } from "./target/take.js";
import { loadTarget, type TargetView } from "./target/view.js";
import { supersedesProblems } from "./write/guards.js";

export interface ReviewStart extends TargetOptions {
  /** Blocked or exhausted goals whose files this goal takes over. */
  supersedes?: readonly string[];
  /** Start a new goal that takes over this one, which must have no open blocker. */
  followUp?: boolean;
}

/** The target of a new review, and the goals that it takes over. */
export interface AskedReview {
  view: TargetView;
  supersedes: readonly string[] | undefined;
  /** The preset that is to do the review. */
  preset?: string;
  /** Its content has passed another reviewer already. */
  isSecondOpinion?: boolean;
}

export interface Asking {
  purpose: Exclude<Purpose, "go_on">;
  search?: Partial<TargetSearch>;
  /** Whether content that has passed is to get a further review, as a follow-up. */
  wantsSecondOpinion?(view: TargetView, judged: JudgedGoal): Promise<boolean>;
}

/** The goal that `--follow-up` would follow, and the name that the follow-up was given, if any. */
async function goalToFollow(
  ledger: Ledger,
  options: ReviewStart,
  search: Asking["search"],
): Promise<{ view: TargetView; name?: string }> {
  const view = await loadTarget(ledger, await askOrFind(ledger, options), search);
  if (view.goal === null)
    throw invalidValue("--follow-up", "is for the review of a change, and not of --file", seeHelp("freeze"));
  if (view.lineage.records.length > 0 || view.run?.supersedes.length) return { view };
  const earlier = await goalInProgress(ledger, options);
  if (earlier !== undefined && earlier !== view.goal)
    return {
      view: await loadTarget(ledger, askedWith(view.asked, { goal: earlier }), search),
      name: view.goal,
    };
  const hint = `Begin with \`${commandFor(view, "freeze")}\`.`;
  throw refusal(
    "wrong_state",
    `The change "${view.goal}" has no review yet, so there is nothing to follow up.`,
    hint,
  );
}

/** A follow-up is a new goal with the flags of the one before it. */
async function followUp(
  { ledger, asked, subject, capture, handoffFile }: TargetView,
  {
    name,
    search,
    supersedes = [],
  }: { name?: string; search: Asking["search"]; supersedes?: readonly string[] },
): Promise<AskedReview> {
  const begun = [...openDeliveries(ledger.repo)].find(([, run]) => run.supersedes.includes(subject))?.[0];
  const next = askedWith(asked, { goal: name ?? begun ?? newGoalName(subject) });
  const inherited = { ...capture.request, bounds: null };
  return {
    view: await loadTarget(ledger, { ...next, inherited, handoffFile }, search),
    supersedes: [...new Set([subject, ...supersedes])],
  };
}

/** On the default branch, committed work that has passed is the base of what comes next. */
async function isBehindBase(view: TargetView): Promise<boolean> {
  const { base, goals } = await view.work();
  return view.asked.given.base === undefined && base !== goals;
}

/**
 * A branch with no goal gets one. The limit of three is for a fix loop, so unless the goal is named, work that comes
 * after a pass begins a follow-up.
 */
export async function askReview(
  ledger: Ledger,
  options: ReviewStart & DestinationOptions,
  { purpose, search: given, wantsSecondOpinion }: Asking,
): Promise<AskedReview> {
  const search = { ...given, side: "own" } as const;
  requireNoProblems(supersedesProblems(options), seeHelp("freeze"));
  const supersedes = options.supersedes?.length ? options.supersedes : undefined;
  if (options.followUp) {
    const { view, name } = await goalToFollow(ledger, options, search);
    // The follow-up is open already, and this is a repeat.
    if (view.lineage.records.length === 0) return { view, supersedes };
    await requireNoBlocker(view);
    return followUp(view, { name, search, supersedes });
  }

  const view = await loadTarget(ledger, await askOrFind(ledger, options, purpose), search);
  const { asked, lineage, freshReport, run, pending, delivery } = view;
  if (view.passedOver.length > 0 && lineage.records.length === 0) {
    // Where they are this branch's own, the review that is wider takes them over, with their blockers.
    const { goals } = await view.past();
    return {
      view,
      supersedes: [...(supersedes ?? []), ...view.passedOver.filter((goal) => goals.has(goal))],
    };
  }
  const isAtRest = delivery && lineage.records.length > 0 && pending.length === 0;
  if (!isAtRest || !(freshReport ? wantsSecondOpinion : asked.isFound)) return { view, supersedes };
  // Whoever has frozen this very content, or answers that, means this goal.
  if (run && (purpose === "answer" || (await view.isFresh(run.snapshot)))) return { view, supersedes };
  requireSoundLineage(lineage);
  const judged = await judgeGoal(view);
  if (!hasPassed(judged)) return { view, supersedes };
  if (freshReport) {
    if (!(await wantsSecondOpinion?.(view, judged))) return { view, supersedes };
    return { ...(await followUp(view, { search, supersedes })), isSecondOpinion: true };
  }
  if (!(await isBehindBase(view))) return followUp(view, { search, supersedes });
  const next = askedWith(asked, { goal: newGoalName(view.subject) });
  return { view: await loadTarget(ledger, next, search), supersedes };
}

async function requireNoBlocker(view: TargetView): Promise<void> {
  const blockers = (await judgeGoal(view)).findings.filter(isOpenBlocker);
  if (blockers.length === 0) return;
  const problems = blockers.map(({ id, impact }) => ({ path: id, message: shorten(impact, 200) }));
  const message = `The change "${view.subject}" has an open blocker, and a follow-up is only for further work.`;
  throw refusal("wrong_state", message, `Go on as \`${commandFor(view, "status")}\` says.`, problems);
}
