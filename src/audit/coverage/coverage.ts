import type { CheckedRecord } from "../../gate/checked.js";
import type { CoverageStatus } from "../../gate/history/gaps.js";
import { coverageStatusOf, gapsAmong, isSeen, type JudgedStep } from "../../gate/history/gaps.js";
import type { NextBy } from "../../gate/next/actions.js";
import type { FileStatus } from "../../gate/rules/file-status.js";
import { dateOf, type LandedCommit } from "../../git/history.js";
import { listFiles, TREE_MODE } from "../../git/tree.js";
import { withRepository } from "../../ledger/ledger.js";
import { unseenWarnings } from "../../ledger/read/visibility.js";
import { isOwnRecordPath, isRecordOrSignature } from "../../settings/layout.js";
import { seeHelp } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { compareUtf8, isInFolder } from "../../util/paths.js";
import { count, someOf } from "../../util/text.js";
import { type Closing, closingReviews, type OpenFile } from "./closing-reviews.js";
import { judgeSteps } from "./judge-steps.js";
import { findContent, openRelease, type ReleaseOptions, type ReleaseRange } from "./release.js";

export interface CoverageOptions extends ReleaseOptions {
  /** Files or folders. Default: all that the commit holds. */
  paths?: readonly string[];
  /** Count `unseen`, `validated` and `overridden` changes as gaps too. */
  strict?: boolean;
}

/** A change to a file that did not pass. */
export interface Gap {
  commit: string;
  /** When it was committed, as ISO 8601. */
  date: string;
  author: string;
  subject: string;
  /** The file's name in that commit. */
  path: string;
  status: FileStatus;
  reason: string | null;
  /** The command that closes it. */
  next: string;
}

export interface CoveredFile {
  path: string;
  status: CoverageStatus;
  /** Some change to it passes by a review that came after it had landed. */
  late: boolean;
  /** Some change to it passes though its reviewers were not shown it, as with a binary file. */
  unseen: boolean;
  /** The paths of the records that pass its changes, oldest change first. */
  records: string[];
  /** Where a rule wants approvals: the people who approved any of its changes. */
  approved_by?: string[];
  gaps: Gap[];
}

export interface ReleaseCoverage extends ReleaseRange {
  ok: boolean;
  tree: string;
  /** The files and folders that were asked about. `.` is all. */
  paths: string[];
  strict: boolean;
  /** The auditor's own signers file, if one took the place of the repository's. */
  allowed_signers?: string;
  /** How many of `files` have each status, and how many are late. */
  totals: Record<CoverageStatus | "late", number>;
  files: CoveredFile[];
  /** The files whose deletion is a gap. */
  deleted: CoveredFile[];
  /** Each record that a file names, once. */
  records: CheckedRecord[];
  closings: Closing[];
  next: string | null;
  next_by: NextBy | null;
  warnings: string[];
}

/** Was all that ships in a commit reviewed? It gives each file one status, and writes nothing. */
export function getCoverage(options: CoverageOptions = {}): Promise<ReleaseCoverage> {
  return withRepository(options, async (repo) => {
    const { paths: typed = [], strict = false } = options;
    if (!Array.isArray(typed)) throw invalidValue("paths", "must be a list", seeHelp("coverage"));
    const { commit, tree, named } = await findContent(repo, "coverage", options.at, typed);
    const release = await openRelease(repo, commit, "coverage", options, typed);
    const { ledger } = release.found;
    const roots = named.length > 0 ? named : [{ path: ".", mode: TREE_MODE, id: tree }];
    const inFolders = await listFiles(
      repo.objects,
      roots.filter(({ mode }) => mode === TREE_MODE),
    );
    const shipped = new Map(
      [...inFolders.flat(), ...roots.filter(({ mode }) => mode !== TREE_MODE)].map((file) => [
        file.path,
        file,
      ]),
    );

    const isRecord = (path: string): boolean => isRecordOrSignature(ledger.settings, path);
    const isAsked = (path: string): boolean => roots.some((root) => isInFolder(path, root.path));
    // A record that is gone does not ship. Whether it may be is the audit's question.
    const asked = [...release.histories.values()].filter(
      ({ path }) => shipped.has(path) || (!isRecord(path) && isAsked(path)),
    );
    const { stepsOf, warnings } = await judgeSteps(release, asked, strict);
    const stepsByPath = new Map([...stepsOf].map(([{ path }, steps]) => [path, steps]));
    const open = [...stepsByPath]
      .map(
        ([path, steps]): OpenFile => ({
          path,
          file: shipped.get(path) ?? null,
          missed: gapsAmong(steps, isRecord(path)),
        }),
      )
      .filter(({ missed }) => missed.length > 0)
      .sort((left, right) => compareUtf8(left.path, right.path));
    const { closings, closingOf } = await closingReviews(release, open);

    const missedByPath = new Map(open.map(({ path, missed }) => [path, missed]));
    const records = new Map<string, CheckedRecord>();
    const gapOf = (step: JudgedStep): Gap => {
      const landed = release.line.commits[step.place] as LandedCommit;
      const { id, author, subject } = landed;
      const { status, reason } = step.answer;
      const next = (closingOf.get(step) as Closing).command;
      return {
        commit: id,
        date: dateOf(landed),
        author,
        subject,
        path: step.change.path,
        status,
        reason,
        next,
      };
    };
    const describe = (path: string): CoveredFile => {
      const [steps, missed] = [stepsByPath.get(path) ?? [], missedByPath.get(path) ?? []];
      const own = steps.filter(isSeen).flatMap((step) => step.answer.records);
      for (const record of own) records.set(record.sha256, record);
      const approvers = new Set(steps.filter(isSeen).flatMap(({ answer }) => answer.approved?.people ?? []));
      return {
        path,
        status: coverageStatusOf(steps, missed),
        late: steps.some(({ late }) => late),
        unseen: steps.some(({ passes, answer }) => passes && answer.status === "unseen"),
        records: [...new Set(own.map((record) => record.path))],
        ...(approvers.size > 0 && { approved_by: [...approvers] }),
        gaps: missed.map(gapOf),
      };
    };
    const files = [...shipped.keys()].sort(compareUtf8).map(describe);
    const deleted = open.filter(({ file }) => !file).map(({ path }) => describe(path));
    const ok = open.length === 0;
    const lost = [...release.histories.keys()].filter(
      (path) => isOwnRecordPath(ledger.settings, path) && !shipped.has(path) && isAsked(path),
    );
    if (lost.length > 0)
      warnings.push(
        `${count(lost.length, "record")} left the tree in this period: ${someOf(lost, 3)}. See ${mention("audit")}.`,
      );
    if (release.range.since === commit)
      warnings.push("It starts and ends at the same commit, so nothing was checked.");
    return {
      ok,
      ...release.range,
      tree,
      paths: roots.map(({ path }) => path),
      strict,
      ...(options.allowedSigners && { allowed_signers: options.allowedSigners }),
      totals: totalsOf(files),
      files,
      deleted,
      records: [...records.values()],
      closings,
      next: closings[0]?.command ?? null,
      next_by: closings[0]?.by ?? null,
      warnings: [...warnings, ...unseenWarnings(ledger, ok)],
    };
  });
}

export function totalsOf(files: readonly CoveredFile[]): ReleaseCoverage["totals"] {
  const totals = { unchanged: 0, covered: 0, ignored: 0, gap: 0, late: 0 };
  for (const { status, late } of files) {
    totals[status]++;
    totals.late += Number(late);
  }
  return totals;
}
