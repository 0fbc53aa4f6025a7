import { type CheckedAnswer, type CriticQuestion, checkAnswer } from "../kinds/contract/answer.js";
import { agentUsage } from "../kinds/contract/usage.js";
import { agentDocument } from "../runner/agent.js";
import { type DocumentInput, documentText } from "../support/document.js";
import { type Problem, problemsOf } from "../support/errors.js";

export function noAnswer(problems: Problem[]): CheckedAnswer {
  return { answer: { findings: [] }, problems, warnings: [] };
}

/** Checks a critic's answer. Its token counts are those of the agent's wrapper, when `output` has one. */
export function checkCriticAnswer(document: object, output: string, asked: CriticQuestion): CheckedAnswer {
  const checked = checkAnswer(document, asked);
  return { ...checked, answer: { ...checked.answer, usage: agentUsage(output) ?? checked.answer.usage } };
}

/** The same, for an answer that was saved. */
export async function readCriticOutput(
  saved: DocumentInput,
  label: string,
  asked: CriticQuestion,
): Promise<CheckedAnswer> {
  try {
    const output = documentText(saved, label, "");
    if (output.trim() === "") return noAnswer([{ path: label, message: "is empty" }]);
    const found = await agentDocument(output, label);
    return "failure" in found
      ? noAnswer([{ path: label, message: found.failure }])
      : checkCriticAnswer(found.answer, output, asked);
  } catch (error) {
    return noAnswer(problemsOf(error));
  }
}
