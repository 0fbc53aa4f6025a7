import { glanceAt } from "../facts/first-look.js";
import { GateRecords, HEAD_TIP } from "../facts/gate-records.js";
import { GitFacts } from "../facts/git-facts.js";
import { MergeGate } from "../facts/merge-gate.js";
import { RecordShelf, tooNewWarnings } from "../facts/record-shelf.js";
import type { FileChange } from "../git/diff.js";
import { diffLandings, type Landing } from "../git/history.js";
import type { Repository } from "../git/repository.js";
import { anchorsBeingPushed } from "../ledger/anchors.js";
import { type Ledger, openLedger } from "../ledger/ledger.js";
import { readableSettingsAt } from "../ledger/read/agreed-settings.js";
import { baseTips, indexLedger, ledgerTips } from "../ledger/read/find.js";
import type { RecordFile, RecordIndex, Tip } from "../ledger/read/store.js";
import { allowedSignersAt } from "../ledger/read/vouching.js";
import { outlineIn, outlineOf } from "../record/outline.js";
import { DEFAULT_SETTINGS, SETTINGS_FILE, settingsAt } from "../settings/settings.js";
import { inBackground, unlessFailing } from "../support/errors.js";
import { shortHash } from "../support/text.js";
import { CommitJudge, type JudgedCommit } from "./commit-judge.js";
import { ReviewedIndex } from "./reviewed-index.js";
import type { Landings } from "./series.js";

/** The records that may speak of what has landed up to `head`, not yet read. */
export interface LandedLedger {
  ledger: Ledger;
  head: string;
  index: RecordIndex;
  /** Where they were looked for, besides the anchors and the `review/` branches. */
  tips: Tip[];
}

/** A tip, and the ledger branch that its settings name. */
async function withLedgerBranch(ledger: Ledger, tip: Tip): Promise<Tip[]> {
  const { ref } = ledger.settings;
  return [tip, ...(ref ? await ledgerTips({ ...ledger, branch: ref }) : [])];
}

/** Finds the records in the head, on its ledger branch, and in the anchors. */
export async function findLandedRecords(repo: Repository, head: string): Promise<LandedLedger> {
  const ledger = await openLedger(repo, settingsAt(repo.objects, head));
  const tips = await withLedgerBranch(ledger, { ref: HEAD_TIP, commit: head });
  return {
    ledger,
    head,
    tips,
    index: await indexLedger(ledger, { tips, moreAnchors: anchorsBeingPushed() }),
  };
}

/** Adds the records of the checkout and of the default base, since a review that comes after a release cannot be in it. */
export async function addLaterRecords(found: LandedLedger): Promise<LandedLedger> {
  const { ledger, index, tips } = found;
  for (const tip of (await Promise.all([ledgerTips(ledger), baseTips(ledger)])).flat()) {
    const settings = await readableSettingsAt(ledger.repo, tip.commit);
    const all = await withLedgerBranch({ ...ledger, settings }, tip);
    const added = all.filter(({ ref }) => !tips.some((known) => known.ref === ref));
    await index.addTips(ledger.repo.objects, added, settings);
    tips.push(...added);
  }
  return found;
}

/** What each commit changed. Those in `known` are not read again. */
export async function readChanges(
  repo: Repository,
  commits: readonly Landing[],
  known = new Map<Landing, FileChange[]>(),
): Promise<FileChange[][]> {
  const unread = commits.filter((commit) => !known.has(commit));
  await diffLandings(repo, unread, (changes, commit) => known.set(commit, changes));
  return commits.map((commit) => known.get(commit) ?? []);
}

/** Git answers the questions of many commits in the time that it takes for one's. */
const COMMITS_AT_ONCE = 64;
const LINEAGES_KEPT = 200;
/** What was learnt for one commit is of little use far on, so it is let go after this many. */
const COMMITS_REMEMBERED = 4_000;

/** Judges commits that have landed, oldest first, each under the settings of its parent. */
export class LandedHistory {
  readonly warnings: string[] = [];
  readonly reviewed: ReviewedIndex;
  readonly shelf: RecordShelf;
  private readonly evidence: GateRecords;
  private readonly facts: GitFacts;
  private readonly commitJudge: CommitJudge;
  private gate: MergeGate | undefined;
  private gatePlace = 0;

  private constructor(
    private readonly ledger: Ledger,
    readonly line: Landings,
    { head, index, tips }: LandedLedger,
  ) {
    const { repo } = ledger;
    const history = tips.map(({ commit }) => commit);
    this.reviewed = new ReviewedIndex(line);
    this.shelf = new RecordShelf(repo, index.byLineage(), LINEAGES_KEPT);
    this.evidence = GateRecords.of(repo, this.shelf, history);
    this.facts = new GitFacts(repo, head, async () => [head]);
    this.commitJudge = new CommitJudge(ledger, line, this.reviewed, this.shelf);
  }

  /** Learns what each record is about. A record is decoded only when a commit needs it. */
  static async open(found: LandedLedger, line: Landings, isGlanceWanted = false): Promise<LandedHistory> {
    const opened = new LandedHistory(found.ledger, line, found);
    const { reviewed, shelf, warnings } = opened;
    const isUntold = (file: RecordFile, bytes: Buffer): boolean => {
      if (isGlanceWanted) file.glance = glanceAt(bytes);
      const outline = outlineIn(file.path, bytes);
      if (outline) reviewed.add(file, outline);
      return !outline;
    };
    await shelf.browse(isUntold, (group) => {
      for (const stored of group) reviewed.add(stored, stored.record && outlineOf(stored.record));
      warnings.push(...tooNewWarnings(group));
    });
    return opened;
  }

  /** `places` must rise. */
  async judgeEach(
    places: readonly number[],
    strict: boolean,
    visit: (judged: JudgedCommit, place: number, gate: MergeGate) => void,
  ): Promise<void> {
    const judging: Promise<Parameters<typeof visit>>[] = [];
    const visitFirst = async (): Promise<void> =>
      visit(...(await (judging.shift() as Promise<Parameters<typeof visit>>)));
    for (const [done, place] of places.entries()) {
      if (done % COMMITS_REMEMBERED === 0) {
        while (judging.length > 0) await visitFirst();
        this.facts.forget();
        this.gate?.evidence.forget();
      }
      if (judging.length === COMMITS_AT_ONCE) await visitFirst();
      const gate = await this.gateAt(place);
      const judged = this.commitJudge.judge(gate, place, strict);
      judging.push(inBackground(judged.then((answer) => [answer, place, gate])));
    }
    while (judging.length > 0) await visitFirst();
  }

  private async gateAt(place: number): Promise<MergeGate> {
    const { repo } = this.ledger;
    for (; this.gatePlace < place; this.gatePlace++) {
      const rules = [SETTINGS_FILE, this.gate?.settings.allowed_signers];
      if (this.line.changesAt(this.gatePlace).some(({ path }) => rules.includes(path))) this.gate = undefined;
    }
    if (this.gate) return this.gate;
    const { id, parent } = this.line.commits[place] as Landing;
    const read = await unlessFailing("invalid_input", settingsAt(repo.objects, parent), null);
    if (!read)
      this.warnings.push(`The settings before ${shortHash(id)} cannot be read, so the defaults apply there.`);
    const settings = read ?? DEFAULT_SETTINGS;
    const signers = await allowedSignersAt(repo, parent, settings);
    this.gate = new MergeGate(this.evidence.withoutSignatures(), this.facts, settings, signers);
    return this.gate;
  }
}
