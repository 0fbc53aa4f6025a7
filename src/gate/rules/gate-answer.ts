/**
 * A change passes when every file that it touches passes (file-verdict.ts), and merging it would leave the ledger
 * sound (ledger-problems.ts). The tool's own files need no review.
 *
 * Say a branch edits `a.js`, and adds the report that passed that edit. The report is ignored, `a.js` is reviewed, and
 * the change passes. Had the branch also deleted an older report, it would fail for that alone.
 */

import type { FileChange } from "../../git/diff.js";
import type { LedgerEntry, Lineage, ValidEntry } from "../../ledger/lineage.js";
import { isRecordOrSignature } from "../../settings/layout.js";
import type { BlockerHistory } from "./blocker-history.js";
import { blockerHistoryOf } from "./blocker-history.js";
import type { FileBlockers } from "./blockers.js";
import { findBlockers } from "./blockers.js";
import { versionIn } from "./compare.js";
import type { Evaluation } from "./evaluation.js";
import { isPassing } from "./file-status.js";
import type { FileVerdict } from "./file-verdict.js";
import { FileEvaluator } from "./file-verdict.js";
import type { GateQuestion, JudgedChange } from "./input.js";
import type { JudgedFinding } from "./judged-finding.js";
import type { LedgerProblem } from "./ledger-problems.js";
import { ledgerProblemsIn } from "./ledger-problems.js";
import { soundLedgerChanges } from "./record-changes.js";
import type { FindingOccurrence } from "./record-graph.js";
import { goalOf, type RecordGraph } from "./record-graph.js";
import type { Relations } from "./relations.js";
import { wholeFileVerdict } from "./whole-files.js";

/** What the gate says of a change. */
export interface GateAnswer extends BlockerHistory {
  files: FileVerdict[];
  /** The open blockers that block some file. */
  blockedBy: JudgedFinding[];
  /** The open blockers whose lines the change has brought along. They block a file once something covers it. */
  brought: JudgedFinding[];
  obstacles: LedgerProblem[];
  /** The goals whose name another delivery has taken first. */
  nameClashes: string[];
  /** The records that the answer rests on, and that a plain push leaves out. */
  unpushed: ValidEntry[];
  /** The records of this work that do not count. */
  advice: ValidEntry[];
}

/** The answer, and what else must be judged to explain it. */
export interface ExplainedAnswer {
  answer: GateAnswer;
  /** The goals of the records that decide some file, and those that they took over. */
  goals: Lineage[];
  /** The closed blockers that were raised on this very content. */
  closedBlockers: FindingOccurrence[];
}

export function gatePasses({ files, obstacles }: GateAnswer, strict = false): boolean {
  return obstacles.length === 0 && files.every(({ status }) => isPassing(status, strict));
}

/** Whether the change fails, and only for want of approvals. */
export function lacksOnlyApprovals({ files }: GateAnswer): boolean {
  const failing = files.filter(({ status }) => !isPassing(status, false));
  return failing.length > 0 && failing.every((file) => file.lacksOnlyApprovals);
}

export function answerGate(
  evaluation: Evaluation,
  change: JudgedChange,
  gate: GateQuestion,
): ExplainedAnswer {
  const { graph } = evaluation;
  const recordChanges = soundLedgerChanges(graph.policy.settings, change.changes, gate, graph.lineages);
  const toolOwnedPaths = new Set([...gate.toolFiles, ...recordChanges.map(({ path }) => path)]);
  const blockers = findBlockers(evaluation, gate.relations, toolOwnedPaths);
  const { files, nameClashes } = judgeFiles(evaluation, change, gate, blockers, toolOwnedPaths);

  const goals = graph.withPredecessors(graph.lineagesOf(files.flatMap(({ decidedBy }) => decidedBy)));
  const closedBlockers = [...blockers.closed.values()].flat().map(({ occurrence }) => occurrence);
  const blocking = files
    .filter(({ blockedBy }) => blockedBy)
    .flatMap(({ path }) => blockers.onContent.get(path) ?? blockers.onLines.get(path) ?? []);
  const describeAll = (occurrences: FindingOccurrence[]): JudgedFinding[] =>
    [...new Set(occurrences)].map((occurrence) => evaluation.describe(occurrence));

  const answer = {
    ...blockerHistoryOf(evaluation, goalsToTellOf(graph, gate, goals, blockers), closedBlockers),
    files,
    blockedBy: describeAll(blocking),
    brought: describeAll([...blockers.onLines.values()].flat()),
    nameClashes,
    advice: adviceOnChange(evaluation, gate, goals),
    ...checkRecords(graph, gate, files, goals, blockers),
  };
  return { answer, goals, closedBlockers };
}

/** Advice that comes with the change, has any of its content, or is about a goal that decides it. */
function adviceOnChange(
  { version }: Evaluation,
  { advice, relations }: GateQuestion,
  goals: readonly Lineage[],
): ValidEntry[] {
  const deciding = new Set(goals.map(goalOf));
  const hasContent = (entry: ValidEntry): boolean =>
    relations.isUnmergedWork(entry) &&
    [...versionIn(entry.record).byPath.values()].some(
      ({ path, new_id }) => version.byPath.get(path)?.new_id === new_id,
    );
  return advice
    .filter(
      (lineage) =>
        deciding.has(goalOf(lineage)) ||
        lineage.records.some((one) => relations.isOfWork(one) || hasContent(one)),
    )
    .flatMap(({ records }) => records);
}

