import type { LedgerEntry, Lineage, ValidEntry } from "../../ledger/lineage.js";
import { isOwnRecordPath } from "../../settings/layout.js";
import type { FileBlockers } from "./blockers.js";
import { findBlockers } from "./blockers.js";
import { type BlockerHistory, blockerHistoryOf } from "./closed-blockers.js";
import { Evaluation, type JudgedFinding } from "./evaluation.js";
import { isPassing } from "./file-status.js";
import { FileEvaluator, type FileVerdict } from "./file-verdict.js";
import type { GateQuestion, JudgedChange, JudgeInput } from "./input.js";
import { type LedgerProblem, ledgerProblemsIn } from "./ledger-problems.js";
import { soundRecordChanges } from "./record-changes.js";
import { type FindingOccurrence, goalOf, type RecordGraph } from "./record-graph.js";
import type { Verdict } from "./record-verdict.js";
import { wholeFileCoverage } from "./whole-files.js";

/** What the gate says of a change. */
export interface GateAnswer extends BlockerHistory {
  files: FileVerdict[];
  /** The open blockers that bar some file. */
  blockedBy: JudgedFinding[];
  /** The open blockers whose lines the change has brought along. They bar a file once something covers it. */
  brought: JudgedFinding[];
  obstacles: LedgerProblem[];
  /** The goals whose name another delivery has taken first. */
  nameClashes: string[];
  /** The records that the answer rests on, and that a plain push leaves out. */
  unpushed: ValidEntry[];
}

/** The goals that a goal has taken over, and those that have taken it over since its newest review. */
export interface Family {
  earlier: Lineage[];
  later: Lineage[];
}

export interface Judgement {
  /** Of the records that were asked about, those that the gate rests on, and those of the goals that were taken over. */
  verdicts: Map<LedgerEntry, Verdict>;
  /** Their findings and those that they inherit, each once. */
  findings: JudgedFinding[];
  /** The same by `findingKey`, for each report that has one. */
  byReport: Map<string, JudgedFinding>;
  gate: GateAnswer | null;
  familyOf(lineage: Lineage): Family;
}

export function findingKey(reportSha256: string, id: string): string {
  return `${reportSha256} ${id}`;
}

export function gatePasses({ files, obstacles }: GateAnswer, strict = false): boolean {
  return obstacles.length === 0 && files.every(({ status }) => isPassing(status, strict));
}

function withInherited({ graph }: Evaluation, lineages: Iterable<Lineage>): Lineage[] {
  return [...new Set([...lineages].flatMap((lineage) => [...graph.takenOverBy(lineage).reverse(), lineage]))];
}

function familyIn({ graph }: Evaluation, lineage: Lineage): Family {
  const newest = lineage.reports.at(-1);
  const isLater = ({ records }: Lineage): boolean =>
    !newest || records.some((record) => graph.follows(record, newest));
  return { earlier: graph.takenOverBy(lineage), later: graph.successorsOf(lineage).filter(isLater) };
}

function judgeFiles(
  evaluation: Evaluation,
  change: JudgedChange,
  gate: GateQuestion,
  blocks: FileBlockers,
  ownFiles: ReadonlySet<string>,
): Pick<GateAnswer, "files" | "nameClashes"> {
  if (gate.isOfWholeFiles)
    return {
      files: change.changes.map((shipped) => wholeFileCoverage(evaluation, shipped, gate.relations)),
      nameClashes: [],
    };
  let cover: FileEvaluator | undefined;
  const files = change.changes.map((shipped): FileVerdict => {
    if (ownFiles.has(shipped.path))
      return { path: shipped.path, status: "ignored", decidedBy: [], reason: null };
    cover ??= new FileEvaluator(evaluation, change, gate, ownFiles, blocks);
    return cover.of(shipped);
  });
  const seconds = files
    .flatMap((file) => file.decidedBy)
    .filter((entry) => cover?.decidedBy.isSecondOfName(entry));
  return { files, nameClashes: [...new Set(seconds.map(({ record }) => record.subject))] };
}

/** By SHA-256: the deciding records, each override in their goals, and the reviews that any of those is about. */
function recordsNeeded(graph: RecordGraph, deciding: readonly ValidEntry[]): Set<string> {
  const goals = deciding
    .map((entry) => graph.lineageOf(entry))
    .flatMap((goal) => [goal, ...graph.takenOverBy(goal)]);
  const hashesFor = ({ sha256, record }: ValidEntry): string[] => {
    if (record.kind === "closeout") return [sha256, record.result.report_sha256];
    return record.kind === "override" ? [sha256, record.result.record_sha256] : [sha256];
  };
  return new Set([...deciding, ...goals.flatMap(({ overrides }) => overrides)].flatMap(hashesFor));
}

