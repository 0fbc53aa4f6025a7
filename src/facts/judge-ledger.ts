import { emptyTree } from "../git/objects.js";
import type { Bearing, Case } from "../judge/case.js";
import { goalOf } from "../judge/docket.js";
import type { JudgedFinding } from "../judge/hearing.js";
import { type Family, findingKey, type Judgement, judge } from "../judge/judge.js";
import type { Verdict } from "../judge/verdict.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Lineage, Member } from "../ledger/lineage.js";
import { judgingSettings } from "../ledger/read/agreed-settings.js";
import { usualBase } from "../ledger/read/base-choice.js";
import { indexLedger, readLineages } from "../ledger/read/find.js";
import type { ReadOptions, RecordFile, RecordIndex } from "../ledger/read/store.js";
import { blockingAt, type Finding } from "../record/findings.js";
import { reportFindings } from "../record/record.js";
import { DEFAULT_SETTINGS, type Settings } from "../settings/settings.js";
import { inBackground } from "../support/errors.js";
import { checkoutRange, readBranchPast } from "./branch.js";
import type { LedgerFinding } from "./findings-here.js";
import { glanceAt, mayHaveFindings } from "./first-look.js";
import { GitFacts, NO_FACTS } from "./git-facts.js";
import { landingBases, newestOnContent } from "./landed.js";
import { prefixesNamedBy, prefixOf } from "./record-shelf.js";

/** One lineage, with the judge's answer on it. */
export interface JudgedLineage {
  lineage: Lineage;
  verdictOf(member: Member): Verdict;
  /** The test for which of a report's findings are blockers. */
  blocksIn(report: Member): (finding: Finding) => boolean;
  /** A finding of one of its reports, or of a goal that it took over, as it stands now. */
  findingIn(report: Member, id: string): JudgedFinding | undefined;
  family(): Family;
}

const LINEAGES_AT_ONCE = 500;

function thatMayHave(trait: "namesGoals" | "hasFindings", groups: Iterable<RecordFile[]>): RecordFile[][] {
  return [...groups].filter((files) => files.some(({ glance }) => glance?.[trait] ?? true));
}

function answerOn(lineage: Lineage, settings: Settings, judgement: Judgement): JudgedLineage {
  const { verdicts, byReport, familyOf } = judgement;
  return {
    lineage,
    verdictOf: (member) => verdicts.get(member) as Verdict,
    blocksIn: ({ record }) => blockingAt(record?.annex?.blocking_severity, settings.blocking_severity),
    findingIn: ({ sha256 }, id) => byReport.get(findingKey(sha256, id)),
    family: () => familyOf(lineage),
  };
}

/** A finding that several of its reports raise comes once. */
export function findingsIn(judged: JudgedLineage, reports = judged.lineage.reports): JudgedFinding[] {
  const all = reports.flatMap((report) =>
    reportFindings(report.record).flatMap(({ id }) => judged.findingIn(report, id) ?? []),
  );
  return [...new Set(all)];
}

/** The findings that a lineage speaks for. One that a later goal repeats comes with that goal. */
export function ledgerFindingsIn(judged: JudgedLineage): LedgerFinding[] {
  const newest = newestOnContent(judged.lineage);
  return findingsIn(judged).flatMap((finding) => {
    const report = judged.lineage.reports.find(({ sha256 }) => sha256 === finding.record_sha256);
    return report && newest ? [{ finding, report, newest }] : [];
  });
}

/** The checkout's change, and the goals that are its own. */
export interface CheckoutWork {
  range: Awaited<ReturnType<typeof checkoutRange>>;
  own: ReadonlySet<string>;
}

const NO_CHECKOUT: CheckoutWork = { range: null, own: new Set() };

export async function readCheckout(ledger: Ledger): Promise<CheckoutWork> {
  const range = await checkoutRange(ledger);
  return range ? { range, own: new Set((await readBranchPast(ledger, range)).goals.keys()) } : NO_CHECKOUT;
}

/** Judges lineages of a ledger against the checkout, each together with the goals that bear on it. */
class LedgerJudge {
  /** The lineages that name another goal, and those that they name. */
  private readonly linked = new Map<string, Lineage>();

  private constructor(
    private readonly ledger: Ledger,
    readonly files: ReadonlyMap<string, RecordFile[]>,
    private readonly facts: GitFacts,
    private readonly asked: Pick<Case, "change" | "verdictsOnly" | "isOfPast">,
  ) {}

