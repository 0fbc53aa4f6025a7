/**
 * Limits how many calls run at once, and gives way to a service that says there are too many.
 *
 * A call that meets a rate limit is made again, with half as many at once. When even one alone meets it, the waits
 * double, and after about four minutes with no answer the failure stands. Then, as when a quota is used up, no
 * further call starts.
 */

import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";
import type { Ledger } from "../../ledger/ledger.js";

const RATE_LIMIT =
  /(?<![\w:./-])(?:429|529)(?![\w:]\d|\w)|too many (?:concurrent )?requests|rate[ _]?limit(?:ed|_error|[ _](?:exceeded|reached))|overloaded|RESOURCE_EXHAUSTED/i;
/** These come with the same status, but no wait of minutes helps. */
const SPENT = /insufficient_quota|credit balance|usage limit|daily (?:quota|limit)|per[ _]?day/i;

/** What a service has refused a call for: too many just now, or too many in all. */
export type ServiceLimit = "rate" | "quota";

export function limitIn(failure: string): ServiceLimit | undefined {
  return SPENT.test(failure) ? "quota" : RATE_LIMIT.test(failure) ? "rate" : undefined;
}

/** Enough for every role to read one part at once. */
const USUAL_JOBS = 7;

export function jobsFor({ settings }: Ledger): number {
  return settings.reviewers.jobs ?? USUAL_JOBS;
}

const MOST_WAITS = 7;

export interface Refused {
  failure: string;
  limit?: ServiceLimit;
}

export class Throttle {
  private readonly limit: LimitFunction;
  private pause: Promise<unknown> = Promise.resolve();
  /** How often in a row a call has met the limit alone. */
  private strikes = 0;
  private isSpent = false;

  constructor(
    jobs: number,
    private readonly wait: (ms: number) => Promise<unknown> = sleep,
  ) {
    this.limit = pLimit(jobs);
  }

  async run<T extends object>(call: () => Promise<T | Refused>): Promise<T | Refused> {
    for (;;) {
      const outcome = await this.limit(() => this.attempt(call));
      if (outcome) return outcome;
    }
  }

  /** Null when the call is to be made again. */
  private async attempt<T extends object>(call: () => Promise<T | Refused>): Promise<T | Refused | null> {
    const jobs = this.limit.concurrency;
    await this.pause;
    if (this.isSpent) return { failure: "was not started, since the service takes no more calls" };
    const outcome = await call();
    const limit = "limit" in outcome && outcome.limit;
    if (!limit) {
      this.strikes = 0;
      return outcome;
    }
    if (limit === "rate" && jobs === 1) this.strikes++;
    this.isSpent ||= limit === "quota" || this.strikes > MOST_WAITS;
    if (this.isSpent) return outcome;
    // Calls that began together meet the limit together, and count as one.
    this.limit.concurrency = Math.min(this.limit.concurrency, Math.max(Math.floor(jobs / 2), 1));
    this.pause = this.wait(1000 * 2 ** this.strikes);
    return null;
  }
}