function judgeFiles(
  evaluation: Evaluation,
  change: JudgedChange,
  gate: GateQuestion,
  blockers: FileBlockers,
  toolOwnedPaths: ReadonlySet<string>,
): Pick<GateAnswer, "files" | "nameClashes"> {
  if (gate.isOfWholeFiles) {
    const files = change.changes.map((shipped) => wholeFileVerdict(evaluation, shipped, gate.relations));
    return { files, nameClashes: [] };
  }
  const ignored = ({ path }: FileChange): FileVerdict => ({
    path,
    status: "ignored",
    decidedBy: [],
    reason: null,
  });
  if (change.changes.every(({ path }) => toolOwnedPaths.has(path)))
    return { files: change.changes.map(ignored), nameClashes: [] };

  const evaluator = new FileEvaluator(evaluation, change, gate, toolOwnedPaths, blockers);
  const files = change.changes.map((shipped) =>
    toolOwnedPaths.has(shipped.path) ? ignored(shipped) : evaluator.verdictOn(shipped),
  );
  const clashing = files
    .flatMap(({ decidedBy }) => decidedBy)
    .filter((entry) => evaluator.records.hasNameClash(entry));
  return { files, nameClashes: [...new Set(clashing.map(({ record }) => record.subject))] };
}

/** The goals whose closed blockers and decisions are shown: the deciding ones, and any whose records the change adds or that lost a blocked report. */
function goalsToTellOf(
  graph: RecordGraph,
  { relations }: GateQuestion,
  deciding: readonly Lineage[],
  blockers: FileBlockers,
): Lineage[] {
  const isAdded = (entry: LedgerEntry): boolean =>
    relations.change.proposed?.locationOf(entry) === "added" && entry.record?.authority.mode === "delivery";
  const added = graph.lineages.filter(({ entries }) => entries.some(isAdded));
  return [...new Set([...deciding, ...graph.lineagesOf([...blockers.ended.values()].flat()), ...added])];
}

/** Before a merge: whether the ledger would be sound after it, and whether another clone could give the same answer. */
function checkRecords(
  graph: RecordGraph,
  { relations, advice }: GateQuestion,
  files: readonly FileVerdict[],
  deciding: readonly Lineage[],
  blockers: FileBlockers,
): Pick<GateAnswer, "obstacles" | "unpushed"> {
  const { proposed, isHeld } = relations.change;
  if (!proposed) return { obstacles: [], unpushed: [] };
  const closing = recordsThatEndBlockers(graph, relations, blockers);
  const goals = [...new Set([...deciding, ...graph.lineagesOf(closing)])];

  // A record that only shows why a file fails can do that from an anchor.
  const covered = files.filter(({ status }) => status !== "blocked" && status !== "changed_since_review");
  const needed = recordsNeeded(graph, [...covered.flatMap(({ decidedBy }) => decidedBy), ...closing]);
  const isMissed = (entry: LedgerEntry): boolean => needed.has(entry.sha256) && !isHeld(entry);
  const unsound = files
    .filter(
      ({ path, status }) => !isPassing(status, false) && isRecordOrSignature(graph.policy.settings, path),
    )
    .map(({ path }) => path);

  const { locationOf } = proposed;
  // A ledger branch may lack a goal's other records, since publishing marks each that it holds back. But a closeout
  // may build on an earlier one.
  const isUnpushed = (entry: LedgerEntry): boolean =>
    locationOf(entry) === "local" &&
    (needed.has(entry.sha256) || entry.record?.kind === "closeout" || !isHeld(entry));
  return {
    obstacles: ledgerProblemsIn(
      { counted: graph.lineages, advice, locationOf, isMissed, lacksSignature: proposed.lacksSignature },
      new Set(goals.map(goalOf)),
      unsound,
    ),
    unpushed: goals.flatMap(({ records }) => records).filter(isUnpushed),
  };
}

/** Another clone needs the record that ends a blocker only if it can see the blocker. */
function recordsThatEndBlockers(
  graph: RecordGraph,
  { change }: Relations,
  blockers: FileBlockers,
): ValidEntry[] {
  const isKnownElsewhere = (entry: LedgerEntry): boolean =>
    change.isHeld(entry) || entry.anchors.some(({ remote }) => remote);
  const closing = [...blockers.closed.values()]
    .flat()
    .filter(({ occurrence }) => isKnownElsewhere(occurrence.review))
    .flatMap(({ resolution }) => resolution.by ?? []);
  const withdrawals = [...blockers.ended.values()]
    .flat()
    .filter((override) => graph.lineageOf(override).entries.some(isKnownElsewhere));
  return [...closing, ...withdrawals];
}

/** By SHA-256: the deciding records, each override in their goals, and the reviews that any of those is about. */
function recordsNeeded(graph: RecordGraph, deciding: readonly ValidEntry[]): Set<string> {
  const goals = deciding
    .map((entry) => graph.lineageOf(entry))
    .flatMap((goal) => [goal, ...graph.predecessorsOf(goal)]);
  const hashesFor = ({ sha256, record }: ValidEntry): string[] => {
    if (record.kind === "closeout") return [sha256, record.result.report_sha256];
    return record.kind === "override" ? [sha256, record.result.record_sha256] : [sha256];
  };
  return new Set([...deciding, ...goals.flatMap(({ overrides }) => overrides)].flatMap(hashesFor));
}
