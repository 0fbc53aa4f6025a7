import { forEachJudged, type JudgedLineage, ledgerFindingsIn } from "../../gate/judge-ledger.js";
import { FINDING_STATES, type FindingState } from "../../gate/rules/finding-state.js";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { type RepositoryOptions, withLedger } from "../../ledger/ledger.js";
import { indexLedger, ledgerWarnings } from "../../ledger/read/find.js";
import { unseenWarnings } from "../../ledger/read/visibility.js";
import { evidenceOf, type RoleAccount, type SettledCandidate } from "../../records/evidence.js";
import { LENSES, type Lens, lensesOf } from "../../records/findings.js";
import { stampToTime } from "../../records/time.js";
import { seeHelp } from "../../util/commands/hints.js";
import { mention } from "../../util/commands/spell.js";
import { addTo, groupBy } from "../../util/groups.js";
import { MAX_REVIEWS } from "../../util/limits.js";
import { compareUtf8 } from "../../util/paths.js";
import { type PeriodOptions, parsePeriod } from "../../util/period.js";
import { count, foldText } from "../../util/text.js";

export interface StatsOptions extends RepositoryOptions, PeriodOptions {}

/** A rate, with the counts that it comes from. It is null when `of` is 0. */
export interface Rate {
  count: number;
  of: number;
  rate: number | null;
}

/** The findings that were raised, by their state now, and what the answers took. */
export interface ReviewTally extends Record<FindingState, number> {
  raised: number;
  fixed_rate: Rate;
  false_rate: Rate;
  /** Of the candidates, those that the verifier rejected. One that its own tool suppressed is no candidate. */
  rejected: Rate;
  /** How many answers `run` has on record, and how many of those gave their tokens and their cost. */
  answers: number;
  answers_with_tokens: number;
  answers_with_cost: number;
  /** Each is null when no answer gave it. */
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

export interface ReviewerStats extends ReviewTally {
  reviews: number;
  /** Of the reviews, those that raised a blocker. */
  blocked: Rate;
}

export interface Stats {
  totals: ReviewerStats;
  /** The busiest first. The name is null for reviews that give none. */
  reviewers: ({ reviewer: string | null } & ReviewerStats)[];
  lenses: ({ lens: Lens } & ReviewTally)[];
  /** The goals whose first review is in the period, with all their reviews. */
  deliveries: {
    count: number;
    reviews: number;
    reviews_each: number | null;
    /** By a number of reviews, how many goals have had that many. */
    by_reviews: Record<string, number>;
    goals: { goal: string; reviews: number }[];
  };
  /** The open findings that do not block, and the whole days since each was first raised. */
  debt: { count: number; median_days: number | null; oldest_days: number | null; over_90_days: Rate };
  warnings: string[];
}

type CountedFinding = Pick<JudgedFinding, "lens" | "also_in" | "state" | "blocking">;

interface Review {
  sha256: string;
  time: number;
  reviewer: string | null;
  isBlocked: boolean;
  /** Those that no review raised before. */
  findings: CountedFinding[];
  candidates: Pick<SettledCandidate, "lens" | "disposition">[];
  answers: RoleAccount[];
}

const DAY_MS = 86_400_000;
const OLD_DEBT_DAYS = 90;

function rateAmong<T>(items: readonly T[], counts: (item: T) => boolean): Rate {
  const found = items.filter(counts).length;
  return { count: found, of: items.length, rate: items.length > 0 ? found / items.length : null };
}

function tallyOf(reviews: readonly Review[], lens?: Lens): ReviewTally {
  const isOwn = (role: string | null): boolean => lens === undefined || role === lens;
  const findings = reviews
    .flatMap((review) => review.findings)
    .filter((finding) => lensesOf(finding).some(isOwn));
  const candidates = reviews
    .flatMap((review) => review.candidates)
    .filter((candidate) => isOwn(candidate.lens));
  const answers = reviews.flatMap((review) => review.answers).filter(({ role }) => isOwn(role));
  const given = (key: "input_tokens" | "output_tokens" | "cost_usd"): number[] =>
    answers.flatMap((answer) => answer[key] ?? []);
  // Sums of prices pick up binary noise.
  const sum = (amounts: number[]): number | null =>
    amounts.length > 0 ? Number(amounts.reduce((left, right) => left + right).toFixed(6)) : null;
  const byState = groupBy(findings, ({ state }) => state);
  const states = FINDING_STATES.map((state) => [state, byState.get(state)?.length ?? 0]);
  return {
    raised: findings.length,
    ...(Object.fromEntries(states) as Record<FindingState, number>),
    fixed_rate: rateAmong(findings, ({ state }) => state === "fixed"),
    false_rate: rateAmong(findings, ({ state }) => state === "false_positive"),
    rejected: rateAmong(candidates, ({ disposition }) => disposition.outcome === "rejected"),
    answers: answers.length,
    answers_with_tokens: given("input_tokens").length,
    answers_with_cost: given("cost_usd").length,
    input_tokens: sum(given("input_tokens")),
    output_tokens: sum(given("output_tokens")),
    cost_usd: sum(given("cost_usd")),
  };
}

function reviewerStats(reviews: readonly Review[]): ReviewerStats {
  return {
    reviews: reviews.length,
    blocked: rateAmong(reviews, ({ isBlocked }) => isBlocked),
    ...tallyOf(reviews),
  };
}

function reviewsIn(judged: JudgedLineage): Omit<Review, "findings">[] {
  return judged.lineage.reports.map((report) => {
    const { record } = report;
    const { candidates = [], answered_by: answers = [] } = evidenceOf(record);
    return {
      sha256: report.sha256,
      time: stampToTime(record.reviewedAt),
      reviewer: record.reviewer,
      isBlocked: judged.verdictOf(report).verdict === "blocked",
      candidates: candidates
        .filter(({ suppressed, disposition }) => !suppressed || disposition.outcome === "accepted")
        .map(({ lens, disposition }) => ({ lens, disposition })),
      answers,
    };
  });
}

/** A finding's age, in whole days. */
export function daysSince(time: number, now: number): number {
  return Math.max(Math.floor((now - time) / DAY_MS), 0);
}

function debtOf(reviews: readonly Review[], now: number): Stats["debt"] {
  const ages = reviews
    .toReversed()
    .flatMap(({ time, findings }) =>
      findings.filter(({ state, blocking }) => state === "open" && !blocking).map(() => daysSince(time, now)),
    );
  const [below, above] = [Math.floor, Math.ceil].map((round) => ages[round((ages.length - 1) / 2)]);
  return {
    count: ages.length,
    median_days: below === undefined || above === undefined ? null : (below + above) / 2,
    oldest_days: ages.at(-1) ?? null,
    over_90_days: rateAmong(ages, (days) => days > OLD_DEBT_DAYS),
  };
}

function deliveriesOf(goals: Stats["deliveries"]["goals"]): Stats["deliveries"] {
  const reviews = goals.reduce((sum, goal) => sum + goal.reviews, 0);
  const amounts = Array.from({ length: MAX_REVIEWS }, (_, index) => index + 1);
  const having = (amount: number): number => goals.filter((goal) => goal.reviews === amount).length;
  return {
    count: goals.length,
    reviews,
    reviews_each: goals.length > 0 ? reviews / goals.length : null,
    by_reviews: Object.fromEntries(amounts.map((amount) => [amount, having(amount)])),
    goals: goals.sort((left, right) => compareUtf8(left.goal, right.goal)),
  };
}

/** What the figures of any period are made from. */
interface Counted {
  reviews: Omit<Review, "findings">[];
  /** By the hash of the report that raised them first, which may be another goal's. */
  findings: Map<string, CountedFinding[]>;
  /** Each with the time of its first review. */
  goals: { goal: string; reviews: number; time: number }[];
  damaged: number;
}

/** Gathers the figures one lineage at a time. */
export class StatsTally {
  private readonly counted: Counted = { reviews: [], findings: new Map(), goals: [], damaged: 0 };

