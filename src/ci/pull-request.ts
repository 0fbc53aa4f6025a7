/**
 * The job that holds the signing key. It records what is new, asks the gate, and publishes the verdict.
 *
 * A record is at the host before anything tells of it. So nobody can learn of a blocker while cancelling the job would
 * still undo it, and no status rests on a record that a plain clone lacks.
 */

import { isOpenBlocker } from "../gate/rules/judged-finding.js";
import { listRefs } from "../git/refs.js";
import { recordAnswer } from "../review/run/apart.js";
import { invalidValue, ReviewReportError } from "../util/errors.js";
import { type Answer, failureWords, fetchTicket } from "./answer.js";
import { type Clone, onRemote } from "./clone.js";
import { decideAll } from "./decide.js";
import { reviewDue } from "./due.js";
import type { Host, PullRequest, Remark, Status } from "./host.js";
import { Conversation } from "./publish.js";
import { type Stage, stageOf, statusOf } from "./stage.js";
import { findingsOnLines, type Standing, targetOf } from "./standing.js";
import { summaryOf } from "./summary.js";
import type { Ticket } from "./ticket.js";

/** What the job before this one was asked, and what it gave. */
export interface Answered {
  ticket: Ticket;
  answer: Answer;
}

export interface Judged {
  pull: PullRequest;
  status: Status;
  summary: string;
  /** The review that is due. */
  review?: Omit<Ticket, "signer" | "seal">;
}

/** Anyone can comment, and each reply uses some of the token's hourly limit. */
const MOST_REPLIES = 20;

/** An answer is recorded even if the author has pushed since, or they could push whenever they fear one. */
async function record(clone: Clone, { ticket, answer: { review } }: Answered): Promise<void> {
  if (!review) return;
  await fetchTicket(clone, ticket);
  const options = { ...clone.options, ...targetOf(ticket, ticket.goal), supersedes: ticket.supersedes };
  await clone.publish([await recordAnswer(options, review)]);
}

/** A status's name ignores letter case, so a pass into `Develop` would stand for one into `develop`. */
async function requireNoDouble(host: Host, clone: Clone, { target }: PullRequest): Promise<void> {
  if (target === host.defaultBranch) return;
  const own = `refs/remotes/${onRemote(target)}`;
  const all = await clone.read(({ repo }) => listRefs(repo, [`refs/remotes/${onRemote("")}`]));
  if (all.some(({ name }) => name !== own && name.toLowerCase() === own.toLowerCase()))
    throw invalidValue(target, "differs from another branch only in letter case", "Rename one of them.");
}

function reviewedHeads({ entries }: Standing): string[] {
  const reviews = entries.flatMap(({ record }) => (record?.kind === "review-report" ? record : []));
  return reviews.flatMap(({ terms }) => terms.request.head ?? []).slice(-10);
}

async function judge(
  host: Host,
  clone: Clone,
  pull: PullRequest,
  remarks: readonly Remark[],
  answered?: Answered,
): Promise<Judged> {
  await clone.fetch([pull.base, pull.target], [pull.head]);
  await requireNoDouble(host, clone, pull);
  const { standing, records, replies, isAsked } = await decideAll(host, clone, pull, remarks);
  await clone.publish(records);
  const failure = answered?.ticket.head === pull.head ? answered.answer.failure : undefined;
  const stage = stageOf(pull, standing, await reviewDue(host, clone, pull, standing), { isAsked, failure });

  const status = statusOf(stage, standing.findings.filter(isOpenBlocker).length);
  await host.setStatus(pull.head, pull.target, status);
  const [conversation, summary] = [
    new Conversation(host, pull, remarks),
    summaryOf(host, pull, stage, standing),
  ];
  await conversation.summarise(summary);
  await conversation.showFindings(findingsOnLines(pull, standing));
  for (const { to, text } of replies.slice(-MOST_REPLIES)) await conversation.reply(to, text);
  if (stage.is !== "review") return { pull, status, summary };
  const { goal, supersedes, baseCommit } = stage;
  const review = { number: pull.number, head: pull.head, base: pull.base, baseCommit, goal, supersedes };
  return { pull, status, summary, review: { ...review, reviewed: reviewedHeads(standing) } };
}

/** An earlier verdict must not stand when this run has none. If the host is what failed, the job's own failure has to tell. */
async function publishFailure(host: Host, pull: PullRequest, error: unknown): Promise<void> {
  const why = error instanceof ReviewReportError ? failureWords(error) : "The job's log has it.";
  const stage: Stage = { is: "failed", why };
  await host.setStatus(pull.head, pull.target, statusOf(stage, 0));
  await new Conversation(host, pull, await host.remarksOn(pull)).summarise(summaryOf(host, pull, stage));
}

/** Null for one that is closed. `open` gives the clone, or fails for want of the key. */
export async function judgePullRequest(
  host: Host,
  number: number,
  open: () => Promise<{ clone: Clone; answered?: Answered }>,
): Promise<Judged | null> {
  const pull = await host.pullRequest(number);
  try {
    const { clone, answered } = await open();
    if (answered) await record(clone, answered);
    return pull.isOpen ? await judge(host, clone, pull, await host.remarksOn(pull), answered) : null;
  } catch (error) {
    if (pull.isOpen) await publishFailure(host, pull, error).catch(() => {});
    throw error;
  }
}
