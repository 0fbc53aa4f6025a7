import { isOpenBlocker } from "../gate/rules/judged-finding.js";
import type { Ledger } from "../ledger/ledger.js";
import type { DestinationOptions } from "../ledger/write/destination.js";
import { seeHelp } from "../util/commands/hints.js";
import { invalidValue, refusal, requireNoProblems } from "../util/errors.js";
import { shorten } from "../util/text.js";
import { type AskedTarget, askedWith, type TargetOptions } from "./target/asked.js";
import { askOrFind, goalInProgress, newGoalName } from "./target/in-progress.js";
import { judgeGoal } from "./target/judged.js";
import { commandFor } from "./target/next-command.js";
import { openDeliveries } from "./target/open-run.js";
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
  asked: AskedTarget;
  supersedes: readonly string[] | undefined;
  /** The preset that is to do the review. */
  preset?: string;
}

/** The goal that a follow-up would follow, and the name that it was given, if any. */
async function goalToFollow(
  ledger: Ledger,
  options: ReviewStart,
): Promise<{ view: TargetView; name?: string }> {
  const view = await loadTarget(ledger, await askOrFind(ledger, options));
  if (view.goal === null) throw invalidValue("--follow-up", "belongs to a delivery", seeHelp("freeze"));
  if (view.lineage.records.length > 0 || view.run?.supersedes.length) return { view };
  const earlier = await goalInProgress(ledger, options);
  if (earlier !== undefined && earlier !== view.goal)
    return { view: await loadTarget(ledger, askedWith(view.asked, { goal: earlier })), name: view.goal };
  const hint = `Begin with \`${commandFor(view, "freeze")}\`.`;
  throw refusal(
    "wrong_state",
    `The goal "${view.goal}" has no record yet, so there is nothing to follow up.`,
    hint,
  );
}

/** A branch with no goal gets one. A follow-up is a new goal with the flags of the one before it. */
export async function askReview(
  ledger: Ledger,
  options: ReviewStart & DestinationOptions,
): Promise<AskedReview> {
  requireNoProblems(supersedesProblems(options), seeHelp("freeze"));
  const supersedes = options.supersedes?.length ? options.supersedes : undefined;
  if (!options.followUp) return { asked: await askOrFind(ledger, options, true), supersedes };

  const { view, name } = await goalToFollow(ledger, options);
  const { asked, subject, lineage, capture, handoffFile } = view;
  // The follow-up is open already, and this is a repeat.
  if (lineage.records.length === 0) return { asked, supersedes };
  const blockers = (await judgeGoal(view)).findings.filter(isOpenBlocker);
  if (blockers.length > 0) {
    const problems = blockers.map(({ id, impact }) => ({ path: id, message: shorten(impact, 200) }));
    const message = `The goal "${subject}" has an open blocker, and a follow-up is only for further work.`;
    throw refusal("wrong_state", message, `Go on as \`${commandFor(view, "status")}\` says.`, problems);
  }
  const begun = [...openDeliveries(ledger.repo)].find(([, run]) => run.supersedes.includes(subject))?.[0];
  const next = askedWith(asked, { goal: name ?? begun ?? newGoalName(subject) });
  const inherited = { ...capture.request, bounds: null };
  return {
    asked: { ...next, inherited, handoffFile },
    supersedes: [...new Set([subject, ...(supersedes ?? [])])],
  };
}
