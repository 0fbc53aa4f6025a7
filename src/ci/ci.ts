// `ci`: one job of the review in CI. The host's event says which pull request or commit it is for.

import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { temporaryFolder } from "../git/scratch.js";
import { runKeygen } from "../git/ssh-keygen.js";
import { withRepository } from "../ledger/ledger.js";
import { seeHelp } from "../util/commands/hints.js";
import { invalidValue } from "../util/errors.js";
import { readIfFile, writeAtomically } from "../util/files.js";
import { type Answer, answerTicket } from "./answer.js";
import { Clone } from "./clone.js";
import { SET_UP, takeSecret, variable, withVariables } from "./environment.js";
import type { Host, HostEvent } from "./host.js";
import { github } from "./hosts/github.js";
import { gitlab } from "./hosts/gitlab.js";
import { judgeQueue, type Outcome, proveLanded } from "./landing.js";
import { CI_KEY, GITLAB_TOKEN, TICKET } from "./names.js";
import { type Answered, judgePullRequest } from "./pull-request.js";
import { readTicket, seal, sealOf, ticketText, unseal } from "./ticket.js";

export interface CiOptions {
  cwd: string;
  /** Make the ticket's review, and save the sealed answer in this file. */
  review?: string;
  /** First record the answer in this file. */
  record?: string;
}

const IDENTITY = {
  GIT_AUTHOR_NAME: "review-report",
  GIT_AUTHOR_EMAIL: "ci@review-report.invalid",
  GIT_COMMITTER_NAME: "review-report",
  GIT_COMMITTER_EMAIL: "ci@review-report.invalid",
};

function hostOfJob(isReviewer: boolean): Host | Promise<Host> {
  if (process.env.GITHUB_ACTIONS) return github();
  if (process.env.GITLAB_CI) return gitlab(isReviewer);
  throw invalidValue("ci", "runs only in a job of GitHub Actions or GitLab CI", SET_UP);
}

interface JobKey {
  text: string;
  file: string;
  publicHalf: string;
}

/** A host's form for secrets may change the key's line ends, and OpenSSH is strict about those. */
async function takeKey(folder: string): Promise<JobKey> {
  const text = `${takeSecret(CI_KEY).replaceAll("\r\n", "\n").trim()}\n`;
  const file = join(folder, "key");
  writeFileSync(file, text, { mode: 0o600 });
  const { stdout, failure } = await runKeygen(["-y", "-P", "", "-f", file]);
  if (failure !== null) throw invalidValue(CI_KEY, "must hold an SSH private key with no passphrase", SET_UP);
  return { text, file, publicHalf: stdout.trim() };
}

function answerIn(file: string, key: JobKey): Answered {
  const [ticket, sealed] = [readTicket(variable(TICKET)), readIfFile(file)];
  const answer = sealed && (unseal(ticket, key.text, sealed) as Answer | undefined);
  return {
    ticket,
    answer: answer ?? { failure: "The reviewer's job ended without an answer. Its log says why." },
  };
}

function onPullRequest(
  host: Host,
  event: HostEvent & { kind: "pull_request" },
  { cwd, record }: CiOptions,
): Promise<Outcome> {
  return withRepository({ cwd }, async (repo) => {
    let key: JobKey | undefined;
    const judged = await judgePullRequest(host, event.number, async () => {
      key = await takeKey(temporaryFolder(repo));
      const answered = record === undefined ? undefined : answerIn(resolve(cwd, record), key);
      return { clone: new Clone(host, { cwd, sign: key.file }), answered };
    });
    if (!judged || !key) return { ok: event.commit === undefined, lines: ["The pull request is closed."] };
    const { pull, status, summary, review } = judged;
    const ticket = record === undefined &&
      review && { ...review, signer: key.publicHalf, seal: sealOf(key.text) };
    if (ticket) host.passOn(ticketText(ticket));
    // Where the host has a status for the verdict, the job fails only if it could give none.
    if (event.commit === undefined) return { ok: status.state !== "error", lines: [status.description] };
    if (event.commit !== pull.head)
      return { ok: false, lines: ["A newer commit has a pipeline of its own."] };
    return { ok: Boolean(ticket) || status.state === "success", lines: summary.split("\n") };
  });
}

async function runJob(options: CiOptions): Promise<Outcome> {
  const { cwd, review } = options;
  const host = await hostOfJob(review !== undefined);
  const { event } = host;
  if (review !== undefined) {
    const ticket = readTicket(variable(TICKET));
    // Where a host cannot keep it from this job, the agent at least does not inherit it.
    for (const name of [CI_KEY, GITLAB_TOKEN]) delete process.env[name];
    writeAtomically(resolve(cwd, review), seal(ticket, await answerTicket(host, cwd, ticket)));
    return { ok: true, lines: ["The review is done. The next job signs and publishes it."] };
  }
  if (event.kind === "pull_request") return onPullRequest(host, event, options);
  if (event.kind === "queue") return judgeQueue(host, new Clone(host, { cwd }), event);
  if (event.kind === "push") return proveLanded(new Clone(host, { cwd }), event);
  return { ok: true, lines: ["This event is about no pull request."] };
}

export async function runCi(options: CiOptions): Promise<Outcome> {
  if (options.review !== undefined && options.record !== undefined)
    throw invalidValue("--review", "cannot go with --record, since no job may hold both keys", seeHelp("ci"));
  return withVariables(IDENTITY, () => runJob(options));
}
