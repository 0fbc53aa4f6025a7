import { emptyTree } from "../git/objects.js";
import type { Ledger } from "../ledger/ledger.js";
import type { LedgerEntry, Lineage } from "../ledger/lineage.js";
import { newestOnContent } from "../ledger/lineage.js";
import { indexLedger, readLineages } from "../ledger/read/find.js";
import { rememberedLineages } from "../ledger/read/remembered.js";
import type { RecordFile, RecordFileSet } from "../ledger/read/store.js";
import { prefixOf } from "../ledger/read/store.js";
import { findDefaultBase } from "../ledger/snapshot/base-choice.js";
import { policyWithPast } from "../ledger/team-policy.js";
import { isAdvice } from "../ledger/trust.js";
import { type Finding, isBlocking } from "../records/findings.js";
import type { RecordOutline } from "../records/outline.js";
import { reportFindings } from "../records/record.js";
import type { Policy } from "../settings/policy.js";
import { policyAt, policyOf } from "../settings/policy.js";
import { DEFAULT_SETTINGS } from "../settings/settings.js";
import { inBackground } from "../util/errors.js";
import { groupBy } from "../util/groups.js";
import { GoalLinks } from "./evidence/goal-links.js";
import type { LedgerFinding } from "./findings/in-checkout.js";
import { readBranchPast } from "./read/branch.js";
import { GitFacts, NO_FACTS } from "./read/git-facts.js";
import { landingBases } from "./read/landed.js";
import { prefixesNamedBy } from "./read/record-loader.js";
import type { CheckoutRange } from "./read/work-base.js";
import { checkoutRange } from "./read/work-base.js";
import type { GoalRelation, JudgeInput } from "./rules/input.js";
import { type Family, findingKey, type Judgement, judge } from "./rules/judge.js";
import type { JudgedFinding } from "./rules/judged-finding.js";
import { blockingFor, goalOf } from "./rules/record-graph.js";
import type { Verdict } from "./rules/record-verdict.js";

/** One lineage, with the judge's answer on it. */
export interface JudgedLineage {
  lineage: Lineage;
  verdictOf(entry: LedgerEntry): Verdict;
  /** The test for which of a report's findings are blockers. */
  blocksIn(report: LedgerEntry): (finding: Finding) => boolean;
  /** A finding of one of its reports, or of a goal that it took over, as it stands now. */
  findingIn(report: LedgerEntry, id: string): JudgedFinding | undefined;
  family(): Family;
  firstToRaise: Judgement["firstToRaise"];
}

const LINEAGES_AT_ONCE = 500;

function answerOn(lineage: Lineage, policy: Policy, judgement: Judgement): JudgedLineage {
  const { verdicts, byReport, familyOf, firstToRaise } = judgement;
  return {
    lineage,
    verdictOf: (entry) => verdicts.get(entry) as Verdict,
    blocksIn: ({ record }) => (record ? blockingFor(record, policy) : isBlocking),
    findingIn: ({ sha256 }, id) => byReport.get(findingKey(sha256, id)),
    family: () => familyOf(lineage),
    firstToRaise,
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
    return report && newest
      ? [{ finding, report, newest, first: judged.firstToRaise(report, finding.id) }]
      : [];
  });
}

/** The checkout's change, and the goals that are its own. */
interface CheckoutWork {
  range: CheckoutRange | null;
  own: ReadonlySet<string>;
}

const NO_CHECKOUT: CheckoutWork = { range: null, own: new Set() };

async function readCheckout(
  ledger: Ledger,
  index: RecordFileSet | Promise<RecordFileSet>,
): Promise<CheckoutWork> {
  const range = await checkoutRange(ledger);
  return range
    ? { range, own: new Set((await readBranchPast(ledger, range, () => index)).goals.keys()) }
    : NO_CHECKOUT;
}

/** Judges lineages of a ledger against the checkout, each together with the goals that bear on it. */
class LedgerJudge {
  private readonly links: GoalLinks;

  private constructor(
    private readonly ledger: Ledger,
    /** The policy that says which records count. */
    private readonly trusting: Policy,
    readonly files: ReadonlyMap<string, RecordFile[]>,
    private readonly facts: GitFacts,
    private readonly asked: Pick<
      JudgeInput,
      "change" | "verdictsOnly" | "findingsOnly" | "isOfPast" | "policy"
    >,
  ) {
    this.links = new GoalLinks(files);
  }

