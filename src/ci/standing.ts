// Where a pull request stands: the gate's answer, and its goal.

import type { PlacedFinding } from "../gate/findings/place.js";
import { findingKey } from "../gate/rules/judge.js";
import { isOpenBlocker } from "../gate/rules/judged-finding.js";
import type { Ledger } from "../ledger/ledger.js";
import type { LedgerEntry } from "../ledger/lineage.js";
import { teamPolicy } from "../ledger/team-policy.js";
import { byUrgency } from "../records/five-lens/page.js";
import { type Checked, checkChange } from "../review/check/check.js";
import { askTarget } from "../review/target/asked.js";
import { findGoal, judgeGoal } from "../review/target/judged.js";
import { loadTarget, type TargetView } from "../review/target/view.js";
import type { Policy } from "../settings/policy.js";
import { type Clone, onRemote } from "./clone.js";
import type { PullRequest } from "./host.js";

export interface Standing {
  /** The gate's answer for the branch that it lands on. */
  checked: Checked;
  policy: Policy;
  /** Its goal and that goal's follow-ups, as far as they have records. */
  goals: string[];
  entries: LedgerEntry[];
  /** Its goals' findings, and any other on its content. The worst come first. */
  findings: PlacedFinding[];
  /** The open ones, once for each goal that has raised them. */
  open: PlacedFinding[];
}

/** A pull request is one goal, `pr-7`, with its follow-ups, `pr-7-2` and so on. */
export function goalName(number: number, earlier: number): string {
  return `pr-${number}${earlier > 0 ? `-${earlier + 1}` : ""}`;
}

export function numberIn(goal: string): number | undefined {
  return Number(/^pr-(\d+)(?:-|$)/.exec(goal)?.[1]) || undefined;
}

export function targetOf(
  { base, head }: Pick<PullRequest, "base" | "head">,
  goal: string,
): { goal: string; base: string; head: string } {
  return { goal, base: onRemote(base), head };
}

export function viewOf(ledger: Ledger, pull: PullRequest, goal: string): Promise<TargetView> {
  return loadTarget(ledger, askTarget(ledger.repo, targetOf(pull, goal)), { side: "counted" });
}

export async function standingOf(clone: Clone, pull: PullRequest): Promise<Standing> {
  const checked = await checkChange({ ...clone.options, base: onRemote(pull.target), head: pull.head });
  return clone.read(async (ledger) => {
    const [goals, entries]: [string[], LedgerEntry[]] = [[], []];
    for (;;) {
      const goal = goalName(pull.number, goals.length);
      const found = await findGoal(ledger, goal, false);
      if (found.entries.length === 0) break;
      goals.push(goal);
      entries.push(...found.entries);
    }
    const last = goals.at(-1);
    // The gate leaves out a finding whose file has changed since, or is no longer in the change.
    const ofGoal = last ? (await judgeGoal(await viewOf(ledger, pull, last))).findings : [];
    const isBeneath = ({ goal }: PlacedFinding): boolean =>
      pull.base !== pull.target && numberIn(goal) !== pull.number;
    const all = [
      ...checked.findings.filter((one) => !isBeneath(one) || isOpenBlocker(one)),
      ...ofGoal.map((finding) => ({ ...finding, place: null })),
    ].filter(({ not_counted }) => !not_counted);
    // One id is one thread. Where two goals have it, the one that still blocks speaks.
    const byWeight = [...all.filter(isOpenBlocker), ...all.filter(({ state }) => state === "open"), ...all];
    const findings = byWeight.filter(({ id }, at) => byWeight.findIndex((other) => other.id === id) === at);
    const policy = await teamPolicy(ledger);
    const open = [
      ...new Map(
        all
          .filter(({ state }) => state === "open")
          .map((one) => [findingKey(one.record_sha256, one.id), one]),
      ).values(),
    ];
    return {
      checked,
      policy,
      goals,
      entries,
      open,
      findings: byUrgency(findings, ({ blocking }) => blocking),
    };
  });
}

/** The findings that are to have a thread. Another goal's has one only while it stands on this content. */
export function findingsOnLines({ number }: PullRequest, { findings, checked }: Standing): PlacedFinding[] {
  return findings.filter(
    (one) =>
      !(checked.ok && isOpenBlocker(one)) &&
      (numberIn(one.goal) === number || one.file_unchanged || one.place?.lines === "same"),
  );
}
