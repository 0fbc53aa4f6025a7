import { maskCredentials } from "../support/credentials.js";
import {
  type AnswerMarks,
  type DocumentInput,
  documentText,
  type FoundDocument,
  findDocument,
} from "../support/document.js";
import { isObject, shorten } from "../support/text.js";
import { type AgentUsage, finalMessage } from "./agent-output.js";

/** Under this key a model says why it could not do the work, since structured output leaves it no plain words. */
export const GAVE_UP_KEY = "could_not_review";

export interface Said extends FoundDocument {
  /** Why there is no answer, by the agent's or the model's own account. Asking again would not help. */
  failure?: string;
  /** The final message. */
  text: string;
  usage?: AgentUsage;
}

/** A model's words, fit for a message or a record. */
export function excerpt(text: string): string {
  return shorten(maskCredentials(text).trim().replace(/\s+/g, " "), 2000);
}

function withoutGivingUp(value: unknown): Pick<Said, "value" | "failure"> {
  if (!isObject(value)) return { value };
  const { [GAVE_UP_KEY]: given, ...rest } = value;
  const reason = given ?? (Object.keys(rest).length === 1 ? rest.error : null);
  if (!reason || (/^\W*(?:null|none|no|false|n\/?a)?\W*$/i.test(String(reason)) && !isObject(reason)))
    return { value: rest };
  return {
    failure: `could not do the review: ${excerpt(typeof reason === "string" ? reason : JSON.stringify(reason))}`,
  };
}

/** The one reader of what a model answered, bare or in its agent's wrapper, alone or among prose. */
export async function readAnswer(
  output: DocumentInput,
  marks: AnswerMarks,
  label: string,
  hint = "",
): Promise<Said> {
  const { usage, ...final } = finalMessage(documentText(output, label, hint));
  if ("failure" in final) return { failure: excerpt(final.failure), text: "", problems: [], usage };
  const text = documentText(final.message, label, hint);
  const found = await findDocument(text, { ...marks, keys: [...marks.keys, GAVE_UP_KEY] });
  const after = excerpt(found.after ?? final.aside ?? "") || undefined;
  return { ...found, ...withoutGivingUp(found.value), after, text, usage };
}

/** What follows an answer may say that it is worth less than it seems. */
export function afterWarnings(who: string, after: string | undefined): string[] {
  return after ? [`${who} wrote after its answer: ${after}`] : [];
}
