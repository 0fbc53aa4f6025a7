import { allowedSignersAt } from "../audit/signatures.js";
import type { FileChange } from "../git/diff.js";
import { diffEach, firstParents, type Landing } from "../git/history.js";
import { LATEST_TIME } from "../git/tree.js";
import type { OverrideSummary } from "../judge/verdict.js";
import { openLedger, withRepository } from "../ledger/ledger.js";
import { INCOMPLETE, unseenWarnings } from "../ledger/read/visibility.js";
import { toStamp } from "../record/time.js";
import { DEFAULT_SETTINGS, SETTINGS_FILE, settingsAt } from "../settings/settings.js";
import { resolveBase } from "../snapshot/base.js";
import { refusal, seeHelp, unlessFailing } from "../support/errors.js";
import { groupBy } from "../support/groups.js";
import { type PeriodOptions, parsePeriod } from "../support/period.js";
import { shortHash } from "../support/text.js";
import { type CheckOptions, resolveHead } from "./check.js";
import { type FileStatus, isPassing, worst } from "./coverage.js";
import { GateRecords } from "./gate-records.js";
import { type GateVerdict, MergeGate } from "./merge-gate.js";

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
  /** These sum up `records`, joined by "; ". */
  reviewer: string | null;
  signed: boolean;
  override: string | null;
  record: string | null;
}

export interface CheckedCommits {
  ok: boolean;
  /** Oldest first. */
  commits: CheckedCommit[];
  warnings: string[];
}

const LONGEST_SERIES = 50;

/**
 * After a rebase merge or a fast-forward, one reviewed change lands as several commits. This gives the
 * unbroken runs of a file's changes that one is part of. A run that comes back to a state covers nothing.
 */
function seriesAround(change: FileChange, series: readonly FileChange[]): FileChange[] {
  const at = series.indexOf(change);
  const wider: FileChange[] = [];
  for (let first = at; first >= Math.max(at - LONGEST_SERIES, 0); first--) {
    const states = new Set([series[first]?.old_id]);
    for (const [offset, last] of series.slice(first, at + LONGEST_SERIES).entries()) {
      if (states.has(last.new_id)) break;
      states.add(last.new_id);
      const start = series[first] ?? change;
      if (first + offset >= at && offset > 0)
        wider.push({ ...last, old_id: start.old_id, old_mode: start.old_mode });
    }
  }
  return wider;
}

function rowOf(landing: Landing, { files, records: all }: GateVerdict, strict: boolean): CheckedCommit {
  const joined = (texts: readonly (string | null)[]): string | null =>
    [...new Set(texts.filter(Boolean))].join("; ") || null;
  const describe = ({ owner, rationale }: OverrideSummary): string => `${owner}: ${rationale}`;
  // Whoever reviewed only an earlier version gets no credit for this one.
  const outrun = (path: string): boolean =>
    files.some((file) => file.record === path) &&
    files.every((file) => file.record !== path || file.status === "changed_since_review");
  const records = all.filter(({ path }) => !outrun(path));
  const status = worst(files.map((file) => file.status));
  return {
    commit: landing.id,
    date: new Date(landing.time).toISOString().replace(".000", ""),
    author: landing.author,
    subject: landing.subject,
    ok: isPassing(status, strict),
    status,
    reviewer: joined(records.map(({ reviewer }) => reviewer)),
    signed: records.length > 0 && records.every(({ signed }) => signed),
    override: joined(records.flatMap(({ overrides }) => overrides.map(describe))),
    record: joined(records.map(({ path }) => path)),
    files,
    records,
  };
}

/** Was everything that landed in a period reviewed? One row per first-parent commit, each under the settings of its parent. */
export async function checkEachCommit(options: CheckEachOptions = {}): Promise<CheckedCommits> {
  const { from, to } = parsePeriod(options, seeHelp("check"));
  return withRepository(options, async (repo) => {
    const head = await resolveHead(repo, options.head);
    const stop =
      options.base === undefined ? null : await resolveBase(repo, { given: options.base, configured: null });
    const all = await firstParents(repo, head, stop?.commit ?? null);
    const inPeriod = ({ time }: Landing): boolean => time >= from && time <= to;
    if (repo.layout.shallow && all[0]?.parent === null && all[0].time >= from)
      throw refusal("incomplete_history", "This clone's history ends inside that period.", INCOMPLETE);
    // A series of commits can cross either end of the period.
    const first = Math.max(all.findIndex(inPeriod) - LONGEST_SERIES, 0);
    const landings = all.slice(first, all.findLastIndex(inPeriod) + LONGEST_SERIES);

    const diffs: FileChange[][] = [];
    const pairs = landings.map(({ id, parent }) => ({ from: parent, to: id }));
    await diffEach(repo, pairs, (changes, index) => {
      diffs[index] = changes;
    });
    const series = groupBy(diffs.flat(), ({ path }) => path);
    const paths = new Set(series.keys());
    const ledger = await openLedger(repo, settingsAt(repo.objects, head));
    const warnings = unseenWarnings(ledger);
    for (const { id } of all.filter(({ time }) => time === LATEST_TIME))
      warnings.push(
        `Commit ${shortHash(id)} is dated after the year 9999, and counts as made at the end of it.`,
      );
    const commits: CheckedCommit[] = [];
    let evidence = await GateRecords.gather(ledger, head, diffs.flat(), null);
    warnings.push(...evidence.tooNewWarnings());
    let current: { gate: MergeGate; signers: string | null } | undefined;
    for (const [index, landing] of landings.entries()) {
      const changes = diffs[index] ?? [];
      if (inPeriod(landing)) {
        if (!current) {
          const read = await unlessFailing("invalid_input", settingsAt(repo.objects, landing.parent), null);
          const unread = `The settings before ${shortHash(landing.id)} cannot be read, so the defaults apply there.`;
          if (!read) warnings.push(unread);
          const settings = read ?? DEFAULT_SETTINGS;
          const allowedSigners = await allowedSignersAt(repo, landing.parent, settings);
          evidence = evidence.withoutSignatures();
          const gate = new MergeGate(repo, evidence, { settings, allowedSigners, paths });
          current = { gate, signers: settings.allowed_signers };
        }
        // What was last touched a quarter of a year before a commit is not what it carries.
        const [since, until] = [landing.time - 92 * 86_400_000, landing.time].map((time) =>
          toStamp(new Date(time)),
        ) as [string, string];
        const judged = await current.gate.judge(changes, {
          isSpent: ({ records }) => records.every(({ record }) => record.reviewedAt < since),
          isEarlierVersion: ({ change, by }, shipped) =>
            change.old_id === shipped.old_id && by.member.record.reviewedAt <= until,
          widen: (change) => seriesAround(change, series.get(change.path) ?? []),
        });
        commits.push(rowOf(landing, judged, options.strict ?? false));
      }
      if (changes.some(({ path }) => path === SETTINGS_FILE || path === current?.signers))
        current = undefined;
    }
    if (commits.length === 0) warnings.push("No commit landed in that period.");
    return { ok: commits.every(({ ok }) => ok), commits, warnings };
  });
}
