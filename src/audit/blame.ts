import type { PlacedFinding } from "../gate/findings/place.js";
import { isAddition, type JudgedStep } from "../gate/history/gaps.js";
import { foremostRecord } from "../gate/history/search.js";
import type { FileStatus } from "../gate/rules/file-status.js";
import { type LineOrigin, lineOrigins } from "../git/blame.js";
import { dateOf, formerNames, type LandedCommit } from "../git/history.js";
import { readObjects } from "../git/objects.js";
import type { Repository } from "../git/repository.js";
import { SUBMODULE_MODE, TREE_MODE, type TreeFile } from "../git/tree.js";
import { withRepository } from "../ledger/ledger.js";
import { unseenWarnings } from "../ledger/read/visibility.js";
import type { LineRange } from "../records/findings.js";
import { seeHelp } from "../util/commands/hints.js";
import { inBackground, invalidValue } from "../util/errors.js";
import { looseText } from "../util/input.js";
import { count, shortHash, someOf } from "../util/text.js";
import { judgeSteps } from "./coverage/judge-steps.js";
import {
  findContent,
  openRelease,
  type Release,
  type ReleaseOptions,
  type ReleaseRange,
  releaseCommand,
} from "./coverage/release.js";
import { findingsOn } from "./coverage/release-findings.js";

export interface BlameOptions extends ReleaseOptions {
  path: string;
  /** One range or several, each `A,B`, `A,+N`, `A,`, `,B` or `A`, as in `git blame -L`. Default: the whole file. */
  lines?: string | readonly string[];
}

/** A run of lines that one commit landed. */
export interface BlamedLines {
  /** Counted from 1. Both are included. */
  start: number;
  end: number;
  commit: string;
  /** When it was committed, as ISO 8601. */
  date: string;
  author: string;
  subject: string;
  /** That of the commit's change to the file, or `unchanged` when the baseline had the lines. */
  status: FileStatus | "unchanged";
  /** The review came after the commit had landed. */
  late: boolean;
  /** The path of the record that decides the status. */
  record: string | null;
  /** As that was typed, and whom the record's signature stands for. With none of the latter, it is self-reported. */
  reviewer: string | null;
  verified_by: string | null;
  /** Where a rule wants approvals: the people, other than its authors, who approved this change. */
  approved_by: string[];
  /** The open and the accepted ones that are about any of these lines. */
  findings: PlacedFinding[];
  /** The lines themselves, without their line ends. */
  text: string[];
}

export interface Blame extends ReleaseRange {
  path: string;
  lines: BlamedLines[];
  /** The open and the accepted ones that are about the file and none of its lines. */
  findings: PlacedFinding[];
  warnings: string[];
}

/** Git looks no further for the NUL that marks a binary file. */
const BYTES_SNIFFED = 8000;

