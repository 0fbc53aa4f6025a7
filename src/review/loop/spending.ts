/**
 * What the loop has spent, and its limit. No call starts once the limit is reached, or once the sum can no longer be known.
 *
 * An agent says what a call has cost only at its end. So the calls that are under way finish, and may go past the limit.
 */

import type { RoleAccount } from "../../records/evidence.js";
import { dollars } from "../../records/five-lens/evidence-page.js";
import { FIXER_ROLE, parsePreset } from "../../settings/reviewers.js";
import type { Meter } from "../agents/agent.js";
import { total } from "../agents/presets/preset.js";
import type { LoopNotes, NotedCall } from "./notes.js";
import { type FixOptions, loopCommand } from "./options.js";
import { type LoopCost, Stopped } from "./outcome.js";

export function costOf(calls: readonly NotedCall[]): LoopCost {
  const ended = calls.flatMap(({ ended }) => ended ?? []);
  return {
    cost_usd: total(ended.map(({ cost_usd }) => cost_usd)) ?? null,
    answered_by: ended.map(({ hasAnswered: _, ...account }): RoleAccount => account),
    cut_short: calls.length - ended.length,
  };
}

function requireRoom(calls: readonly NotedCall[], role: string, options: FixOptions): void {
  const { maxCost } = options;
  if (maxCost === undefined) return;
  const spent = costOf(calls).cost_usd;
  if (spent !== null && spent >= maxCost) {
    const reason = `It has spent ${dollars(spent)}, and --max-cost is ${dollars(maxCost)}. Every answer is kept.`;
    const next = loopCommand(options, { maxCost: Math.ceil(spent * 2) });
    throw new Stopped("max_cost", reason, { next, next_by: "person" });
  }
  // A command of the user's own may well be free, but the limit must measure something.
  const isBlind = spent === null && role === FIXER_ROLE;
  const silent = calls.find(
    ({ ended }) =>
      ended?.hasAnswered && ended.cost_usd === undefined && (isBlind || parsePreset(ended.agent)),
  );
  if (!silent) return;
  const reason = `${silent.ended?.agent} did not say what its call cost, so --max-cost cannot be kept. Every answer is kept.`;
  throw new Stopped("max_cost", reason, {
    next: loopCommand(options, { maxCost: undefined }),
    next_by: "person",
  });
}

export function meterOf(notes: LoopNotes, options: FixOptions): Meter {
  return (role) => {
    requireRoom(notes.calls, role, options);
    const call: NotedCall = { role };
    notes.calls.push(call);
    notes.save("calls");
    return (account, hasAnswered) => {
      call.ended = { role, ...account, hasAnswered };
      notes.save("calls");
    };
  };
}
