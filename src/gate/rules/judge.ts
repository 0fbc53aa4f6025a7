import type { DecodedMember, Lineage, Member } from "../../ledger/lineage.js";
import { isOwnRecordPath } from "../../settings/layout.js";
import type { Blocks } from "./blockers.js";
import { findBlocks } from "./blockers.js";
import type { Case, GateQuestion, JudgedChange } from "./input.js";
import { Cover, type Coverage } from "./file-verdict.js";
import { type Docket, goalOf, type Raising } from "./record-graph.js";
import { isPassing } from "./file-status.js";
import { Hearing, type JudgedFinding } from "./evaluation.js";
import { type Obstacle, obstaclesIn } from "./ledger-problems.js";
import { soundRecordChanges } from "./record-changes.js";
import { type Story, storyOf } from "./closed-blockers.js";
import type { Verdict } from "./record-verdict.js";
import { wholeFileCoverage } from "./whole-files.js";

/** What the gate says of a change. */
export interface GateAnswer extends Story {
  files: Coverage[];
  /** The open blockers that bar some file. */
  bars: JudgedFinding[];
  /** The open blockers whose lines the change has brought along. They bar a file once something covers it. */
  brought: JudgedFinding[];
  obstacles: Obstacle[];
  /** The goals whose name another delivery has taken first. */
  namesakes: string[];
  /** The records that the answer rests on, and that a plain push leaves out. */
  unpushed: DecodedMember[];
}

/** The goals that a goal has taken over, and those that have taken it over since its newest review. */
export interface Family {
  earlier: Lineage[];
  later: Lineage[];
}

