import { maskCredentials } from "../support/credentials.js";
import {
  type AnswerMarks,
  type DocumentInput,
  documentText,
  type FoundDocument,
  findDocument,
} from "../support/document.js";
import { type JsonSchema, strictSchema } from "../support/strict-schema.js";
import { foldText, isObject, shorten } from "../support/text.js";
import { type AgentUsage, type FinalMessage, finalMessage } from "./agent-output.js";

/** Under this key a model says why it could not do the work, since structured output leaves it no plain words. */
const GAVE_UP_KEY = "could_not_review";

const NO_REASON = ["", "null", "none", "no", "false", "n/a"];
/** Prose before an answer is mostly a preamble, but for a sentence that says what was not done. */
const ADMISSION =
  /(?:n[o'’]t|unable to|not able to|failed to) (?:\w+ )?(?:open|read|access|review|inspect|load)\b|\bskipped\b|\bno access\b/i;

export interface Said extends Pick<FoundDocument, "value" | "problems" | "isProse"> {
  /** What it wrote around the answer that its reader should hear. Each reads on from the reviewer's name. */
  remarks: string[];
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

/** The strict form of an answer's schema, with a way to give up. Null when it has none. */
export function strictAnswerSchema(schema: JsonSchema): JsonSchema | null {
  const strict = strictSchema(schema);
  if (!strict) return null;
  const description = "Null, unless you could not do what you were asked. Then say why.";
  const properties = {
    ...(strict.properties as object),
    [GAVE_UP_KEY]: { type: ["string", "null"], description },
  };
  return { ...strict, properties, required: Object.keys(properties) };
}

function withoutGivingUp(value: unknown): Pick<Said, "value" | "failure"> {
  if (!isObject(value)) return { value };
  const { [GAVE_UP_KEY]: given, ...rest } = value;
  const isError = Object.keys(rest).every((key) => ["error", "type", "request_id"].includes(key));
  const reason = given ?? (isError ? rest.error : null);
  const text = typeof reason === "string" ? reason : JSON.stringify(reason ?? null);
  return NO_REASON.includes(foldText(text))
    ? { value: rest }
    : { failure: `could not do the review: ${excerpt(text)}` };
}

/** The sentences of a text that say what was not done. */
export function admissionsIn(text: string): string {
  return excerpt(
    text
      .split(/(?<=[.!?])\s|\n/)
      .filter((sentence) => ADMISSION.test(sentence))
      .join(" "),
  );
}

/** A remark when an earlier answer, which need not parse, had more findings than the one that counts. */
export function lostFindingRemarks(drafts: readonly string[], final: string): string[] {
  const findingsIn = (text: string): number => text.match(/\b(?:severity|priority)["'”]?\s?:/gi)?.length ?? 0;
  const kept = findingsIn(final);
  const fuller = drafts.findLast((draft) => findingsIn(draft) > kept);
  return fuller === undefined
    ? []
    : [`had more findings in an earlier answer, which does not count: ${excerpt(fuller)}`];
}

function remarksIn({ before = "", after }: FoundDocument, final: FinalMessage, text: string): string[] {
  const { aside = "", drafts = [], denied = [] } = final;
  const parts = {
    "wrote before its answer": admissionsIn(before),
    "wrote after its answer": excerpt(`${after ?? ""} ${aside}`),
    "was refused by its agent": excerpt(denied.join(", ")),
  };
  const remarks = Object.entries(parts).flatMap(([what, words]) => (words ? [`${what}: ${words}`] : []));
  return [...remarks, ...lostFindingRemarks(drafts, text)];
}

/** The one reader of what a model answered, bare or in its agent's wrapper, alone or among prose. */
export async function readAnswer(
  output: DocumentInput,
  marks: AnswerMarks,
  label: string,
  hint = "",
): Promise<Said> {
  const { usage, ...final } = finalMessage(documentText(output, label, hint));
  if ("failure" in final)
    return { failure: excerpt(final.failure), text: "", problems: [], remarks: [], usage };
  const text = documentText(final.message, label, hint);
  const found = await findDocument(text, { ...marks, keys: [...marks.keys, GAVE_UP_KEY] });
  return { ...found, ...withoutGivingUp(found.value), remarks: remarksIn(found, final, text), text, usage };
}

/** The words around an answer may say that it is worth less than it seems. */
export function remarkWarnings(who: string, remarks: readonly string[]): string[] {
  return remarks.map((remark) => `${who} ${remark}`);
}
