/**
 * Decides which calls a review takes.
 *
 * A first review is one call for each lens and one to hunt bugs, for each part of the change. A later one reads what is
 * new, and when that is small one call covers all of those. A role with nothing to judge gets no call.
 */

import { basename } from "node:path";
import { patchLines } from "../../git/patch-lines.js";
import type { IdleRole, NotShown } from "../../records/evidence.js";
import type { ReviewerCommand } from "../../settings/reviewers.js";
import { presetIn } from "../../settings/reviewers.js";
import { remember } from "../../util/groups.js";
import { requestLimit } from "../agents/agent.js";
import type { Call } from "./compose.js";
import { Composer } from "./compose.js";
import type { Reading } from "./material.js";
import type { Briefing, VerifierWork } from "./request.js";
import { soleReviewer } from "./reviewers.js";
import type { Reviewer } from "./roles.js";
import { isAnalyser } from "./roles.js";

export interface PlanOptions {
  /** One call covers all lenses, whatever the size of the change. */
  quick?: boolean;
  /** Read the whole change, even when an earlier review has read most of it. */
  whole?: boolean;
}

/** What is new is small when it has at most this many added and removed lines, and bytes. */
const SMALL = { lines: 100, bytes: 20_000 };

function isSmall({ source }: Reading): boolean {
  if (source.reduce((sum, { text }) => sum + Buffer.byteLength(text), 0) > SMALL.bytes) return false;
  const lines = source.flatMap(({ text }) => patchLines(text));
  return lines.filter(({ sign }) => sign === "+" || sign === "-").length <= SMALL.lines;
}

export class CallPlan {
  /** All but the verifier's, which depends on their answers. */
  readonly calls: Call[];
  readonly notCalled: IdleRole[] = [];
  /** The report since which the agents read, if they do not read the whole change. */
  readonly readSince: string | undefined;
  /** What some lens was not shown. */
  readonly notShown: NotShown[];
  private readonly composers = new Map<string, Composer>();

  constructor(
    private readonly briefing: Briefing,
    all: readonly Reviewer[],
    { quick, whole }: PlanOptions,
  ) {
    const { material, ledger } = briefing;
    const rest = whole || !all.some(({ command }) => presetIn(command)) ? null : material.rest;
    this.readSince = rest?.after;

    // A command of the user's own knows no such role, unless they say so with `--quick`.
    const sole = soleReviewer(all);
    const isOneCall = sole && (quick || (presetIn(sole) && rest && isSmall(rest)));
    // What a command that is set for this very lens judges is not ours to say.
    const isIdle = ({ role }: Reviewer): boolean =>
      role === "skill_adherence" &&
      !material.rules.hasSkills &&
      !Array.isArray(ledger.settings.reviewers[role]);
    const reviewers: Reviewer[] = isOneCall
      ? [
          { role: "all_lenses", command: sole },
          ...all.filter((one) => one.role === "advisory" && (isAnalyser(one) || one.command !== sole)),
        ]
      : all.filter((one) => !isIdle(one));
    if (all.some(isIdle)) this.notCalled.push("skill_adherence");

    this.calls = reviewers.flatMap((reviewer) => this.composerFor(reviewer.command).callsFor(reviewer));
    // A part's calls go together, while a prompt cache still has it.
    this.calls.sort((a, b) => (a.part?.number ?? 0) - (b.part?.number ?? 0));
    const unshown = reviewers
      .filter((one) => !isAnalyser(one))
      .flatMap(({ command }) => this.composerFor(command).notShown);
    this.notShown = [...new Map(unshown.map(({ path, reason }) => [path, { path, reason }])).values()];
  }

  verifierCall(command: ReviewerCommand, work: VerifierWork): Call {
    return this.composerFor(command).verifierCall(command, work);
  }

  private composerFor(command: ReviewerCommand): Composer {
    const isPreset = presetIn(command) !== null;
    const key = `${isPreset} ${requestLimit(this.briefing.ledger, command)}`;
    return remember(
      this.composers,
      key,
      () => new Composer(this.briefing, command, isPreset && this.readSince !== undefined),
    );
  }
}

/** A call's name in a message. */
export function nameOf(call: Call, all: readonly Call[]): string {
  const { role, part, command } = call;
  const hasTwin = isAnalyser(call) && all.some((other) => other.role === role && !isAnalyser(other));
  return `${role}${hasTwin ? ` (${basename(command[0] ?? "")})` : ""}${part ? `, part ${part.number} of ${part.of}` : ""}`;
}
