import { doubtIn, excerpt, readAnswer, remarkedBy } from "../../review/agents/answer.js";
import type { AnswerShape } from "../../review/agents/find-answer.js";
import type { AgentUsage } from "../../review/agents/presets/preset.js";
import { type DocumentInput, requireParsed } from "../../util/document.js";
import { type Problem, problemsOf } from "../../util/errors.js";
import { withoutUnset } from "../../util/strict-schema.js";
import { type CheckedAnswer, type CriticQuestion, checkAnswer } from "./rules/answer.js";
import { criticObjectSchema } from "./rules/schemas.js";

export const CRITIC_ANSWER_SHAPE: AnswerShape = { keys: ["findings", "fragmentRef"], mayBeList: true };

export function noAnswer(problems: Problem[]): CheckedAnswer {
  return { answer: { findings: [] }, problems, warnings: [] };
}

export function raisesNoBlocker({ answer, problems }: CheckedAnswer): boolean {
  return problems.length === 0 && !answer.findings.some(({ severity }) => severity === "blocker");
}

/** A critic's answer with what its agent's wrapper says of it, which outranks the model's own counts. */
export function withAgentReport(
  { answer, problems, warnings }: CheckedAnswer,
  { model, input_tokens: inputTokens, output_tokens: outputTokens }: AgentUsage = {},
  remarks: readonly string[] = [],
): CheckedAnswer {
  const isCounted = inputTokens !== undefined && outputTokens !== undefined;
  const usage = isCounted ? { ...(model ? { model } : {}), inputTokens, outputTokens } : answer.usage;
  return { answer: { ...answer, usage }, problems, warnings: [...warnings, ...remarks] };
}

/** Checks an answer that was saved. */
export async function readCriticOutput(
  saved: DocumentInput,
  label: string,
  asked: CriticQuestion,
): Promise<CheckedAnswer> {
  try {
    const said = await readAnswer(saved, CRITIC_ANSWER_SHAPE, label);
    const failure = said.isProse ? `printed no JSON object, but: ${excerpt(said.text)}` : said.failure;
    if (failure) return noAnswer([{ path: label, message: failure }]);
    const document = withoutUnset(requireParsed(said, label, ""), criticObjectSchema);
    const checked = checkAnswer(document, asked);
    const doubt = raisesNoBlocker(checked) && doubtIn(said.remarks);
    if (doubt) return noAnswer([{ path: label, message: doubt }]);
    const { warnings } = remarkedBy(`The ${asked.critic ?? "answering"} critic`, said.remarks);
    return withAgentReport(checked, said.usage, warnings);
  } catch (error) {
    return noAnswer(problemsOf(error));
  }
}
