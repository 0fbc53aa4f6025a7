// The job that holds the model's key. It can write nothing, and prints no verdict.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { temporaryFolder } from "../git/scratch.js";
import { withRepository } from "../ledger/ledger.js";
import { answerReview, type RunAnswer } from "../review/run/apart.js";
import { ABOUT_LENGTH } from "../review/run/intent.js";
import { masked } from "../util/credentials.js";
import { describeProblems, ReviewReportError } from "../util/errors.js";
import { shorten } from "../util/text.js";
import { Clone } from "./clone.js";
import type { Host } from "./host.js";
import { targetOf } from "./standing.js";
import type { Ticket } from "./ticket.js";

/** It has neither when the review was no longer wanted. */
export interface Answer {
  review?: RunAnswer;
  failure?: string;
}

/** Both jobs must take the very same target, whatever has been pushed since the ticket was issued. */
export async function fetchTicket(clone: Clone, { base, baseCommit, head, reviewed }: Ticket): Promise<void> {
  await clone.fetch([], [head, baseCommit]);
  await clone.fetchIfThere(reviewed);
  await clone.rewind(base, baseCommit);
}

export function failureWords({ message, problems }: ReviewReportError): string {
  return masked(`${message} ${describeProblems(problems.slice(0, 1))}`.trim());
}

export function answerTicket(host: Host, cwd: string, ticket: Ticket): Promise<Answer> {
  return withRepository({ cwd }, async (repo): Promise<Answer> => {
    const pull = await host.pullRequest(ticket.number);
    // That push has a run of its own, which waits for this one.
    if (!pull.isOpen || pull.head !== ticket.head) return {};
    // The public half is enough to be shown the reviews that count, and not the author's advice.
    const sign = join(temporaryFolder(repo), "signer.pub");
    writeFileSync(sign, `${ticket.signer}\n`);
    const clone = new Clone(host, { cwd, sign });
    await fetchTicket(clone, ticket);
    const about = shorten(pull.text.replaceAll("\0", ""), ABOUT_LENGTH);
    const options = {
      ...clone.options,
      ...targetOf(ticket, ticket.goal),
      supersedes: ticket.supersedes,
      about,
    };
    return { review: (await answerReview(options)) ?? undefined };
  }).catch((error: unknown) => {
    if (error instanceof ReviewReportError) return { failure: failureWords(error) };
    throw error;
  });
}