function decideGate(
  evaluation: Evaluation,
  change: JudgedChange,
  gate: GateQuestion,
): { answer: GateAnswer; decidedBy: Set<LedgerEntry>; concerned: Lineage[]; shown: FindingOccurrence[] } {
  const { graph } = evaluation;
  const { proposed, isHeld } = gate.relations.change;
  const records = soundRecordChanges(graph.settings, change.changes, gate);
  const ownFiles = new Set([...gate.toolFiles, ...records.map(({ path }) => path)]);
  const blocks = findBlockers(evaluation, gate.relations, ownFiles);
  const { files, nameClashes } = judgeFiles(evaluation, change, gate, blocks, ownFiles);

  const decidedBy = new Set(files.flatMap((file) => file.decidedBy));
  const homesOf = (entries: Iterable<ValidEntry>): Lineage[] =>
    [...entries].map((one) => graph.lineageOf(one));
  const concerned = withInherited(evaluation, homesOf(decidedBy));
  const closed = [...blocks.closed.values()].flat();
  const ending = [...blocks.ended.values()].flat();
  // Another clone needs the record that ends a blocker only if it can see the blocker.
  const isKnownElsewhere = (entry: LedgerEntry): boolean =>
    isHeld(entry) || entry.anchors.some(({ remote }) => remote);
  const enders = [
    ...closed.flatMap(({ occurrence, resolution }) =>
      resolution.by && isKnownElsewhere(occurrence.review) ? [resolution.by] : [],
    ),
    ...ending.filter((override) => graph.lineageOf(override).entries.some(isKnownElsewhere)),
  ];
  const restsOn = [...new Set([...concerned, ...homesOf(enders)])];

  // A record that only shows why a file fails can do that from an anchor.
  const covering = files.filter(({ status }) => status !== "blocked" && status !== "changed_since_review");
  const needed = recordsNeeded(graph, [...covering.flatMap((file) => file.decidedBy), ...enders]);
  const isMissed = (entry: LedgerEntry): boolean => needed.has(entry.sha256) && !isHeld(entry);

  const isAdded = ({ entries }: Lineage): boolean =>
    entries.some(
      (entry) => proposed?.locationOf(entry) === "added" && entry.record?.authority.mode === "delivery",
    );
  const told = [...new Set([...concerned, ...homesOf(ending), ...graph.lineages.filter(isAdded)])];
  const shown = closed.map(({ occurrence }) => occurrence);
  const unsound = files
    .filter(({ path, status }) => !isPassing(status, false) && isOwnRecordPath(graph.settings, path))
    .map(({ path }) => path);
  const described = (occurrences: FindingOccurrence[][]): JudgedFinding[] =>
    [...new Set(occurrences.flat())].map((occurrence) =>
      evaluation.describe(occurrence, evaluation.contentFor(occurrence.review)),
    );
  const barred = files.filter(({ blockedBy }) => blockedBy);

  const answer = {
    ...blockerHistoryOf(evaluation, told, shown),
    files,
    blockedBy: described(
      barred.map(({ path }) => blocks.onContent.get(path) ?? blocks.onLines.get(path) ?? []),
    ),
    brought: described([...blocks.onLines.values()]),
    obstacles: proposed
      ? ledgerProblemsIn(
          { stored: gate.stored, locationOf: proposed.locationOf, isMissed },
          new Set(restsOn.map(goalOf)),
          unsound,
        )
      : [],
    nameClashes,
    unpushed: restsOn
      .flatMap((lineage) => lineage.records)
      .filter((entry) => proposed?.locationOf(entry) === "local"),
  };
  return { answer, decidedBy, concerned, shown };
}

/**
 * The one answer to "may this go on?". It asks two separate questions: is each changed file covered, and is
 * a blocker open? It is a function of the case alone, and every command only prints what it gives.
 */
export function judge(input: JudgeInput): Judgement {
  const evaluation = new Evaluation(input);
  const { change, gate, about } = input;
  const decided = change && gate ? decideGate(evaluation, change, gate) : null;
  const wanted = new Set(withInherited(evaluation, about));
  const lineages = new Set([...wanted, ...(decided?.concerned ?? [])]);

  const verdicts = new Map<LedgerEntry, Verdict>();
  const occurrences: FindingOccurrence[] = [];
  for (const lineage of lineages) {
    const isWanted = wanted.has(lineage) || evaluation.graph.successorsOf(lineage).length > 0;
    for (const entry of lineage.entries)
      if ((isWanted && !input.findingsOnly) || decided?.decidedBy.has(entry))
        verdicts.set(entry, evaluation.verdictOf(entry, lineage));
    for (const report of input.verdictsOnly ? [] : lineage.reports)
      for (const occurrence of evaluation.graph.raisedBy(report).values()) occurrences.push(occurrence);
  }
  const spoken = new Map<FindingOccurrence, JudgedFinding>();
  const byReport = new Map<string, JudgedFinding>();
  for (const occurrence of [...occurrences, ...(decided?.shown ?? [])]) {
    const speaker = evaluation.currentOccurrence(occurrence);
    const finding =
      spoken.get(speaker) ?? evaluation.describe(speaker, evaluation.contentFor(speaker.review));
    spoken.set(speaker, finding);
    byReport.set(findingKey(occurrence.review.sha256, finding.id), finding);
  }
  const familyOf = (lineage: Lineage): Family => familyIn(evaluation, lineage);
  return { verdicts, findings: [...spoken.values()], byReport, gate: decided?.answer ?? null, familyOf };
}