  /** A verdict rests only on earlier records. What became of a finding also rests on later goals, and on the checkout. */
  static async open(ledger: Ledger, question: LedgerQuestion): Promise<LedgerJudge> {
    const { verdictsOnly = false, findingsOnly, at } = question;
    const { repo } = ledger;
    const indexing = question.index ?? indexLedger(ledger);
    const [{ defaultBase }, index, { range, own }] = await Promise.all([
      findDefaultBase(repo, ledger.settings.base),
      indexing,
      verdictsOnly || at ? NO_CHECKOUT : readCheckout(ledger, indexing),
    ]);
    const head =
      at ?? range?.head ?? (await repo.objects.resolveCommit("HEAD")) ?? emptyTree(repo.layout.format);
    const relationOf = (lineage: Lineage): GoalRelation =>
      own.has(goalOf(lineage) ?? "") ? "in_change" : "other_branch";
    const change =
      range || at
        ? { from: range?.from ?? head, head, changes: range?.changes ?? [], relationOf }
        : undefined;
    const base = at ?? defaultBase?.commit;
    const policy = base ? await policyAt(repo, base) : policyOf(ledger.settings);
    const bases = at ? async () => [head] : landingBases(repo, range ? defaultBase : undefined);
    const asked = { change, verdictsOnly, findingsOnly, isOfPast: at !== undefined, policy };
    return new LedgerJudge(
      ledger,
      at ? (question.policy ?? policy) : await policyWithPast(ledger),
      index.byLineage(),
      new GitFacts(repo, head, bases),
      asked,
    );
  }

  read(groups: readonly RecordFile[][]): Promise<Lineage[]> {
    // `coverage` has no memory to spare for the index's copy of every record, and as a proof it checks each object's id.
    return this.asked.isOfPast
      ? readLineages(this.ledger, groups, { checksObjectIds: true, policy: this.trusting })
      : rememberedLineages(this.ledger.repo, groups, this.trusting);
  }

  /** Advice is judged among advice, so that it can close nothing that counts. */
  async judge(about: readonly Lineage[]): Promise<JudgedLineage[]> {
    const judged: JudgedLineage[] = [];
    for (const [side, lineages] of groupBy(about, isAdvice))
      judged.push(...(await this.judgeSide(lineages, side)));
    return judged;
  }

  private async judgeSide(about: readonly Lineage[], side: boolean): Promise<JudgedLineage[]> {
    const given = new Set(about.map(({ entries }) => prefixOf(entries)));
    const linked = [...this.links.around(given)].filter((prefix) => !given.has(prefix));
    const others = await this.read(linked.map((prefix) => this.files.get(prefix) ?? []));
    const lineages = [...others.filter((lineage) => isAdvice(lineage) === side), ...about];
    const judgement = await this.facts.settle((facts) => judge({ ...this.asked, lineages, about, facts }));
    return about.map((lineage) => answerOn(lineage, this.asked.policy, judgement));
  }
}

export interface LedgerQuestion {
  /** `findingIn` then finds nothing. */
  verdictsOnly?: boolean;
  /** `verdictOf` then finds nothing. */
  findingsOnly?: boolean;
  /** In place of the checkout: a commit that has landed. */
  at?: string;
  /** With `at`: in place of that commit's, as when an auditor brings their own signers. */
  policy?: Policy;
  /** The records to go by. Default: all that the ledger holds. */
  index?: RecordFileSet | undefined;
  /** Leaves out the lineages that have no such record. */
  having?: (outline: RecordOutline) => boolean;
}

/** Hands over every lineage in the ledger with its answer. Only a batch is held at a time. */
export async function forEachJudged(
  ledger: Ledger,
  visit: (judged: JudgedLineage) => unknown,
  question: LedgerQuestion = {},
): Promise<void> {
  const opened = await LedgerJudge.open(ledger, question);
  const { having } = question;
  const isWanted = ({ indexed }: RecordFile): boolean =>
    !having || Boolean(indexed?.outline && having(indexed.outline));
  const groups = [...opened.files.values()].filter((files) => files.some(isWanted));
  const read = (start: number): Promise<Lineage[]> =>
    inBackground(opened.read(groups.slice(start, start + LINEAGES_AT_ONCE)));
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
  known: Pick<LedgerQuestion, "index"> = {},
): Promise<JudgedLineage> {
  const hasFindings = lineage.reports.some(({ record }) => record.authority.findings.length > 0);
  if (ledger && (hasFindings || prefixesNamedBy(lineage.entries).length > 0))
    return (await (await LedgerJudge.open(ledger, known)).judge([lineage]))[0] as JudgedLineage;
  const policy = policyOf(ledger?.settings ?? DEFAULT_SETTINGS);
  return answerOn(lineage, policy, judge({ lineages: [lineage], about: [lineage], policy, facts: NO_FACTS }));
}

/** Every finding in the ledger, each once, or only those of the lineages that `having` wants. */
export async function ledgerFindings(
  ledger: Ledger,
  question: LedgerQuestion = {},
): Promise<LedgerFinding[]> {
  const found = new Map<string, LedgerFinding>();
  const having = (outline: RecordOutline): boolean =>
    outline.gravest !== null && (question.having?.(outline) ?? true);
  const visit = (judged: JudgedLineage): void => {
    for (const one of ledgerFindingsIn(judged)) found.set(findingKey(one.report.sha256, one.finding.id), one);
  };
  await forEachJudged(ledger, visit, { ...question, having, findingsOnly: true });
  return [...found.values()];
}