export interface Judgement {
  /** Of the records that were asked about, those that the gate rests on, and those of the goals that were taken over. */
  verdicts: Map<Member, Verdict>;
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

function withInherited({ docket }: Hearing, lineages: Iterable<Lineage>): Lineage[] {
  return [
    ...new Set([...lineages].flatMap((lineage) => [...docket.takenOverBy(lineage).reverse(), lineage])),
  ];
}

function familyIn({ docket }: Hearing, lineage: Lineage): Family {
  const newest = lineage.reports.at(-1);
  const isLater = ({ records }: Lineage): boolean =>
    !newest || records.some((record) => docket.follows(record, newest));
  return { earlier: docket.takenOverBy(lineage), later: docket.successorsOf(lineage).filter(isLater) };
}

function judgeFiles(
  hearing: Hearing,
  change: JudgedChange,
  gate: GateQuestion,
  blocks: Blocks,
  ownFiles: ReadonlySet<string>,
): Pick<GateAnswer, "files" | "namesakes"> {
  if (gate.isOfWholeFiles)
    return {
      files: change.changes.map((shipped) => wholeFileCoverage(hearing, shipped, gate.relations)),
      namesakes: [],
    };
  let cover: Cover | undefined;
  const files = change.changes.map((shipped): Coverage => {
    if (ownFiles.has(shipped.path))
      return { path: shipped.path, status: "ignored", witnesses: [], reason: null };
    cover ??= new Cover(hearing, change, gate, ownFiles, blocks);
    return cover.of(shipped);
  });
  const seconds = files
    .flatMap((file) => file.witnesses)
    .filter((member) => cover?.witnesses.isSecondOfName(member));
  return { files, namesakes: [...new Set(seconds.map(({ record }) => record.subject))] };
}

/** By SHA-256: the deciding records, each override in their goals, and the reviews that any of those is about. */
function recordsNeeded(docket: Docket, deciding: readonly DecodedMember[]): Set<string> {
  const goals = deciding
    .map((member) => docket.lineageOf(member))
    .flatMap((goal) => [goal, ...docket.takenOverBy(goal)]);
  const hashesFor = ({ sha256, record }: DecodedMember): string[] => {
    if (record.kind === "closeout") return [sha256, record.result.report_sha256];
    return record.kind === "override" ? [sha256, record.result.record_sha256] : [sha256];
  };
  return new Set([...deciding, ...goals.flatMap(({ overrides }) => overrides)].flatMap(hashesFor));
}

function decideGate(
  hearing: Hearing,
  change: JudgedChange,
  gate: GateQuestion,
): { answer: GateAnswer; witnesses: Set<Member>; concerned: Lineage[]; shown: Raising[] } {
  const { docket } = hearing;
  const { proposed, isHeld } = gate.relations.change;
  const records = soundRecordChanges(docket.settings, change.changes, gate);
  const ownFiles = new Set([...gate.toolFiles, ...records.map(({ path }) => path)]);
  const blocks = findBlocks(hearing, gate.relations, ownFiles);
  const { files, namesakes } = judgeFiles(hearing, change, gate, blocks, ownFiles);

  const witnesses = new Set(files.flatMap((file) => file.witnesses));
  const homesOf = (members: Iterable<DecodedMember>): Lineage[] =>
    [...members].map((one) => docket.lineageOf(one));
  const concerned = withInherited(hearing, homesOf(witnesses));
  const closed = [...blocks.closed.values()].flat();
  const ending = [...blocks.ended.values()].flat();
  // Another clone needs the record that ends a blocker only if it can see the blocker.
  const isKnownElsewhere = (member: Member): boolean =>
    isHeld(member) || member.anchors.some(({ remote }) => remote);
  const enders = [
    ...closed.flatMap(({ raising, fate }) => (fate.by && isKnownElsewhere(raising.review) ? [fate.by] : [])),
    ...ending.filter((override) => docket.lineageOf(override).members.some(isKnownElsewhere)),
  ];
  const restsOn = [...new Set([...concerned, ...homesOf(enders)])];

  // A record that only shows why a file fails can do that from an anchor.
  const covering = files.filter(({ status }) => status !== "blocked" && status !== "changed_since_review");
  const needed = recordsNeeded(docket, [...covering.flatMap((file) => file.witnesses), ...enders]);
  const isMissed = (member: Member): boolean => needed.has(member.sha256) && !isHeld(member);

  const isAdded = ({ members }: Lineage): boolean =>
    members.some(
      (member) => proposed?.keeping(member) === "added" && member.record?.authority.mode === "delivery",
    );
  const told = [...new Set([...concerned, ...homesOf(ending), ...docket.lineages.filter(isAdded)])];
  const shown = closed.map(({ raising }) => raising);
  const unsound = files
    .filter(({ path, status }) => !isPassing(status, false) && isOwnRecordPath(docket.settings, path))
    .map(({ path }) => path);
  const described = (raisings: Raising[][]): JudgedFinding[] =>
    [...new Set(raisings.flat())].map((raising) =>
      hearing.describe(raising, hearing.presentFor(raising.review)),
    );
  const barred = files.filter(({ bars }) => bars);

  const answer = {
    ...storyOf(hearing, told, shown),
    files,
    bars: described(barred.map(({ path }) => blocks.onContent.get(path) ?? blocks.onLines.get(path) ?? [])),
    brought: described([...blocks.onLines.values()]),
    obstacles: proposed
      ? obstaclesIn(
          { stored: gate.stored, keeping: proposed.keeping, isMissed },
          new Set(restsOn.map(goalOf)),
          unsound,
        )
      : [],
    namesakes,
    unpushed: restsOn
      .flatMap((lineage) => lineage.records)
      .filter((member) => proposed?.keeping(member) === "local"),
  };
  return { answer, witnesses, concerned, shown };
}

/**
 * The one answer to "may this go on?". It asks two separate questions: is each changed file covered, and is
 * a blocker open? It is a function of the case alone, and every command only prints what it gives.
 */
export function judge(asked: Case): Judgement {
  const hearing = new Hearing(asked);
  const { change, gate, about } = asked;
  const decided = change && gate ? decideGate(hearing, change, gate) : null;
  const wanted = new Set(withInherited(hearing, about));
  const lineages = new Set([...wanted, ...(decided?.concerned ?? [])]);

  const verdicts = new Map<Member, Verdict>();
  const raisings: Raising[] = [];
  for (const lineage of lineages) {
    const isWanted = wanted.has(lineage) || hearing.docket.successorsOf(lineage).length > 0;
    for (const member of lineage.members)
      if ((isWanted && !asked.findingsOnly) || decided?.witnesses.has(member))
        verdicts.set(member, hearing.verdictOf(member, lineage));
    for (const report of asked.verdictsOnly ? [] : lineage.reports)
      for (const raising of hearing.docket.raisedBy(report).values()) raisings.push(raising);
  }
  const spoken = new Map<Raising, JudgedFinding>();
  const byReport = new Map<string, JudgedFinding>();
  for (const raising of [...raisings, ...(decided?.shown ?? [])]) {
    const speaker = hearing.speakerFor(raising);
    const finding = spoken.get(speaker) ?? hearing.describe(speaker, hearing.presentFor(speaker.review));
    spoken.set(speaker, finding);
    byReport.set(findingKey(raising.review.sha256, finding.id), finding);
  }
  const familyOf = (lineage: Lineage): Family => familyIn(hearing, lineage);
  return { verdicts, findings: [...spoken.values()], byReport, gate: decided?.answer ?? null, familyOf };
}
