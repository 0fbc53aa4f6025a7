import type { Ledger } from "../ledger/ledger.js";
import { DEFAULT_TIMEOUT_SECONDS } from "../settings/reviewers.js";
import type { Settings } from "../settings/settings.js";
import { maskCredentials } from "../support/credentials.js";
import { parseDocument } from "../support/document.js";
import { describeProblems, problemsOf } from "../support/errors.js";
import { decodeText } from "../support/input.js";
import { LIMITS } from "../support/limits.js";
import { shorten } from "../support/text.js";
import { finalMessage } from "./agent-output.js";
import { type CommandRequest, runCommand } from "./command.js";

/** A failure reads on from the command's name: "spec" + "printed nothing". */
export type Answered<T> = { answer: T } | { failure: string };

/** A reviewer, a critic or the fixer. */
export interface AgentCall<T> extends Pick<CommandRequest, "argv" | "cwd" | "input"> {
  /** Each is in the environment as `REVIEW_REPORT_<NAME>`. */
  values: Record<string, string>;
  /** Checks what it answered, and throws `invalid_input` when that is no answer. Null when its output is not wanted. */
  read: ((document: object, output: string) => T) | null;
  /** Whether this answer explains an exit code other than 0, as a linter's findings do. */
  explainsExit?(answer: T): boolean;
}

function excerpt(text: string): string {
  return shorten(maskCredentials(text).trim().replace(/\s+/g, " "), 300);
}

/** Why a command failed, with the end of its stderr. A stack trace there would push the error itself out. */
function withLastWords(reason: string, stderr: Buffer): string {
  const lines = stderr
    .toString()
    .split("\n")
    .filter((line) => !/^\s+at |^Node\.js v|^\W*$/.test(line));
  const words = maskCredentials(lines.slice(-8).join("\n")).replace(/\s+/g, " ").trim();
  return words ? `${reason} (stderr: ${words.length > 400 ? `…${words.slice(-399)}` : words})` : reason;
}

/** The JSON or YAML that an agent printed or saved, bare or in its wrapper. It throws `invalid_input` when that does not parse. */
export async function agentDocument(output: string, label: string): Promise<Answered<object>> {
  const final = finalMessage(output);
  if ("failure" in final) return { failure: excerpt(final.failure) };
  const text = typeof final.message === "string" ? final.message : null;
  if (text?.trim() === "") return { failure: "printed nothing" };
  const answer = await parseDocument(final.message, label, "");
  return typeof answer === "object" && answer !== null
    ? { answer }
    : { failure: `printed no JSON object, but: ${excerpt(text ?? "")}` };
}

async function readAnswer<T>(stdout: Buffer, read: NonNullable<AgentCall<T>["read"]>): Promise<Answered<T>> {
  try {
    const output = decodeText(stdout, "its output", "");
    const found = await agentDocument(output, "its output");
    return "failure" in found ? found : { answer: read(found.answer, output) };
  } catch (error) {
    return { failure: `gave an answer that cannot be used: ${describeProblems(problemsOf(error), 20)}` };
  }
}

/** The one way to ask an outside agent. Whatever it does but answer is a failure, never an empty answer. */
export async function askAgent<T = undefined>(
  { reviewers }: Settings,
  call: AgentCall<T>,
): Promise<Answered<T>> {
  const named = Object.entries(call.values).map(([name, value]) => [
    `REVIEW_REPORT_${name.toUpperCase()}`,
    value,
  ]);
  const { status, failure, stdout, stderr } = await runCommand({
    ...call,
    env: { PWD: call.cwd, ...Object.fromEntries(named) },
    timeoutMs: (reviewers.timeout_seconds ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
    maxOutputBytes: Math.min(reviewers.max_output_bytes ?? LIMITS.inputBytes, LIMITS.inputBytes),
    overflow: call.read ? "fail" : "keep_tail",
  });
  const failed = (reason: string): Answered<T> => ({ failure: withLastWords(reason, stderr) });
  if (failure) return failed(failure);
  const answered = call.read ? await readAnswer(stdout, call.read) : { answer: undefined as T };
  if ("failure" in answered)
    return failed(status === 0 ? answered.failure : `exited with ${status}, and ${answered.failure}`);
  return status === 0 || call.explainsExit?.(answered.answer) ? answered : failed(`exited with ${status}`);
}

/** A critic's or the fixer's call: at the top of the repository, with `{name}` in its arguments filled from `values`. */
export function callAtTop(
  { repo }: Ledger,
  argv: readonly string[],
  request: object,
  values: Record<string, string>,
): Omit<AgentCall<never>, "read" | "explainsExit"> {
  const fill = (word: string): string =>
    word.replace(
      /\{(\w+)\}/g,
      (match, name: string) => (Object.hasOwn(values, name) && values[name]) || match,
    );
  return { argv: argv.map(fill), cwd: repo.root, input: `${JSON.stringify(request)}\n`, values };
}