  add(judged: JudgedLineage): void {
    const { counted } = this;
    const { reports, entries, count: used } = judged.lineage;
    const own = reviewsIn(judged);
    const first = reports[0]?.record;
    if (first?.authority.mode === "delivery" && own[0])
      counted.goals.push({ goal: first.subject, reviews: used, time: own[0].time });
    counted.reviews.push(...own);
    for (const { finding, first: report } of ledgerFindingsIn(judged)) {
      const { lens, also_in, state, blocking } = finding;
      addTo(counted.findings, report.sha256, { lens, also_in, state, blocking });
    }
    counted.damaged += entries.filter(({ standing }) => standing === "damaged").length;
  }

  stats(now: number, inPeriod: (review: { time: number }) => boolean = () => true): Stats {
    const { goals, findings, damaged } = this.counted;
    const reviews = this.counted.reviews
      .filter(inPeriod)
      .sort((left, right) => left.time - right.time)
      .map((review) => ({ ...review, findings: findings.get(review.sha256) ?? [] }));
    const reviewers = [...groupBy(reviews, ({ reviewer }) => reviewer && foldText(reviewer)).values()]
      .map((own) => ({ reviewer: own[0]?.reviewer ?? null, ...reviewerStats(own) }))
      .sort(
        (left, right) =>
          right.reviews - left.reviews || compareUtf8(left.reviewer ?? "", right.reviewer ?? ""),
      );
    const unread = `This leaves out ${count(damaged, "damaged file")} of the ledger. See ${mention("audit")}.`;
    return {
      totals: reviewerStats(reviews),
      reviewers,
      lenses: LENSES.map((lens) => ({ lens, ...tallyOf(reviews, lens) })),
      deliveries: deliveriesOf(goals.filter(inPeriod).map(({ goal, reviews }) => ({ goal, reviews }))),
      debt: debtOf(reviews, now),
      warnings: damaged > 0 ? [unread] : [],
    };
  }
}

/** Is the reviewing any good? It counts the five-lens reviews of a period, and what has become of their findings since. */
export async function getStats(options: StatsOptions = {}): Promise<Stats> {
  const { from, to } = parsePeriod(options, seeHelp("stats"));
  return withLedger(options, async (ledger) => {
    const [tally, index] = [new StatsTally(), await indexLedger(ledger)];
    await forEachJudged(ledger, (judged) => tally.add(judged), { index });
    const stats = tally.stats(Date.now(), ({ time }) => time >= from && time <= to);
    return {
      ...stats,
      warnings: [...stats.warnings, ...unseenWarnings(ledger), ...(await ledgerWarnings(ledger, index))],
    };
  });
}
