import { type CheckedAnswer, type CriticQuestion, checkAnswer } from "../kinds/contract/answer.js";
import { agentUsage } from "../kinds/contract/usage.js";
import { finalMessage } from "../runner/agent-output.js";
import { type DocumentInput, documentText, parseDocument } from "../support/document.js";
import { hasCode, type Problem } from "../support/errors.js";

export function noAnswer(problems: Problem[]): CheckedAnswer {
  return { answer: { findings: [] }, problems, warnings: [] };
}

/** Checks what a critic printed or saved, whether bare or wrapped by an agent. */
export async function readCriticOutput(
  output: DocumentInput,
  label: string,
  asked: CriticQuestion,
): Promise<CheckedAnswer> {
  try {
    const text = documentText(output, label, "");
    const final = finalMessage(text);
    if ("failure" in final) return noAnswer([{ path: label, message: final.failure }]);
    const checked = checkAnswer(await parseDocument(final.message, label, ""), asked);
    return { ...checked, answer: { ...checked.answer, usage: agentUsage(text) ?? checked.answer.usage } };
  } catch (error) {
    if (!hasCode(error, "invalid_input")) throw error;
    return noAnswer(error.problems);
  }
}
