import { writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type * as z from "zod";
import { temporaryFolder } from "../../git/scratch.js";
import type { Ledger } from "../../ledger/ledger.js";
import { withoutAgent } from "../../ledger/team-policy.js";
import type { AgentAccount } from "../../records/evidence.js";
import type { PresetName } from "../../settings/reviewers.js";
import { DEFAULT_TIMEOUT_SECONDS, presetIn, type ReviewerCommand } from "../../settings/reviewers.js";
import { maskCredentials } from "../../util/credentials.js";
import { requireParsed } from "../../util/document.js";
import { describeProblems, problemsOf } from "../../util/errors.js";
import { LIMITS } from "../../util/limits.js";
import { asJsonSchema, type JsonSchema, withoutUnset } from "../../util/strict-schema.js";
import { isObject, shorten, someOf } from "../../util/text.js";
import { finalMessage } from "./agent-output.js";
import {
  doubtIn,
  draftRemarks,
  excerpt,
  type Remark,
  type Remarked,
  readAnswer,
  remarkedBy,
  type Said,
  strictAnswerSchema,
} from "./answer.js";
import type { ReviewCheckout } from "./checkout.js";
import { runCommand } from "./command.js";
import type { AnswerShape } from "./find-answer.js";
import { type Launch, PRESETS, presetCommand, withoutAtSigns } from "./presets/all.js";
import { type AgentUsage, total } from "./presets/preset.js";
import type { Refused, ServiceLimit } from "./throttle.js";
import { limitIn } from "./throttle.js";

export interface AgentAnswer<T> extends Remarked {
  answer: T;
  account: AgentAccount;
}

/** A failure reads on from the command's name: "spec" + "printed nothing". */
export type Answered<T> = AgentAnswer<T> | Refused;

/** How an answer is found and checked. */
export interface AnswerRules<T> extends AnswerShape {
  schema: z.ZodType;
  /** Throws `invalid_input` when the document is no answer. */
  read(document: object): T;
  /** Whether this answer explains an exit code other than 0, as a linter's findings do. */
  explainsExit?(answer: T): boolean;
  /** Whether this answer would pass the work, with no verifier to weigh what was said beside it. */
  passesAlone?(answer: T): boolean;
  /** Where the form is optional: the answer that this message stands for, unless it is meant to be in that form. */
  fromWords?(said: Said): T | undefined;
}

/** Is told as an agent starts, and throws if none may. What it gives is told of the end. */
export type Meter = (role: string) => (account: AgentAccount, hasAnswered: boolean) => void;

/** One question to one outside agent. */
export interface AgentCall<T> {
  /** Who this is in a sentence, such as "The spec reviewer". */
  who: string;
  command: ReviewerCommand;
  cwd: string;
  /** An object is sent as JSON. A text is sent as it is: for a command it is JSON, and for a preset it has no at sign. */
  request: object | string;
  /** Each is in the environment as `REVIEW_REPORT_<NAME>`. */
  values: Record<string, string>;
  /** Null when its output is not wanted. */
  answer: AnswerRules<T> | null;
  /** It may edit `cwd`. It is then never asked again there, where it could have left settings for itself. */
  mayEdit?: boolean;
  meter?: Meter;
  onRetry?(problems: string): void;
}

/** What a request gains when it is put a second time. */
export interface Retry {
  note: string;
  problems: string;
  previous_answer: string;
}

type Attempt<T> = { usage?: AgentUsage } & (
  | { answer: T; text: string; remarks: Remark[] }
  | { failure: string; invalid?: Pick<Said, "text" | "isProse" | "remarks"> }
);

const RETRY_NOTE =
  "Your previous answer could not be used. Give the whole answer again with its problems mended, and drop no finding.";
const RETRY_TEXT_BYTES = 12_000;

/** The room that a request leaves for a `retry`. */
export const RETRY_BYTES = 2 * RETRY_TEXT_BYTES + 1_000;

/** Below the limit of Codex, for those who start it themselves. */
const COMMAND_REQUEST_BYTES = 1_000_000;

/** The most bytes that one request to this command may have. */
export function requestLimit({ settings }: Ledger, command: ReviewerCommand): number {
  const preset = presetIn(command);
  const usual = preset ? PRESETS[preset.name].requestBytes : COMMAND_REQUEST_BYTES;
  return settings.reviewers.max_request_bytes ?? usual;
}

/** A value as it goes to a command's standard input. */
export function jsonFor(command: ReviewerCommand, value: unknown): string {
  const json = `${JSON.stringify(value)}\n`;
  return presetIn(command) ? withoutAtSigns(json) : json;
}

/** The retry goes last, so that the request begins as it did. */
function inputOf<T>({ command, request }: AgentCall<T>, retry: Retry | undefined): string {
  if (typeof request !== "string") return jsonFor(command, { ...request, retry });
  if (!retry) return request;
  if (presetIn(command)) return `${request}retry: ${jsonFor(command, retry)}`;
  return `${JSON.stringify({ ...JSON.parse(request), retry }, null, 1)}\n`;
}

/** The schema that a command is told to answer by. */
export function answerSchemaFor(command: ReviewerCommand, schema: z.ZodType): JsonSchema {
  const usual = asJsonSchema(schema);
  return (presetIn(command) && strictAnswerSchema(usual)) ?? usual;
}

/** Why a command failed, with the end of its stderr. A stack trace there would push the error itself out. */
function withLastWords(reason: string, stderr: string): string {
  // Gemini reports a failure as JSON there, after its other remarks.
  const report = finalMessage(stderr.slice(Math.max(stderr.lastIndexOf("\n{\n"), 0)));
  if ("failure" in report) return `${reason}; it ${excerpt(report.failure)}`;
  const lines = stderr.split("\n").filter((line) => !/^\s+at |^Node\.js v|^\W*$/.test(line));
  const words = maskCredentials(lines.slice(-8).join("\n")).replace(/\s+/g, " ").trim();
  return words ? `${reason} (stderr: ${words.length > 400 ? `…${words.slice(-399)}` : words})` : reason;
}

async function checkOutput<T>(
  stdout: Buffer,
  rules: AnswerRules<T>,
  preset?: PresetName,
): Promise<Attempt<T>> {
  let said: Said | undefined;
  try {
    said = await readAnswer(stdout, rules, "its output", { preset });
    const { failure, text, remarks, usage } = said;
    const inWords = failure ? undefined : rules.fromWords?.(said);
    if (inWords) return { answer: inWords, text, remarks, usage };
    if (failure || text.trim() === "") return { failure: failure ?? "printed nothing", usage };
    const document = said.isProse ? null : requireParsed(said, "its output", "");
    if (typeof document !== "object" || document === null)
      return {
        failure: `printed no JSON object, but: ${excerpt(text)}`,
        invalid: { text, isProse: true, remarks },
        usage,
      };
    const answer = rules.read(withoutUnset(document, rules.schema) as object);
    const doubt = rules.passesAlone?.(answer) && doubtIn(remarks);
    return doubt ? { failure: doubt, invalid: said, usage } : { answer, text, remarks, usage };
  } catch (error) {
    const failure = `gave an answer that cannot be used: ${describeProblems(problemsOf(error), 20)}`;
    // An analyser would only print the same log again.
    const isLog = isObject(said?.value) && "runs" in said.value;
    const words = said?.remarks.map(({ text }) => `; it ${excerpt(text)}`).join("") ?? "";
    return { failure: failure + words, invalid: isLog ? undefined : said, usage: said?.usage };
  }
}

async function launchOf<T>(
  ledger: Ledger,
  { command, answer, cwd, mayEdit = false }: AgentCall<T>,
): Promise<Launch> {
  const preset = presetIn(command);
  if (!preset || !answer) return { argv: [command].flat() };
  const file = (name: string, text: string): string => {
    const path = join(temporaryFolder(ledger.repo), name);
    writeFileSync(path, text);
    return path;
  };
  return presetCommand(preset, answerSchemaFor(command, answer.schema), { cwd, ledger, file, mayEdit });
}

async function start<T>(ledger: Ledger, call: AgentCall<T>, retry?: Retry): Promise<Attempt<T>> {
  const { reviewers } = ledger.settings;
  const named = Object.entries(call.values).map(([name, value]) => [
    `REVIEW_REPORT_${name.toUpperCase()}`,
    value,
  ]);
  const launch = await launchOf(ledger, call);
  if ("failure" in launch) return launch;
  const { status, failure, stdout, stderr } = await runCommand({
    argv: launch.argv,
    cwd: call.cwd,
    input: inputOf(call, retry),
    env: {
      ...launch.env,
      ...(await withoutAgent(ledger)),
      PWD: call.cwd,
      REVIEW_REPORT_AGENT: "1",
      ...Object.fromEntries(named),
    },
    timeoutMs: (reviewers.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
    maxOutputBytes: Math.min(reviewers.max_output_bytes ?? LIMITS.inputBytes, LIMITS.inputBytes),
    overflow: call.answer ? "fail" : "keep_tail",
  });
  const explained = (reason: string): string => withLastWords(reason, stderr.toString());
  if (failure) return { failure: explained(failure) };
  const read: Attempt<T> = call.answer
    ? await checkOutput(stdout, call.answer, presetIn(call.command)?.name)
    : { answer: undefined as T, text: "", remarks: [] };
  if ("answer" in read)
    return status === 0 || call.answer?.explainsExit?.(read.answer)
      ? read
      : { failure: explained(`exited with ${status}`) };
  if (status !== 0) return { failure: explained(`exited with ${status}, and ${read.failure}`) };
  // When it did answer, an agent's stderr is only its usual chatter.
  return read.invalid && presetIn(call.command) ? read : { ...read, failure: explained(read.failure) };
}

function accountOf(
  command: ReviewerCommand,
  attempts: readonly Attempt<unknown>[],
  ms: number,
): AgentAccount {
  const preset = presetIn(command);
  const usages = attempts.map(({ usage }) => usage ?? {});
  const sum = (key: keyof AgentUsage): number | undefined => total(usages.map((usage) => usage[key]));
  const model = usages.at(-1)?.model || preset?.model;
  return {
    // Arguments can hold secrets, so only the program is named.
    agent: preset?.name ?? basename(command[0] ?? ""),
    model: model ? shorten(excerpt(model), 200) || null : null,
    seconds: Math.round(ms / 100) / 10,
    attempts: attempts.length,
    input_tokens: sum("input_tokens"),
    output_tokens: sum("output_tokens"),
    cost_usd: sum("cost_usd"),
  };
}

async function attempt<T>(ledger: Ledger, call: AgentCall<T>, retry?: Retry): Promise<Attempt<T>> {
  const [ended, started] = [call.meter?.(call.values.role ?? ""), performance.now()];
  const made = await start(ledger, call, retry);
  ended?.(accountOf(call.command, [made], performance.now() - started), "answer" in made);
  return made;
}

function cutToFit(command: ReviewerCommand, text: string): string {
  let kept = shorten(text, RETRY_TEXT_BYTES);
  while (Buffer.byteLength(jsonFor(command, kept)) > RETRY_TEXT_BYTES)
    kept = shorten(kept, Math.floor(kept.length * 0.8));
  return kept;
}

/** A model's own words may well be about a rate limit, so only those of its agent or command count. */
function limitMet({ failure, invalid }: { failure: string; invalid?: object }): ServiceLimit | undefined {
  return !invalid && /^(?:exited with|reported an error|did not finish)/.test(failure)
    ? limitIn(failure)
    : undefined;
}

/** The one way to ask an outside agent. An invalid answer is asked for once more. Anything else but an answer is a failure, never an empty one. */
export async function askAgent<T = undefined>(ledger: Ledger, call: AgentCall<T>): Promise<Answered<T>> {
  const started = performance.now();
  const answered = (last: { answer: T }, attempts: Attempt<T>[], remarks: Remark[]): AgentAnswer<T> => ({
    answer: last.answer,
    account: accountOf(call.command, attempts, performance.now() - started),
    ...remarkedBy(call.who, remarks),
  });
  const first = await attempt(ledger, call);
  if ("answer" in first) return answered(first, [first], first.remarks);
  if (!first.invalid || call.mayEdit) return { failure: first.failure, limit: limitMet(first) };

  const { text, isProse, remarks } = first.invalid;
  call.onRetry?.(first.failure);
  const second = await attempt(ledger, call, {
    note: RETRY_NOTE,
    problems: cutToFit(call.command, isProse ? "It holds no JSON object." : first.failure),
    previous_answer: cutToFit(call.command, maskCredentials(text)),
  });
  if ("failure" in second)
    return {
      failure:
        second.failure === first.failure
          ? first.failure
          : `${first.failure}; asked again, it ${second.failure}`,
      limit: limitMet(second),
    };
  const atFirst = `answered only when asked again. At first it wrote: ${maskCredentials(text.trim())}`;
  // An answer that was refused for the words beside it has those among its remarks already.
  const isTold = remarks.some(({ sort }) => sort === "beside");
  const lost: Remark[] = isProse
    ? [{ sort: "beside", text: atFirst }]
    : draftRemarks([text], second.text).filter(({ sort }) => !isTold || sort === "beside");
  return answered(second, [first, second], [...remarks, ...lost, ...second.remarks]);
}

/** Asks an agent that works in a disposable checkout. Its answer is void if anything there was written meanwhile. */
export async function askInCheckout<T = undefined>(
  ledger: Ledger,
  checkout: ReviewCheckout,
  call: Omit<AgentCall<T>, "cwd">,
  isShared: boolean,
): Promise<Answered<T> | { failure: string; wasTouched: true; limit?: undefined }> {
  const rules = call.answer;
  const answer = rules && {
    ...rules,
    read: (document: object) => rules.read(checkout.withTrueNames(document)),
  };
  const answered = await askAgent(ledger, { ...call, answer, cwd: checkout.folder });

  // Whoever made the change, this agent may have read it.
  const touched = await checkout.touchedFiles();
  if (touched.length === 0) return answered;
  const how = isShared ? "ran while it or another reviewer changed the shared" : "changed the";
  const also = "failure" in answered ? `; it also ${answered.failure}` : "";
  return { failure: `${how} checkout (${someOf(touched)}), so its answer is void${also}`, wasTouched: true };
}
