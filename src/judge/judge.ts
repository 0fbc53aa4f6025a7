import type { DecodedMember, Lineage, Member } from "../ledger/lineage.js";
import { isOwnRecordPath } from "../settings/layout.js";
import type { Case, GateQuestion, JudgedChange } from "./case.js";
import { Cover, type Coverage } from "./coverage.js";
import { goalOf, type Raising } from "./docket.js";
import { isPassing } from "./file-status.js";
import { Hearing, type JudgedFinding } from "./hearing.js";
import { type Obstacle, obstaclesIn } from "./obstacles.js";
import { type Story, storyOf } from "./story.js";
import type { Verdict } from "./verdict.js";
import { wholeFileCoverage } from "./whole-files.js";

/** What the gate says of a change. */
export interface GateAnswer extends Story {
  files: Coverage[];
  /** The open blockers that bar some file. */
  bars: JudgedFinding[];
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

function decideGate(
  hearing: Hearing,
  change: JudgedChange,
  gate: GateQuestion,
): { answer: GateAnswer; witnesses: Set<Member>; concerned: Lineage[]; shown: Raising[] } {
  const { docket } = hearing;
  const cover = new Cover(hearing, change, gate);
  const files = change.changes.map((shipped) =>
    gate.isOfWholeFiles ? wholeFileCoverage(hearing, shipped) : cover.of(shipped),
  );
  const witnesses = [...new Set(files.flatMap((file) => file.witnesses))];
  const concerned = withInherited(
    hearing,
    witnesses.map((member) => docket.lineageOf(member)),
  );
  const closed = [...cover.closedOn.values()].flat();
  const restsOn = [
    ...new Set([...concerned, ...closed.flatMap(({ fate }) => (fate.by ? [docket.lineageOf(fate.by)] : []))]),
  ];
  const barring = [...new Set([...cover.bars.values()].flat())];
  const { delivery } = gate;
  const unsound = files
    .filter(({ path, status }) => !isPassing(status, false) && isOwnRecordPath(docket.settings, path))
    .map(({ path }) => path);
  const ending = [...cover.ended.values()].flat().map((override) => docket.lineageOf(override));
  const isAdded = ({ members }: Lineage): boolean =>
    members.some(
      (member) => delivery?.keeping(member) === "added" && member.record?.authority.mode === "delivery",
    );
  const told = [...new Set([...concerned, ...ending, ...(delivery ? docket.lineages.filter(isAdded) : [])])];
  const shown = closed.map(({ raising }) => raising);
  const answer = {
    ...storyOf(hearing, told, shown),
    files,
    bars: barring.map((raising) => hearing.describe(raising, hearing.presentFor(raising.review))),
    obstacles: delivery ? obstaclesIn(delivery, new Set(restsOn.map(goalOf)), unsound) : [],
    namesakes: witnesses
      .filter((member) => cover.witnesses.isSecondOfName(member))
      .map(({ record }) => record.subject),
    unpushed: restsOn
      .flatMap(({ records }) => records)
      .filter((member) => delivery?.keeping(member) === "local"),
  };
  return { answer, witnesses: new Set(witnesses), concerned, shown };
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
      if (isWanted || decided?.witnesses.has(member))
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
