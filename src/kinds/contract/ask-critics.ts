import type { Ledger } from "../../ledger/ledger.js";
import { sha256 } from "../../records/identity.js";
import { answerSchemaFor } from "../../review/agents/agent.js";
import { AnswerCache } from "../../review/agents/answer-cache.js";
import type { Question } from "../../review/agents/fan-out.js";
import { askAll } from "../../review/agents/fan-out.js";
import { jobsFor, Throttle } from "../../review/agents/throttle.js";
import { presetIn, presetText, type ReviewerCommand } from "../../settings/reviewers.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import type { Problem } from "../../util/errors.js";
import {
  allInputs,
  invalidValue,
  type ReviewReportError,
  refusal,
  requireNoProblems,
} from "../../util/errors.js";
import { readInputFile } from "../../util/input.js";
import { REPEATED_KEY } from "../../util/parsed.js";
import { count } from "../../util/text.js";
import { ContractAgents } from "./ask-agent.js";
import {
  CRITIC_ANSWER_SHAPE,
  noAnswer,
  raisesNoBlocker,
  readCriticOutput,
  withAgentReport,
} from "./critic-output.js";
import { contractCommand } from "./files.js";
import { requireCritic } from "./inspect.js";
import type { Prepared } from "./prepare.js";
import { type CheckedAnswer, type CriticAnswer, type CriticQuestion, checkAnswer } from "./rules/answer.js";
import { fragmentsOf } from "./rules/contract.js";
import type { CriticName } from "./rules/critics.js";
import type { Decision } from "./rules/findings-file.js";
import type { CriticStep } from "./rules/plan.js";
import { criticRequest } from "./rules/request.js";
import { criticObjectSchema } from "./rules/schemas.js";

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
function noVerdict(problems: Problem[], hint: string): ReviewReportError {
  const names = [...new Set(problems.map(({ path }) => path))];
  const message = `${count(names.length, "critic")} gave no usable answer: ${names.join(", ")}. There is no verdict, and the earlier findings stand.`;
  return refusal("reviewer_failed", message, hint, problems);
}

function requireAnswers(replies: readonly CriticReply[], hint: string): Answers {
  const problems = replies.flatMap(({ critic, problems }) =>
    problems.map(({ path, message }) => ({ path: critic, message: `${path} ${message}`.trim() })),
  );
  if (problems.length > 0) throw noVerdict(problems, hint);
  return {
    answers: new Map(replies.map(({ critic, answer }) => [critic, answer])),
    warnings: replies.flatMap(({ warnings }) => warnings),
  };
}

export function criticCommand(
  { settings: { reviewers } }: Ledger,
  critic: CriticName,
): ReviewerCommand | undefined {
  return reviewers.critics?.[critic] ?? reviewers.critic;
}

/** Reads the answers given as files, and makes sure that every other planned critic has a command. Starts nothing. */
export async function takeAnswerFiles(
  ledger: Ledger,
  prepared: Prepared,
  files: readonly (readonly [string, string])[],
): Promise<Answers> {
  const hint = `Set reviewers.critic in ${SETTINGS_FILE}, or give each answer with --critic NAME=FILE. \`${contractCommand("plan", prepared.loaded, { requests: true, json: true })}\` prints the questions, and ${mention("contract", "check-findings", "FILE")} checks an answer.`;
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
    .filter((step) => step.action === "run" && !isGiven(step) && !criticCommand(ledger, step.critic))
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
  /** Told, in a sentence, who is started. */
  onStart(words: string): void;
}

// It is no part of the brief, since a changed brief would void every stored verification.
const AS_OBJECT =
  "Give the array that the brief asks for as `findings`, in an object that fits `answer_schema`.";

/** The plan's models are Claude's, so only that preset takes one from it. */
function withPlannedModel(command: ReviewerCommand, model: string): ReviewerCommand {
  const preset = presetIn(command);
  const planned = preset?.name === "claude" && preset.model === null && presetText({ ...preset, model });
  return planned && presetIn(planned) ? planned : command;
}

/** Runs the critics in one parallel batch. Until all have answered, each answer is kept for the next attempt. */
export async function askCritics(ledger: Ledger, prepared: Prepared, batch: Batch): Promise<Answers> {
  const { input, plan, loaded } = prepared;
  const head = await ledger.repo.objects.resolveCommit("HEAD");
  const kept = new AnswerCache<Record<string, CriticReply>>(ledger.repo, sha256(loaded.path), [head ?? ""]);
  if (batch.force) kept.dropAll();
  const agents = new ContractAgents(ledger, batch.steps.length > 1);
  const questionOf = (step: CriticStep): Question<CriticReply> => {
    const { critic, model } = step;
    const command = withPlannedModel(criticCommand(ledger, critic) ?? [], model);
    const preset = presetIn(command);
    const request = {
      ...criticRequest(input, plan, step, batch.decisions),
      ...(preset && { answer_note: AS_OBJECT, answer_schema: answerSchemaFor(command, criticObjectSchema) }),
    };
    const read = (document: object): CheckedAnswer => {
      const checked = checkAnswer(document, questionFor(prepared, critic));
      requireNoProblems(checked.problems, "");
      return checked;
    };
    const answer = { ...CRITIC_ANSWER_SHAPE, schema: criticObjectSchema, read, passesAlone: raisesNoBlocker };
    const ask = async (): Promise<CriticReply | { failure: string }> => {
      const asked = await agents.ask({
        who: `The ${critic} critic`,
        command,
        request,
        values: { critic, model },
        answer,
      });
      if ("failure" in asked) return asked;
      const usage = { ...asked.account, model: asked.account.model ?? preset?.name };
      return { critic, ...withAgentReport(asked.answer, usage, asked.warnings) };
    };
    const key = sha256(JSON.stringify([command, request]));
    return { name: critic, earlier: kept.read(key), ask, keep: (reply) => kept.save(key, reply) };
  };
  const hint = `Mend the critic's command or prompt, then run \`${contractCommand("verify", loaded)}\` again; the other answers are kept. ${mention("schema", "critic-answer")} prints what it must answer.`;
  const questions = batch.steps.map(questionOf);
  const namesOf = (isKept: boolean): string =>
    questions
      .filter(({ earlier }) => (earlier !== null) === isKept)
      .map(({ name }) => name)
      .join(", ");
  const [started, reused] = [namesOf(false), namesOf(true)];
  batch.onStart(
    [started && `Running ${started}.`, reused && `Kept from an earlier attempt: ${reused}.`]
      .filter(Boolean)
      .join(" "),
  );
  const replies = await askAll(
    questions,
    (problems) => noVerdict(problems, hint),
    new Throttle(jobsFor(ledger)),
  );
  kept.dropAll();
  return requireAnswers(replies, hint);
}
