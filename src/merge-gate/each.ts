import { GateRecords, HEAD_TIP, listsAny, mayConcern } from "../facts/gate-records.js";
import { GitFacts } from "../facts/git-facts.js";
import { type GateVerdict, MergeGate } from "../facts/merge-gate.js";
import type { FileChange } from "../git/diff.js";
import { diffEach, firstParents, type Landing } from "../git/history.js";
import { LATEST_TIME } from "../git/tree.js";
import { type FileStatus, isPassing, worst } from "../judge/file-status.js";
import type { OverrideSummary } from "../judge/verdict.js";
import { anchorsBeingPushed } from "../ledger/anchors.js";
import { type Ledger, openLedger, withRepository } from "../ledger/ledger.js";
import { indexLedger, ledgerTips } from "../ledger/read/find.js";
import type { RecordFile } from "../ledger/read/store.js";
import { INCOMPLETE, unseenWarnings } from "../ledger/read/visibility.js";
import { allowedSignersAt } from "../ledger/read/vouching.js";
import { isLedgerPath } from "../settings/layout.js";
import { DEFAULT_SETTINGS, SETTINGS_FILE, settingsAt } from "../settings/settings.js";
import { resolveBase } from "../snapshot/base.js";
import { refusal, seeHelp, unlessFailing } from "../support/errors.js";
import { type PeriodOptions, parsePeriod } from "../support/period.js";
import { shortHash } from "../support/text.js";
import { type CheckOptions, resolveHead } from "./check.js";
import { CommitJudge } from "./commit-judge.js";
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
}

export interface CheckedCommits {
  ok: boolean;
  /** Oldest first. */
  commits: CheckedCommit[];
  warnings: string[];
}

function rowOf(
  landing: Landing,
  { files, records: all, findings, late }: GateVerdict & { late: boolean },
  strict: boolean,
): CheckedCommit {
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
    late,
    reviewer: joined(records.map(({ reviewer }) => reviewer)),
    signed: records.length > 0 && records.every(({ signed }) => signed),
    override: joined(records.flatMap(({ overrides }) => overrides.map(describe))),
    record: joined(records.map(({ path }) => path)),
    files,
    records,
    findings,
  };
}

/** The records in the head, the ledger branch and the anchors that concern some changed file or commit. */
async function gatherFor(ledger: Ledger, head: string, { paths, marks }: Landings): Promise<GateRecords> {
  const landed = new Set(marks);
  const { ref } = ledger.settings;
  const tips = [
    { ref: HEAD_TIP, commit: head },
    ...(ref ? await ledgerTips({ ...ledger, branch: ref }) : []),
  ];
  const pick = (file: RecordFile, bytes: Buffer): boolean =>
    paths.has(file.path) || mayConcern(bytes, paths) || listsAny(bytes, landed);
  const index = await indexLedger(ledger, tips, anchorsBeingPushed());
  return GateRecords.read(
    ledger.repo,
    index,
    pick,
    tips.map(({ commit }) => commit),
  );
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
    const ledger = await openLedger(repo, settingsAt(repo.objects, head));
    const line = new Landings(landings, diffs, (path) => isLedgerPath(ledger.settings, path));
    const warnings = unseenWarnings(ledger);
    for (const { id } of all.filter(({ time }) => time === LATEST_TIME))
      warnings.push(
        `Commit ${shortHash(id)} is dated after the year 9999, and counts as made at the end of it.`,
      );
    const commits: CheckedCommit[] = [];
    let evidence = await gatherFor(ledger, head, line);
    warnings.push(...evidence.tooNewWarnings());
    const facts = new GitFacts(repo, head, async () => [head]);
    const commitJudge = new CommitJudge(ledger, line, evidence.groups);
    let gate: MergeGate | undefined;
    for (const [place, landing] of landings.entries()) {
      if (inPeriod(landing)) {
        if (!gate) {
          const read = await unlessFailing("invalid_input", settingsAt(repo.objects, landing.parent), null);
          const unread = `The settings before ${shortHash(landing.id)} cannot be read, so the defaults apply there.`;
          if (!read) warnings.push(unread);
          const settings = read ?? DEFAULT_SETTINGS;
          evidence = evidence.withoutSignatures();
          gate = new MergeGate(
            evidence,
            facts,
            settings,
            await allowedSignersAt(repo, landing.parent, settings),
          );
        }
        commits.push(rowOf(landing, await commitJudge.judge(gate, place), options.strict ?? false));
      }
      const rules = [SETTINGS_FILE, gate?.settings.allowed_signers];
      if (line.changesAt(place).some(({ path }) => rules.includes(path))) gate = undefined;
    }
    if (commits.length === 0) warnings.push("No commit landed in that period.");
    return { ok: commits.every(({ ok }) => ok), commits, warnings };
  });
}