  /** A verdict rests only on earlier records. What became of a finding also rests on later goals, and on the checkout. */
  static async open(ledger: Ledger, question: LedgerQuestion): Promise<LedgerJudge> {
    const { verdictsOnly = false, at } = question;
    const { repo } = ledger;
    const [{ usual }, index, { range, own }] = await Promise.all([
      usualBase(repo, ledger.settings.base),
      question.index ?? indexLedger(ledger),
      question.checkout ?? (verdictsOnly || at ? NO_CHECKOUT : readCheckout(ledger)),
    ]);
    const head =
      at ?? range?.head ?? (await repo.objects.resolveCommit("HEAD")) ?? emptyTree(repo.layout.format);
    const bearing = (lineage: Lineage): Bearing => (own.has(goalOf(lineage) ?? "") ? "own" : "apart");
    const change =
      range || at ? { from: range?.from ?? head, head, changes: range?.changes ?? [], bearing } : undefined;
    const opened = new LedgerJudge(
      { ...ledger, settings: await judgingSettings(ledger, usual?.commit) },
      index.byLineage(),
      new GitFacts(repo, head, at ? async () => [head] : landingBases(repo, range ? usual : undefined)),
      { change, verdictsOnly, isOfPast: at !== undefined },
    );
    const pick = (file: RecordFile, bytes: Buffer): boolean => {
      file.glance ??= glanceAt(bytes);
      return file.glance.namesGoals;
    };
    const linking = verdictsOnly ? [] : thatMayHave("namesGoals", opened.files.values());
    for (const lineage of await readLineages(repo, linking, { pick }))
      opened.linked.set(prefixOf(lineage.members), lineage);
    return opened;
  }

  async judge(about: readonly Lineage[]): Promise<JudgedLineage[]> {
    const { repo, settings } = this.ledger;
    const all = new Map([
      ...this.linked,
      ...about.map((lineage) => [prefixOf(lineage.members), lineage] as const),
    ]);
    for (const { members } of all.values()) {
      const missing = prefixesNamedBy(members).filter((prefix) => !all.has(prefix));
      for (const lineage of missing.length > 0
        ? await readLineages(
            repo,
            missing.map((prefix) => this.files.get(prefix) ?? []),
          )
        : [])
        for (const kept of [all, this.linked]) kept.set(prefixOf(lineage.members), lineage);
    }
    const asked = { ...this.asked, lineages: [...all.values()], about, settings };
    const judgement = await this.facts.settle((facts) => judge({ ...asked, facts }));
    return about.map((lineage) => answerOn(lineage, settings, judgement));
  }
}

export interface LedgerQuestion extends Pick<ReadOptions, "pick"> {
  /** Spares a second reading of the ledger. `findingIn` then finds nothing. */
  verdictsOnly?: boolean;
  /** In place of the checkout: a commit that has landed. */
  at?: string;
  /** The records to go by. Default: all that the ledger holds. */
  index?: RecordIndex | undefined;
  /** For a caller that has begun to read it. */
  checkout?: Promise<CheckoutWork> | undefined;
  /** The lineages that are known to have no finding are left out. */
  needsFindings?: boolean;
}

/** Hands over every lineage in the ledger with its answer. Only a batch is held at a time. */
export async function forEachJudged(
  ledger: Ledger,
  visit: (judged: JudgedLineage) => unknown,
  { pick, ...question }: LedgerQuestion = {},
): Promise<void> {
  const opened = await LedgerJudge.open(ledger, question);
  const all = opened.files.values();
  const groups = question.needsFindings ? thatMayHave("hasFindings", all) : [...all];
  const read = (start: number): Promise<Lineage[]> =>
    inBackground(readLineages(ledger.repo, groups.slice(start, start + LINEAGES_AT_ONCE), { pick }));
  let reading = read(0);
  for (let start = 0; start < groups.length; start += LINEAGES_AT_ONCE) {
    const batch = await reading;
    reading = read(start + LINEAGES_AT_ONCE);
    for (const judged of await opened.judge(batch)) await visit(judged);
  }
}

/** One lineage. With no ledger, it is a loose file. */
export async function judgeLineage(
  ledger: Ledger | null,
  lineage: Lineage,
  known: Pick<LedgerQuestion, "index" | "checkout"> = {},
): Promise<JudgedLineage> {
  const hasFindings = lineage.reports.some(({ record }) => record.authority.findings.length > 0);
  if (ledger && (hasFindings || prefixesNamedBy(lineage.members).length > 0))
    return (await (await LedgerJudge.open(ledger, known)).judge([lineage]))[0] as JudgedLineage;
  const settings = ledger?.settings ?? DEFAULT_SETTINGS;
  return answerOn(
    lineage,
    settings,
    judge({ lineages: [lineage], about: [lineage], settings, facts: NO_FACTS }),
  );
}

/** Every finding in the ledger, each once, or only those of the lineages that `pick` wants. */
export async function ledgerFindings(
  ledger: Ledger,
  question: LedgerQuestion = {},
): Promise<LedgerFinding[]> {
  const found = new Map<string, LedgerFinding>();
  const pick = (file: RecordFile, bytes: Buffer): boolean =>
    mayHaveFindings(bytes) && (question.pick?.(file, bytes) ?? true);
  const visit = (judged: JudgedLineage): void => {
    for (const one of ledgerFindingsIn(judged)) found.set(findingKey(one.report.sha256, one.finding.id), one);
  };
  await forEachJudged(ledger, visit, { ...question, pick, needsFindings: true });
  return [...found.values()];
}
