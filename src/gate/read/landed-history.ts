import type { FileChange } from "../../git/diff.js";
import type { LandedCommit } from "../../git/history.js";
import { authoredCommits, diffLandedCommits } from "../../git/history.js";
import { emptyTree } from "../../git/objects.js";
import { descendantsOf } from "../../git/refs.js";
import { Renames } from "../../git/renames.js";
import type { Repository } from "../../git/repository.js";
import { anchorsBeingPushed } from "../../ledger/anchors.js";
import type { Ledger } from "../../ledger/ledger.js";
import { openLedger } from "../../ledger/ledger.js";
import {
  addToIndex,
  baseTips,
  indexLedger,
  ledgerBranchTips,
  ledgerTips,
  ledgerWarnings,
} from "../../ledger/read/find.js";
import type { RecordFileSet, Tip } from "../../ledger/read/store.js";
import { isLedgerPath } from "../../settings/layout.js";
import type { Policy } from "../../settings/policy.js";
import { asOf, policyAt, readableSettingsAt, withSigners } from "../../settings/policy.js";
import type { Settings } from "../../settings/settings.js";
import { DEFAULT_SETTINGS, SETTINGS_FILE, settingsAt } from "../../settings/settings.js";
import type { OwnSigners } from "../../settings/signers.js";
import { describeProblems, inBackground } from "../../util/errors.js";
import { shortHash } from "../../util/text.js";
import { Evidence } from "../evidence/evidence.js";
import { Gate } from "../gate.js";
import { isDeletion } from "../history/gaps.js";
import { MainLine, placesIn } from "../history/main-line.js";
import type { CommitVerdict } from "../history/search.js";
import { HistorySearch } from "../history/search.js";
import { HEAD_TIP } from "../proposal.js";
import type { Inspection } from "../rules/input.js";
import type { GitHistory } from "./gate-source.js";
import { GitSource } from "./gate-source.js";

/** The records that may speak of what has landed up to `head`. */
export interface LandedLedger {
  ledger: Ledger;
  head: string;
  index: RecordFileSet;
  /** Where they were looked for, besides the anchors and the `review/` branches. */
  tips: Tip[];
  /** An auditor's own signers file, in place of the one that each commit had. */
  signers?: OwnSigners | undefined;
}

/** Adds what a tip holds under some settings, and what the ledger branch that those name does. */
async function lookIn({ ledger, index, tips }: LandedLedger, tip: Tip, settings: Settings): Promise<void> {
  const all = [tip, ...(await ledgerBranchTips({ ...ledger, settings }))];
  const isNew = ({ ref }: Tip): boolean => !tips.some((known) => known.ref === ref);
  const unread = settings.dir === ledger.settings.dir ? all.filter(isNew) : all;
  if (unread.length > 0) await addToIndex(ledger.repo, index, unread, settings);
  tips.push(...all.filter(isNew));
}

/** A review that comes after a commit cannot be in it, so the checkout and the default branch are searched too. */
export async function findLandedRecords(repo: Repository, head: string): Promise<LandedLedger> {
  const ledger = await openLedger(repo, settingsAt(repo.objects, head));
  const [own, later] = await Promise.all([
    ledgerBranchTips(ledger),
    Promise.all([ledgerTips(ledger), baseTips(ledger)]),
  ]);
  const tips = [
    ...new Map(
      [{ ref: HEAD_TIP, commit: head }, ...own, ...later.flat()].map((tip) => [tip.ref, tip]),
    ).values(),
  ];
  const index = await indexLedger(ledger, { tips, moreAnchors: anchorsBeingPushed() });
  const found = { ledger, head, tips, index };
  for (const tip of later.flat()) await lookIn(found, tip, await readableSettingsAt(repo, tip.commit));
  return found;
}

/** Where the earliest reviewed work begins, if that is before `start`. A series can reach no further back. */
function earliestWork({ index }: LandedLedger, commits: readonly LandedCommit[], start: number): number {
  const bases = new Set(index.files().flatMap(({ indexed }) => indexed?.outline?.base ?? []));
  if (bases.size === 0) return start;
  // With no base on the line, history has been rewritten, and the work may be anywhere.
  return Math.min(commits.findIndex(({ id }) => bases.has(id)) + 1, start);
}

/** The main line from `start` on, with as much before it as any review reaches. The changes in `known` are not read again. */
export async function readMainLine(
  found: LandedLedger,
  all: readonly LandedCommit[],
  start: number,
  known = new Map<LandedCommit, FileChange[]>(),
): Promise<{ line: MainLine; start: number }> {
  const { repo, settings } = found.ledger;
  const first = earliestWork(found, all, start);
  const commits = all.slice(first);
  const tips = found.tips.map(({ commit }) => commit);
  const later = inBackground(descendantsOf(repo, found.head, ...tips));
  await diffLandedCommits(
    repo,
    commits.filter((commit) => !known.has(commit)),
    (changes, commit) => known.set(commit, changes),
  );
  const diffs = commits.map((commit) => known.get(commit) ?? []);
  const before = async (): Promise<FileChange[][]> => {
    const earlier = all.slice(0, first);
    const unknown = earlier.filter((commit) => !known.has(commit));
    await diffLandedCommits(repo, unknown, (changes, commit) => known.set(commit, changes));
    return earlier.map((commit) => known.get(commit) ?? []);
  };
  const startTime = all.slice(0, first).reduce((latest, { time }) => Math.max(latest, time), 0);
  const ends = {
    start: emptyTree(repo.layout.format),
    startTime,
    tip: HEAD_TIP,
    beyond: await later,
    before,
  };
  return {
    line: new MainLine(commits, diffs, ends, (path) => isLedgerPath(settings, path)),
    start: start - first,
  };
}

