import type { PresetName } from "../../settings/reviewers.js";
import { maskCredentials, masked } from "../../util/credentials.js";
import { type DocumentInput, documentText } from "../../util/document.js";
import { type JsonSchema, strictSchema } from "../../util/strict-schema.js";
import { foldText, isObject, jsonIn, shorten, sortedJson } from "../../util/text.js";
import { finalMessage, presetMessage } from "./agent-output.js";
import { type AnswerShape, type FoundAnswer, findAnswer, wordsIn } from "./find-answer.js";
import type { AgentUsage, FinalMessage } from "./presets/preset.js";

/** Under this key a model says why it could not do the work, since structured output leaves it no plain words. */
const GAVE_UP_KEY = "could_not_review";

const NO_REASON = ["", "null", "none", "no", "false", "n/a"];

/** Something that a reviewer said outside its answer. The tool cannot tell "Here it is" from "Do not merge", so it keeps all. */
export interface Remark {
  /** It reads on from the reviewer's name, and nothing of it is cut. */
  text: string;
  /** `beside` may take back what the answer says. `refused` is a tool call that failed, and `earlier` a word along the way. */
  sort: "beside" | "refused" | "earlier";
}

export interface Said extends Pick<FoundAnswer, "value" | "problems" | "isProse"> {
  remarks: Remark[];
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
    : { failure: `could not do the work: ${excerpt(text)}` };
}

function remark(sort: Remark["sort"], what: string, words: string | undefined): Remark[] {
  return words?.trim() ? [{ sort, text: `${what}: ${maskCredentials(words.trim())}` }] : [];
}

/** The messages before the one that counts. They need not parse. */
export function draftRemarks(drafts: readonly string[], final: string): Remark[] {
  const findingsIn = (text: string): number => text.match(/\b(?:severity|priority)["'”]?\s?:/gi)?.length ?? 0;
  const canonical = (text: string): string => sortedJson(jsonIn(text) ?? text);
  return drafts
    .filter((draft) => canonical(draft) !== canonical(final))
    .flatMap((draft) =>
      findingsIn(draft) > findingsIn(final)
        ? remark("beside", "had more findings in an earlier answer, which does not count", draft)
        : remark("earlier", "wrote earlier", draft),
    );
}

function remarksIn({ before, after }: FoundAnswer, final: FinalMessage, text: string): Remark[] {
  const { aside = "", drafts = [], denied = [] } = final;
  return [
    ...remark("beside", "wrote before its answer", before),
    ...remark("beside", "wrote after its answer", after),
    ...remark("beside", "wrote beside its answer", wordsIn(aside)),
    ...remark("refused", "was refused by its agent", denied.join(", ")),
    ...draftRemarks(drafts, text),
  ];
}

/** The one reader of what a model answered, bare or in its agent's wrapper, alone or among prose. */
export async function readAnswer(
  output: DocumentInput,
  shape: AnswerShape,
  label: string,
  { hint = "", preset }: { hint?: string; preset?: PresetName } = {},
): Promise<Said> {
  const printed = documentText(output, label, hint);
  const { usage, ...final } = preset ? presetMessage(preset, printed) : finalMessage(printed);
  if ("failure" in final)
    return { failure: excerpt(final.failure), text: "", problems: [], remarks: [], usage };
  const text = documentText(final.message, label, hint);
  const found = await findAnswer(text, { ...shape, keys: [...shape.keys, GAVE_UP_KEY] });
  const { value, failure } = withoutGivingUp(found.value);
  return { ...found, value: masked(value), failure, remarks: remarksIn(found, final, text), text, usage };
}

/** Why an answer that would pass cannot be taken at its word, if it cannot. */
export function doubtIn(remarks: readonly Remark[]): string | null {
  const beside = remarks.filter(({ sort }) => sort === "beside").map(({ text }) => excerpt(text));
  return beside.length > 0
    ? `has an answer that would pass, and other words that may take it back. Put all that matters into the answer, as findings, notes or ${GAVE_UP_KEY}, and write nothing else. It ${beside.join("; it ")}`
    : null;
}

/** What a reviewer's remarks add to a record: each in full, and a warning of those that may matter. */
export interface Remarked {
  remarks: string[];
  warnings: string[];
}

export function remarkedBy(who: string, remarks: readonly Remark[]): Remarked {
  const weighty = remarks.filter(({ sort }) => sort !== "earlier");
  return {
    remarks: [...new Set(remarks.map(({ text }) => `${who} ${text}`))],
    warnings: [...new Set(weighty.map(({ text }) => `${who} ${excerpt(text)}`))],
  };
}
