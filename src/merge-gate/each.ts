import type { GateVerdict } from "../facts/merge-gate.js";
import { dateOf, firstParents, type Landing } from "../git/history.js";
import { LATEST_TIME } from "../git/tree.js";
import { type FileStatus, isPassing, worst } from "../judge/file-status.js";
import type { GateDecision } from "../judge/story.js";
import { withRepository } from "../ledger/ledger.js";
import { INCOMPLETE, unseenWarnings } from "../ledger/read/visibility.js";
import { requireCommit, resolveBase } from "../snapshot/base.js";
import { inBackground, refusal, seeHelp } from "../support/errors.js";
import { type PeriodOptions, parsePeriod } from "../support/period.js";
import { shortHash } from "../support/text.js";
import type { CheckOptions } from "./check.js";
import type { JudgedCommit } from "./commit-judge.js";
import { findLandedRecords, LandedHistory, readChanges } from "./landed-history.js";
import { Landings, LONGEST_SERIES } from "./series.js";

/** `base` here is where to stop: its own commits get no row. */
export interface CheckEachOptions extends CheckOptions, PeriodOptions {}

export interface CheckedCommit extends GateVerdict {
  commit: string;
  /** When it was committed, as ISO 8601. */
  date: string;
  author: string;
  subject: string;
  ok: boolean;
  /** The worst of its files'. */
  status: FileStatus;
  /** Its review was recorded after it had landed. */
  late: boolean;
  /** These sum up `records`, joined by "; ". */
  reviewer: string | null;
  signed: boolean;
  override: string | null;
  record: string | null;
  decisions: GateDecision[];
}

export interface CheckedCommits {
  ok: boolean;
  /** Oldest first. */
  commits: CheckedCommit[];
  warnings: string[];
}

function rowOf(
  landing: Landing,
  { files, records: all, findings, late, answer: { decisions } }: JudgedCommit,
  strict: boolean,
): CheckedCommit {
  const joined = (texts: readonly (string | null)[]): string | null =>
    [...new Set(texts.filter(Boolean))].join("; ") || null;
  const describe = ({ form, owner, rationale }: GateDecision): string =>
    `${owner}${form === "withdraw" ? " withdrew a report" : ""}: ${rationale}`;
  // Whoever reviewed only an earlier version gets no credit for this one.
  const outrun = (path: string): boolean =>
    files.some((file) => file.record === path) &&
    files.every((file) => file.record !== path || file.status === "changed_since_review");
  const records = all.filter(({ path }) => !outrun(path));
  const status = worst(files.map((file) => file.status));
  return {
    commit: landing.id,
    date: dateOf(landing),
    author: landing.author,
    subject: landing.subject,
    ok: isPassing(status, strict),
    status,
    late: late.size > 0,
    reviewer: joined(records.map(({ reviewer }) => reviewer)),
    signed: records.length > 0 && records.every(({ signed }) => signed),
    override: joined(decisions.map(describe)),
    record: joined(records.map(({ path }) => path)),
    files,
    records,
    findings,
    decisions,
  };
}

/** Was everything that landed in a period reviewed? One row per first-parent commit, each under the settings of its parent. */
export async function checkEachCommit(options: CheckEachOptions = {}): Promise<CheckedCommits> {
  const commits: CheckedCommit[] = [];
  const { ok, warnings } = await forEachCheckedCommit(options, (row) => commits.push(row));
  return { ok, commits, warnings };
}

/** The same, but it hands over each row and keeps none. */
export async function forEachCheckedCommit(
  options: CheckEachOptions,
  visit: (row: CheckedCommit) => void,
): Promise<Omit<CheckedCommits, "commits">> {
  const { from, to } = parsePeriod(options, seeHelp("check"));
  return withRepository(options, async (repo) => {
    const head = await requireCommit(repo, "--head", options.head);
    const stop =
      options.base === undefined ? null : await resolveBase(repo, { given: options.base, configured: null });
    const finding = inBackground(findLandedRecords(repo, head));
    const all = await firstParents(repo, head, stop?.commit ?? null);
    const inPeriod = ({ time }: Landing): boolean => time >= from && time <= to;
    if (repo.layout.shallow && all[0]?.parent === null && all[0].time >= from)
      throw refusal("incomplete_history", "This clone's history ends inside that period.", INCOMPLETE);
    // A series of commits can cross either end of the period.
    const first = Math.max(all.findIndex(inPeriod) - LONGEST_SERIES, 0);
    const landings = all.slice(first, all.findLastIndex(inPeriod) + LONGEST_SERIES);

    const [found, diffs] = await Promise.all([finding, readChanges(repo, landings)]);
    const history = await LandedHistory.open(found, new Landings(landings, diffs, found.ledger.settings));
    const strict = options.strict ?? false;
    let ok = true;
    const places = landings.flatMap((landing, place) => (inPeriod(landing) ? [place] : []));
    await history.judgeEach(places, strict, (judged, place) => {
      const row = rowOf(landings[place] as Landing, judged, strict);
      ok &&= row.ok;
      visit(row);
    });

    const warnings = unseenWarnings(found.ledger);
    for (const { id } of all.filter(({ time }) => time === LATEST_TIME))
      warnings.push(
        `Commit ${shortHash(id)} is dated after the year 9999, and counts as made at the end of it.`,
      );
    warnings.push(...history.warnings);
    if (places.length === 0) warnings.push("No commit landed in that period.");
    return { ok, warnings };
  });
}