async function linesOf(repo: Repository, { path, mode, id }: TreeFile, instead: string): Promise<string[]> {
  const refuse = (what: string): never => {
    throw invalidValue(
      "path",
      `"${path}" ${what}, so it has no lines to show`,
      `See its status with \`${instead}\`.`,
    );
  };
  if (mode === TREE_MODE || mode === SUBMODULE_MODE)
    refuse(`is a ${mode === TREE_MODE ? "folder" : "submodule"}`);
  const bytes = (await readObjects(repo.objects, [id]))[0]?.bytes ?? refuse("is too large");
  if (bytes.subarray(0, BYTES_SNIFFED).includes(0)) refuse("is binary");
  const text = looseText(bytes);
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** An end past the last line means the last line, as in Git. */
function parseLines(typed: string, total: number): LineRange {
  const refuse = (message: string): never => {
    throw invalidValue("-L", `"${typed}" ${message}`, seeHelp("blame"));
  };
  const [whole, start, plus, end] = /^\s*(\d+)?\s*(?:,\s*(?:(\+)?(\d+))?)?\s*$/.exec(String(typed)) ?? [];
  const [from, to] = [Number(start ?? 1), Number(end ?? Number.POSITIVE_INFINITY)];
  if (whole === undefined || (start ?? end) === undefined || from === 0 || to === 0)
    refuse("is not a range of lines; write it as 10,20 or 10,+5, counting from 1");
  const [first, last] = plus ? [from, from + to - 1] : [Math.min(from, to), Math.max(from, to)];
  if (first > total) refuse(`starts past the end of the file, which has ${count(total, "line")}`);
  return { first, last: Math.min(last, total) };
}

/**
 * Git's blame may follow a rename that was reviewed as a new file. Such lines came with that file.
 * Lines that a merge kept against the baseline came with that merge.
 */
function stepOf(steps: readonly JudgedStep[], commit: string, { line }: Release): JudgedStep | undefined {
  const own = steps.find(({ place }) => line.commits[place]?.id === commit);
  const origin = line.placeOf(commit) ?? -1;
  return own ?? steps.find((step) => step.place > origin && (isAddition(step) || step.isOmission));
}

function joined(origins: readonly LineOrigin[]): LineOrigin[] {
  const runs: LineOrigin[] = [];
  for (const origin of origins) {
    const last = runs.at(-1);
    if (last?.commit === origin.commit && last.end + 1 === origin.start) last.end = origin.end;
    else runs.push({ ...origin });
  }
  return runs;
}

/** Which review saw each line of a file? It writes nothing. */
export function blameFile(options: BlameOptions): Promise<Blame> {
  return withRepository(options, async (repo) => {
    const { commit, named } = await findContent(repo, "blame", options.at, [options.path]);
    const file = named[0] as TreeFile;
    const { path } = file;
    const coverage = releaseCommand("coverage", { ...options, lines: undefined }, [options.path]);
    const text = await linesOf(repo, file, coverage);
    const ranges = [options.lines ?? []].flat().map((typed) => parseLines(typed, text.length));
    const blaming = inBackground(
      Promise.all([lineOrigins(repo, commit, path, ranges), formerNames(repo, commit, path)]),
    );
    const release = await openRelease(repo, commit, "blame", options, [options.path]);
    const history = release.histories.get(path);
    const { stepsOf, warnings } = await judgeSteps(release, history ? [history] : [], false);
    const steps = (history && stepsOf.get(history)) ?? [];
    const [origins, names] = await blaming;
    const findings = await findingsOn(release, path, names);

    const commitOf = (step: JudgedStep | undefined): string | undefined =>
      step && release.line.commits[step.place]?.id;
    const landed = origins.map((run) => ({
      ...run,
      commit: commitOf(stepOf(steps, run.commit, release)) ?? run.commit,
    }));
    const commits = new Map(release.commits.map((landed) => [landed.id, landed]));
    const lines = joined(landed).map((run): BlamedLines => {
      const landed = commits.get(run.commit) as LandedCommit;
      const step = stepOf(steps, run.commit, release);
      // Whoever reviewed only an earlier version gets no credit for this one.
      const record =
        step && step.answer.status !== "changed_since_review" ? foremostRecord(step.answer) : undefined;
      const isOnRun = ({ place }: PlacedFinding): boolean =>
        (place?.line ?? Number.POSITIVE_INFINITY) <= run.end && (place?.end_line ?? 0) >= run.start;
      return {
        ...run,
        date: dateOf(landed),
        author: landed.author,
        subject: landed.subject,
        status: step?.answer.status ?? "unchanged",
        late: step?.late ?? false,
        record: record?.path ?? null,
        reviewer: record?.reviewer ?? null,
        verified_by: record?.signer ?? null,
        approved_by: step?.answer.approved?.people ?? [],
        findings: findings.filter(isOnRun),
        text: text.slice(run.start - 1, run.end),
      };
    });

    const shown = new Set(lines.map((run) => run.commit));
    const failed = steps.filter(({ passes }) => !passes).flatMap((step) => commitOf(step) ?? []);
    const hidden = failed.filter((id) => !shown.has(id)).map(shortHash);
    if (hidden.length > 0)
      warnings.push(
        `No line here comes from ${someOf(hidden)}, whose change to this file did not pass, as when it only removed lines. See \`${coverage}\`.`,
      );
    return {
      path,
      ...release.range,
      lines,
      findings: findings.filter(({ place }) => place?.line === null),
      warnings: [...warnings, ...unseenWarnings(release.found.ledger, failed.length === 0)],
    };
  });
}
