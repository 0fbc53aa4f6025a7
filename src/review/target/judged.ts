// The judge's answer on one goal. It reads only that goal and those that it took over, so it is as quick
// in a large ledger as in an empty one.

import type { Proposal } from "../../gate/judge-branch.js";
import { type JudgedProposal, judgeProposal } from "../../gate/judge-branch.js";
import { GitFacts } from "../../gate/read/git-facts.js";
import { hasLanded, landingBases } from "../../gate/read/landed.js";
import type { GoalRelation } from "../../gate/rules/input.js";
import { judge } from "../../gate/rules/judge.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { isOpenBlocker } from "../../gate/rules/judged-finding.js";
import { goalOf, goalsNamedBy, RecordGraph } from "../../gate/rules/record-graph.js";
import type { Verdict } from "../../gate/rules/record-verdict.js";
import { diffTrees, type FileChange } from "../../git/diff.js";
import { contains, mergeBase } from "../../git/refs.js";
import { ABSENT_MODE, TreeReader } from "../../git/tree.js";
import type { Ledger } from "../../ledger/ledger.js";
import {
  assembleLineage,
  type LedgerEntry,
  type Lineage,
  newestOnContent,
  type ValidEntry,
} from "../../ledger/lineage.js";
import { type FoundLineage, findLineage, hasOnlyAdvice, onSide } from "../../ledger/read/find.js";
import { unstored } from "../../ledger/read/store.js";
import type { Base } from "../../ledger/snapshot/base.js";
import type { DeliveryCapture } from "../../ledger/snapshot/delivery.js";
import type { EncodedRecord } from "../../ledger/write/pending.js";
import { deliveryLineage } from "../../records/identity.js";
import type { ReportRecord } from "../../records/record.js";
import type { Policy } from "../../settings/policy.js";
import { beforeMerge, policyAt, policyOf } from "../../settings/policy.js";
import { isCheckedOut } from "./take.js";
import type { TargetView } from "./view.js";

export interface JudgedGoal {
  /** With the record that was added, if one was. */
  lineage: Lineage;
  /** The goals that it takes over, directly or not. */
  family: Lineage[];
  /** Its findings and those that it inherits. */
  findings: JudgedFinding[];
  verdictOf(record: { sha256: string }): Verdict;
}

export interface GoalQuestion {
  /** A record that is not in the lineage yet. */
  added?: Pick<EncodedRecord, "path" | "sha256" | "record">;
  /** Goals that its next review will take over. */
  supersedes?: readonly string[];
  /** In place of the target's own. */
  lineage?: Lineage;
}

/** The side of a goal that is asked for. By default it is the one that counts, unless there is only advice. */
export async function findGoal(ledger: Ledger, goal: string, isAdvice?: boolean): Promise<FoundLineage> {
  const found = await findLineage(ledger, deliveryLineage(goal), "delivery");
  return onSide(found, isAdvice ?? hasOnlyAdvice(found));
}

/** The lineages of these goals, and of every goal that `namedBy` leads to from them. */
async function lineagesFrom(
  { ledger, lineage: { isAdvice } }: TargetView,
  own: Lineage,
  goals: readonly string[],
  namedBy: (lineage: Lineage) => string[],
): Promise<Lineage[]> {
  const names = new Set([...goals, ...namedBy(own)]);
  const found: Lineage[] = [];
  for (const name of names) {
    const lineage = name === goalOf(own) ? null : await findGoal(ledger, name, isAdvice);
    for (const next of lineage ? namedBy(lineage) : []) names.add(next);
    if (lineage) found.push(lineage);
  }
  return found;
}

function withAdded(lineage: Lineage, added: GoalQuestion["added"]): Lineage {
  if (!added || lineage.entries.some(({ sha256 }) => sha256 === added.sha256)) return lineage;
  return assembleLineage([...lineage.entries.map((entry) => ({ ...entry })), unstored(added)]);
}

/** That of the target's base. Files that are reviewed on their own have none, and go by the checkout's settings. */
export async function policyFor({ ledger, delivery }: TargetView): Promise<Policy> {
  return delivery?.base.commit ? policyAt(ledger.repo, delivery.base.commit) : policyOf(ledger.settings);
}

