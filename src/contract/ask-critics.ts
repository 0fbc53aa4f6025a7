import type { CheckedAnswer, CriticAnswer, CriticQuestion } from "../kinds/contract/answer.js";
import { fragmentsOf } from "../kinds/contract/contract.js";
import type { CriticName } from "../kinds/contract/critics.js";
import type { Decision } from "../kinds/contract/findings-file.js";
import type { CriticStep } from "../kinds/contract/plan.js";
import { criticRequest } from "../kinds/contract/request.js";
import type { Ledger } from "../ledger/ledger.js";
import { sha256 } from "../record/identity.js";
import { askAgent, callAtTop } from "../runner/agent.js";
import { AnswerCache } from "../runner/answer-cache.js";
import { SETTINGS_FILE } from "../settings/settings.js";
import { allInputs, invalidValue, refusal } from "../support/errors.js";
import { readInputFile } from "../support/input.js";
import { REPEATED_KEY } from "../support/parsed.js";
import { count } from "../support/text.js";
import { checkCriticAnswer, noAnswer, readCriticOutput } from "./critic-output.js";
import { contractCommand } from "./files.js";
import { requireCritic } from "./inspect.js";
import type { Prepared } from "./prepare.js";

export interface Answers {
  answers: Map<CriticName, CriticAnswer>;
  warnings: string[];
}

type CriticReply = CheckedAnswer & { critic: CriticName };

function failed(critic: CriticName, message: string): CriticReply {
  return { critic, ...noAnswer([{ path: "", message }]) };
}

function questionFor({ loaded, plan }: Prepared, critic: CriticName): CriticQuestion {
  return { critic, fragments: fragmentsOf(loaded.contract), contentSha256: plan.fingerprint.content };
}

/** A critic that gave no valid answer is never a pass. */
function requireAnswers(replies: readonly CriticReply[], hint: string): Answers {
  const bad = replies.filter(({ problems }) => problems.length > 0);
  const answers = new Map(replies.map(({ critic, answer }) => [critic, answer]));
  if (bad.length === 0) return { answers, warnings: replies.flatMap(({ warnings }) => warnings) };
  const problems = bad.flatMap(({ critic, problems }) =>
    problems.map(({ path, message }) => ({ path: critic, message: `${path} ${message}`.trim() })),
  );
  const names = bad.map(({ critic }) => critic).join(", ");
  throw refusal(
    "reviewer_failed",
    `${count(bad.length, "critic")} gave no usable answer: ${names}. There is no verdict, and the earlier findings stand.`,
    hint,
    problems,
  );
}

function commandOf({ settings: { reviewers } }: Ledger, critic: CriticName): string[] | undefined {
  return reviewers.critics?.[critic] ?? reviewers.critic;
}

/** Reads the answers given as files, and makes sure that every other planned critic has a command. Starts nothing. */
export async function takeAnswerFiles(
  ledger: Ledger,
  prepared: Prepared,
  files: readonly (readonly [string, string])[],
): Promise<Answers> {
  const hint = `Set reviewers.critic in ${SETTINGS_FILE}, or give each answer with --critic NAME=FILE. \`${contractCommand("plan", prepared.loaded)} --requests --json\` prints the questions, and \`review-report contract check-findings FILE\` checks an answer.`;
  for (const name of Object.keys(ledger.settings.reviewers.critics ?? {})) {
    const critic = requireCritic(name, "reviewers.critics");
    if (critic !== name) throw invalidValue(`reviewers.critics.${name}`, `must be spelled ${critic}`, hint);
  }
  const given = await allInputs(
    files.map(async ([name, path]): Promise<CriticReply> => {
      const critic = requireCritic(name, "--critic");
      const saved = await readInputFile(ledger.repo.layout.cwd, path, hint);
      return { critic, ...(await readCriticOutput(saved, "its answer", questionFor(prepared, critic))) };
    }),
  );
  const twice = given.find(({ critic }, at) => given.slice(0, at).some((other) => other.critic === critic));
  if (twice) throw invalidValue("--critic", `${twice.critic} ${REPEATED_KEY}`, hint);

  const { steps } = prepared.plan;
  const isGiven = ({ critic }: CriticStep): boolean => given.some((reply) => reply.critic === critic);
  const missing = steps
    .filter((step) => step.action === "run" && !isGiven(step) && !commandOf(ledger, step.critic))
    .map(({ critic }) => failed(critic, "is planned, and has neither a command nor an answer file"));
  const taken = requireAnswers([...given, ...missing], hint);
  for (const { critic, action, reason } of steps.filter((step) => step.action !== "run" && isGiven(step))) {
    taken.answers.delete(critic);
    const remedy = action === "reuse" ? " --force takes it." : "";
    taken.warnings.push(`The answer of ${critic} was not used: ${reason}.${remedy}`);
  }
  return taken;
}

interface Batch {
  steps: readonly CriticStep[];
  decisions: readonly Decision[];
  /** Ask again even those that have answered this very question. */
  force: boolean;
}

/** Runs the critics in one parallel batch. Until all have answered, each answer is kept for the next attempt. */
export async function askCritics(ledger: Ledger, prepared: Prepared, batch: Batch): Promise<Answers> {
  const { input, plan, loaded } = prepared;
  const head = await ledger.repo.objects.resolveCommit("HEAD");
  const kept = new AnswerCache<Record<string, CriticReply>>(ledger.repo, sha256(loaded.path), [head ?? ""]);
  if (batch.force) kept.dropAll();
  const ask = async (step: CriticStep): Promise<CriticReply> => {
    const { critic, model } = step;
    const command = commandOf(ledger, critic) ?? [];
    const request = criticRequest(input, plan, step, batch.decisions);
    const question = sha256(JSON.stringify([command, request]));
    const earlier = kept.read(question);
    if (earlier) return earlier;
    const read = (document: object, output: string): CheckedAnswer =>
      checkCriticAnswer(document, output, questionFor(prepared, critic));
    const asked = await askAgent(ledger.settings, {
      ...callAtTop(ledger, command, request, { critic, model }),
      read,
    });
    const reply = "failure" in asked ? failed(critic, asked.failure) : { critic, ...asked.answer };
    if (reply.problems.length === 0) kept.save(question, reply);
    return reply;
  };
  const hint = `Mend the critic's command or prompt, then run \`${contractCommand("verify", loaded)}\` again; the other answers are kept. \`review-report schema critic-answer\` prints what it must answer.`;
  const answers = requireAnswers(await Promise.all(batch.steps.map(ask)), hint);
  kept.dropAll();
  return answers;
}
