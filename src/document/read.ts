import { fiveLensInput } from "../kinds/five-lens/kind.js";
import type { ReviewResult } from "../kinds/five-lens/result.js";
import type { Input } from "../kinds/kind.js";
import { INPUTS } from "../kinds/registry.js";
import type { RepositoryOptions } from "../ledger/ledger.js";
import { readAnswer, remarkWarnings } from "../runner/answer.js";
import { type DocumentInput, requireParsed } from "../support/document.js";
import { invalidInput, invalidValue, seeHelp } from "../support/errors.js";
import { readInputFile } from "../support/input.js";
import { credentialProblems, keyword, requireSchema } from "../support/schema-check.js";
import { withoutUnset } from "../support/strict-schema.js";
import { isObject } from "../support/text.js";

/** A result, given in one of two ways. */
export interface ResultInput extends RepositoryOptions {
  /** JSON or YAML, as text or bytes, or a parsed value. */
  result?: DocumentInput;
  /** A file that holds it. `worktree` leaves this file out of the target. */
  resultFile?: string;
}

export function resultLabel(input: ResultInput): string {
  return input.resultFile ?? "result";
}

/** A result of any kind, as it was given. */
export async function loadResult(input: ResultInput, hint: string): Promise<DocumentInput> {
  if (input.result !== undefined) return input.result;
  if (input.resultFile !== undefined)
    return readInputFile(input.cwd ?? process.cwd(), input.resultFile, hint);
  throw invalidValue("result", "is missing", hint);
}

/** The name that `--gate` was given, in any letter case. */
export function requireKindName(names: Iterable<string>, typed: string, command: string): string {
  const schema = keyword([...names] as [string, ...string[]]);
  return requireSchema(schema, typed, "--gate", seeHelp(command));
}

export function inputHint(name: string): string {
  const [schema, flag] = name === "five-lens" ? ["result", ""] : [name, ` --gate ${name}`];
  return `\`review-report schema ${schema}\` prints what it must hold, and \`review-report lint FILE${flag}\` checks it.`;
}

/** A valid input, and what its reader should hear of the text around it. */
export interface ReadInput<T> {
  value: T;
  warnings: string[];
}

/** The one reader of what a reviewer hands in. It lists every problem at once. */
export async function readInput<T>(name: string, rules: Input<T>, input: ResultInput): Promise<ReadInput<T>> {
  const [label, hint] = [resultLabel(input), inputHint(name)];
  const keys = [
    "findings",
    "return_route",
    ...[...INPUTS.values()].flatMap(({ telltaleKeys = [] }) => telltaleKeys),
  ];
  const said = await readAnswer(
    await loadResult(input, hint),
    { keys, textKeys: rules.textKeys },
    label,
    hint,
  );
  if (said.failure) throw invalidValue(label, `holds no answer: the reviewer ${said.failure}`, hint);
  const document = withoutUnset(requireParsed(said, label, hint), rules.schema);
  const { value, problems } = rules.check(document, label);
  const secrets = credentialProblems(document);
  if (value !== undefined && secrets.length === 0) {
    const remarks = rules.remarks?.(document, value) ?? [];
    return { value, warnings: [...remarkWarnings("The reviewer", said.remarks), ...remarks] };
  }

  const isOf = ({ telltaleKeys = [] }: Input): boolean =>
    isObject(document) && telltaleKeys.some((key) => key in document);
  const [meant] = (!isOf(rules) && [...INPUTS].find(([, other]) => isOf(other))) || [];
  if (meant) throw invalidValue(label, `is a ${meant} review; add --gate ${meant}`, hint);
  throw invalidInput([...problems, ...secrets], hint);
}

export function readReviewResult(input: ResultInput): Promise<ReadInput<ReviewResult>> {
  return readInput("five-lens", fiveLensInput, input);
}
