import { DEFAULT_TIMEOUT_SECONDS } from "../settings/reviewers.js";
import { maskCredentials } from "../support/credentials.js";
import { parseDocument } from "../support/document.js";
import { hasCode, type Problem } from "../support/errors.js";
import { decodeText } from "../support/input.js";
import { LIMITS } from "../support/limits.js";
import { isObject, shorten, someOf } from "../support/text.js";
import { finalMessage } from "./agent-output.js";
import { type CommandRequest, runCommand } from "./command.js";

/** A failure reads on from the command's name: "spec" + "printed nothing". */
export type Answered<T> = { answer: T } | { failure: string };

export interface Question<T> extends CommandRequest {
  /** Checks the printed object, and throws `invalid_input` when it is no answer. */
  read(document: Record<string, unknown>): T | Promise<T>;
  /** Whether this answer explains an exit code other than 0, as a linter's findings do. */
  explainsExit?(answer: T): boolean;
}

const WHOLE = "its output";

/** The timeout and output cap that the `reviewers` setting asks for. */
export function commandLimits(settings: {
  timeout_seconds?: number;
  max_output_bytes?: number;
}): Pick<CommandRequest, "timeoutMs" | "maxOutputBytes"> {
  return {
    timeoutMs: (settings.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
    maxOutputBytes: Math.min(settings.max_output_bytes ?? LIMITS.inputBytes, LIMITS.inputBytes),
  };
}

function excerpt(text: string): string {
  return shorten(maskCredentials(text).trim().replace(/\s+/g, " "), 300);
}

/** Why a command failed, with the end of its stderr. A stack trace there would push the error itself out. */
export function withLastWords(reason: string, stderr: Buffer): string {
  const lines = stderr
    .toString()
    .split("\n")
    .filter((line) => !/^\s+at |^Node\.js v|^\W*$/.test(line));
  const words = maskCredentials(lines.slice(-8).join("\n")).replace(/\s+/g, " ").trim();
  return words ? `${reason} (stderr: ${words.length > 400 ? `…${words.slice(-399)}` : words})` : reason;
}

function describeProblems(problems: readonly Problem[]): string {
  return someOf(problems.map(({ path, message }) => `${path} ${message}`));
}

async function readAnswer<T>(stdout: Buffer, question: Question<T>): Promise<Answered<T>> {
  try {
    const final = finalMessage(decodeText(stdout, WHOLE, ""));
    if ("failure" in final) return { failure: excerpt(final.failure) };
    const text = typeof final.message === "string" ? final.message : null;
    if (text?.trim() === "") return { failure: "printed nothing" };
    const document = await parseDocument(final.message, WHOLE, "");
    if (!isObject(document)) return { failure: `printed no JSON object, but: ${excerpt(text ?? "")}` };
    return { answer: await question.read(document) };
  } catch (error) {
    if (!hasCode(error, "invalid_input")) throw error;
    return { failure: `gave an answer that cannot be used: ${describeProblems(error.problems)}` };
  }
}

/** Runs a command that must print one object. Whatever else it does is a failure, never an empty answer. */
export async function askCommand<T>(question: Question<T>): Promise<Answered<T>> {
  const { status, failure, stdout, stderr } = await runCommand(question);
  const failed = (reason: string): Answered<T> => ({ failure: withLastWords(reason, stderr) });
  if (failure) return failed(failure);
  const answered = await readAnswer(stdout, question);
  if ("failure" in answered)
    return failed(status === 0 ? answered.failure : `exited with ${status}, and ${answered.failure}`);
  return status === 0 || question.explainsExit?.(answered.answer)
    ? answered
    : failed(`exited with ${status}`);
}