export async function judgeGoal(view: TargetView, asked: GoalQuestion = {}): Promise<JudgedGoal> {
  const { ledger, delivery, defaultBase } = view;
  const lineage = withAdded(asked.lineage ?? view.lineage, asked.added);
  const supersededGoals = asked.supersedes ?? (asked.lineage ? [] : (view.run?.supersedes ?? []));
  const named = await lineagesFrom(view, lineage, supersededGoals, ({ records }) =>
    records.flatMap(({ record }) => goalsNamedBy(record)),
  );
  const agreed = await policyFor(view);
  const lacksBlockingSeverity = lineage.reports.some(({ record }) => !record.terms.blockingSeverity);
  // A critical finding that was stored as debt blocks only a change that is yet to be merged.
  const keepsVerdict = !delivery || (lacksBlockingSeverity && (await isMerged(ledger, lineage, defaultBase)));
  const policy = keepsVerdict ? agreed : beforeMerge(agreed);
  const lineages = [lineage, ...named];
  const about = [...named.filter((other) => supersededGoals.includes(goalOf(other) ?? "")), lineage];
  const graph = new RecordGraph(lineages, policy);
  const family = [...new Set(about.flatMap((one) => [one, ...graph.predecessorsOf(one)]))].filter(
    (one) => one !== lineage,
  );

  const from = delivery?.snapshot.normalized_target.fixed_point_sha ?? "";
  const change = delivery
    ? {
        from,
        head: delivery.content.tree,
        changes: delivery.changes,
        relationOf: (): GoalRelation => "in_change",
      }
    : undefined;
  const { repo, tree } = view.capture.content;
  const facts = new GitFacts(repo, tree, landingBases(ledger.repo, defaultBase));
  const { verdicts, findings } = await facts.settle((known) =>
    judge({ lineages, about, policy, facts: known, change }),
  );
  const verdictOf = ({ sha256 }: { sha256: string }): Verdict =>
    verdicts.get(lineage.entries.find((entry) => entry.sha256 === sha256) as LedgerEntry) as Verdict;
  return { lineage, family, findings, verdictOf };
}

/** Whether the default base's history holds a goal's newest record, or its change. Work on that branch itself is never merged. */
export function isMerged(ledger: Ledger, lineage: Lineage, defaultBase: Base | undefined): Promise<boolean> {
  const newest = newestOnContent(lineage);
  if (!newest) return Promise.resolve(false);
  const isElsewhere = defaultBase && !isCheckedOut(ledger, defaultBase);
  return hasLanded(
    ledger.repo,
    new TreeReader(ledger.repo.objects),
    newest,
    landingBases(ledger.repo, isElsewhere ? defaultBase : undefined),
  );
}

export interface BranchGate extends JudgedProposal {
  /** It judged work that is not yet committed. */
  isUncommitted: boolean;
}

/** The merge gate's answer on the branch, as `check` would give it once all of the target is committed. */
export async function gateOn(
  view: TargetView,
  delivery: DeliveryCapture,
  { blockersOnly }: Pick<Proposal, "blockersOnly"> = {},
): Promise<BranchGate> {
  const { ledger, defaultBase, lineage } = view;
  const { repo } = ledger;
  const { head, request, content, snapshot } = delivery;
  const branch = request.head ? null : ledger.branch;
  let [base, from] = [delivery.base, snapshot.normalized_target.fixed_point_sha];
  // A base that is no branch, such as `HEAD~1`, is not what the change merges into, so it cannot narrow the gate.
  const wider =
    !base.isBranch &&
    base.commit &&
    head &&
    defaultBase?.commit &&
    (await mergeBase(repo, defaultBase.commit, head));
  if (wider && defaultBase && (await contains(repo, from, wider))) [base, from] = [defaultBase, wider];

  const isNewToolFile = ({ path, old_mode }: FileChange): boolean =>
    old_mode === ABSENT_MODE && (path === request.handoff || request.excluded.includes(path));
  const sinceHead = request.worktree ? await diffTrees(content.repo, head ?? from, delivery.tree) : [];
  const isUncommitted = sinceHead.some((change) =>
    snapshot.normalized_target.inclusive_scope.includes(change.path),
  );
  const toolFiles = new Set(sinceHead.filter(isNewToolFile).map(({ path }) => path));
  const changes = isUncommitted ? await diffTrees(content.repo, from, delivery.tree) : [];
  const uncommitted = isUncommitted
    ? { content, changes: changes.filter(({ path }) => !toolFiles.has(path)) }
    : undefined;
  // What else has landed since such a base is no concern of this goal.
  const own = [...snapshot.normalized_target.inclusive_scope, ...lineage.entries.map(({ path }) => path)];
  const only = view.isOfNamedCommit && base === delivery.base ? new Set(own) : undefined;
  return {
    ...(await judgeProposal(
      ledger,
      { base, from, head, branch, uncommitted, only, blockersOnly },
      base === delivery.base ? view.records() : undefined,
    )),
    isUncommitted,
  };
}

/** The goal's newest review. Until it has one, that of a goal that it takes over. */
export function lastReviewOf({ lineage, family }: JudgedGoal): ValidEntry<ReportRecord> | undefined {
  return [lineage, ...family].map(({ reports }) => reports.at(-1)).find(Boolean);
}

/** Whether the goal's last word on its content is a pass, and no blocker is open. */
export function hasPassed({ lineage, findings, verdictOf }: JudgedGoal): boolean {
  const last = newestOnContent(lineage);
  return last !== undefined && verdictOf(last).passes && !findings.some(isOpenBlocker);
}