/** Git answers the questions of many commits in the time that it takes for one's. */
const COMMITS_AT_ONCE = 64;

/** The policy before each commit of a line. It is read again only after a commit that changes its files. */
async function policiesOn({ ledger: { repo }, signers }: LandedLedger, line: MainLine): Promise<Policy[]> {
  const policies: Policy[] = [];
  let file: string | null = null;
  for (const [place, time] of line.landingTimes().entries()) {
    let policy = policies.at(-1);
    const isChanged = ({ path }: FileChange): boolean => path === SETTINGS_FILE || path === file;
    if (!policy || line.changesAt(place - 1).some(isChanged)) {
      policy = await policyAt(repo, line.commitAt(place).parent);
      file = policy.settings.allowed_signers;
      if (signers) policy = withSigners(policy, signers.file, signers.text);
    }
    policies.push(asOf(policy, time));
  }
  return policies;
}

function historyOf({ ledger: { repo }, tips }: LandedLedger, line: MainLine): GitHistory {
  const renames = new Renames(repo);
  const formerNames = async (path: string, before: number): Promise<string[]> => {
    const place = line.historyOf(path).additions.findLast((at) => at <= before);
    const { id, parent } = line.commits[place ?? -1] ?? {};
    if (place === undefined || !id || !parent || !line.changesAt(place).some(isDeletion)) return [];
    const [name] = [...(await renames.between(parent, id))].find(([, later]) => later === path) ?? [];
    return name === undefined ? [] : [name, ...(await formerNames(name, place - 1))];
  };
  /** Whoever makes a merge did not write what it brings. */
  const commitsAt = async (place: number): Promise<Inspection["commits"]> => {
    const { id, parents, author } = line.commitAt(place);
    return parents.length > 1
      ? authoredCommits(repo, [id, `^${parents[0]}`])
      : [{ author, changes: line.changesAt(place) }];
  };
  return {
    revisions: tips.map(({ commit }) => commit),
    async commitsOf({ landed }) {
      return (await Promise.all(placesIn(landed?.span).map(commitsAt))).flat();
    },
    formerNames: ({ landed }, path) => formerNames(path, (landed?.span[0] ?? 0) - 1),
    basesOf:
      ({ head }) =>
      async () => [head],
  };
}

/** Judges commits that have landed, each under the policy of its parent. */
export class LandedHistory {
  private constructor(
    readonly gate: Gate,
    readonly line: MainLine,
    private readonly source: GitSource,
    private readonly policies: readonly Policy[],
    readonly warnings: string[],
  ) {}

  static async open(found: LandedLedger, line: MainLine): Promise<LandedHistory> {
    const { ledger, head, index } = found;
    const { repo } = ledger;
    const policies = await policiesOn(found, line);
    // Later settings may keep records elsewhere, and that must not hide the earlier ones.
    for (const { settings } of new Set(policies))
      await lookIn(found, { ref: HEAD_TIP, commit: head }, settings);
    const goals = index.byLineage();
    const source = new GitSource(repo, index, goals, historyOf(found, line));
    return new LandedHistory(
      new Gate(new Evidence(goals), source),
      line,
      source,
      policies,
      await ledgerWarnings(ledger, index),
    );
  }

  policyBefore(place: number): Policy {
    return this.policies[place] as Policy;
  }

  search(strict: boolean): HistorySearch {
    return new HistorySearch(this.gate, this.line, (place) => this.policyBefore(place), strict);
  }

  /** Visits the commits at these places in order. Only a batch of them is held at a time. */
  async judgeEach(
    places: readonly number[],
    strict: boolean,
    visit: (verdict: CommitVerdict, place: number) => void,
  ): Promise<void> {
    const search = this.search(strict);
    for (let start = 0; start < places.length; start += COMMITS_AT_ONCE) {
      const batch = places.slice(start, start + COMMITS_AT_ONCE);
      const verdicts = await Promise.all(batch.map((place) => search.verdictOn(place)));
      for (const [at, place] of batch.entries()) visit(verdicts[at] as CommitVerdict, place);
      search.release();
      this.source.release();
    }
    const firstUnder = new Map(places.toReversed().map((place) => [this.policyBefore(place), place]));
    for (const [{ problems, settings }, place] of [...firstUnder].reverse()) {
      const commit = shortHash(this.line.commitAt(place).id);
      if (problems.length > 0 && settings === DEFAULT_SETTINGS)
        this.warnings.push(`The settings before ${commit} cannot be read, so the defaults apply there.`);
      else if (problems.length > 0)
        this.warnings.push(`The rules before ${commit} cannot all be met: ${describeProblems(problems, 3)}.`);
    }
  }
}
