import type { GateVerdict } from "../gate/gate.js";
import type { CommitVerdict } from "../gate/history/search.js";
import { findLandedRecords, LandedHistory, readMainLine } from "../gate/read/landed-history.js";
import type { GateDecision } from "../gate/rules/blocker-history.js";
import { type FileStatus, isPassing, worst } from "../gate/rules/file-status.js";
import { dateOf, firstParents, type LandedCommit } from "../git/history.js";
import { LATEST_TIME } from "../git/tree.js";
import { withRepository } from "../ledger/ledger.js";
import { INCOMPLETE, unseenWarnings } from "../ledger/read/visibility.js";
import { requireCommit, resolveBase } from "../ledger/snapshot/base.js";
import type { CheckOptions } from "../review/check/check.js";
import { seeHelp } from "../util/commands/hints.js";
import { inBackground, refusal } from "../util/errors.js";
import { type PeriodOptions, parsePeriod } from "../util/period.js";
import { nameWords, shortHash, withReason } from "../util/text.js";

/** `base` here is where to stop: its own commits get no row. */
export interface CheckEachOptions extends Omit<CheckOptions, "explain">, PeriodOptions {}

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
  landed: LandedCommit,
  { files: steps, findings, decisions }: CommitVerdict,
  strict: boolean,
): CheckedCommit {
  const joined = (texts: readonly (string | null)[]): string | null =>
    [...new Set(texts.filter(Boolean))].join("; ") || null;
  const describe = ({ form, owner, verified_owner, rationale }: GateDecision): string =>
    withReason(
      `${nameWords(owner, verified_owner)}${form === "withdraw" ? " withdrew a report" : ""}`,
      rationale,
    );
  const files = steps.map(({ path, status, records, reason, approved }) => ({
    path,
    status,
    record: records.at(-1)?.path ?? null,
    reason,
    ...(approved && { approved_by: approved.people }),
  }));
  // Whoever reviewed only an earlier version gets no credit for this one.
  const credited = steps.flatMap((step) => (step.status === "changed_since_review" ? [] : step.records));
  const records = [...new Map(credited.map((record) => [record.sha256, record])).values()];
  const status = worst(files.map((file) => file.status));
  return {
    commit: landed.id,
    date: dateOf(landed),
    author: landed.author,
    subject: landed.subject,
    ok: isPassing(status, strict),
    status,
    late: steps.some(({ late }) => late),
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
  const { from, to } = parsePeriod(options, seeHelp("check"));
  return withRepository(options, async (repo) => {
    const head = await requireCommit(repo, "--head", options.head);
    const stop =
      options.base === undefined ? null : await resolveBase(repo, { given: options.base, configured: null });
    const finding = inBackground(findLandedRecords(repo, head));
    const [all, asked] = await Promise.all([
      firstParents(repo, head, null),
      stop && firstParents(repo, head, stop.commit),
    ]);
    const listed = asked ?? all;
    const inPeriod = ({ time }: LandedCommit): boolean => time >= from && time <= to;
    if (repo.layout.shallow && listed[0]?.parent === null && listed[0].time >= from)
      throw refusal("incomplete_history", "This clone's history ends inside that period.", INCOMPLETE);

    const found = await finding;
    const first = listed.findIndex(inPeriod);
    const { line, start } = await readMainLine(
      found,
      all,
      first < 0 ? all.length : all.length - listed.length + first,
    );
    const history = await LandedHistory.open(found, line);
    const strict = options.strict ?? false;
    const places = line.commits.flatMap((landed, place) =>
      place >= start && inPeriod(landed) ? [place] : [],
    );
    const commits: CheckedCommit[] = [];
    await history.judgeEach(places, strict, (verdict, place) =>
      commits.push(rowOf(line.commitAt(place), verdict, strict)),
    );
    const warnings = unseenWarnings(found.ledger);
    for (const { id } of listed.filter(({ time }) => time === LATEST_TIME))
      warnings.push(
        `Commit ${shortHash(id)} is dated after the year 9999, and counts as made at the end of it.`,
      );
    warnings.push(...history.warnings);
    if (places.length === 0) warnings.push("No commit landed in that period.");
    return { ok: commits.every(({ ok }) => ok), commits, warnings };
  });
}
