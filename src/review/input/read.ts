import type { RepositoryOptions } from "../../ledger/ledger.js";
import { fiveLensInput } from "../../records/five-lens/kind.js";
import type { ReviewResult } from "../../records/five-lens/result.js";
import type { Input } from "../../records/kind.js";
import { allInputKinds } from "../../records/registry.js";
import { seeHelp } from "../../util/commands/hints.js";
import type { CommandName } from "../../util/commands/spell.js";
import { mention } from "../../util/commands/spell.js";
import { type DocumentInput, requireParsed } from "../../util/document.js";
import { invalidInput, invalidValue } from "../../util/errors.js";
import { readInputFile } from "../../util/input.js";
import { keyword, requireSchema } from "../../util/schema-check.js";
import { withoutUnset } from "../../util/strict-schema.js";
import { isObject } from "../../util/text.js";
import { doubtIn, type Remarked, readAnswer, remarkedBy } from "../agents/answer.js";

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
export function requireKindName(names: Iterable<string>, typed: string, command: CommandName): string {
  const schema = keyword([...names] as [string, ...string[]]);
  return requireSchema(schema, typed, "--gate", seeHelp(command));
}

export function inputHint(name: string): string {
  const [schema, gate] = name === "five-lens" ? ["result", undefined] : [name, name];
  return `${mention("schema", schema)} prints what it must hold, and ${mention("lint", "FILE", { gate })} checks it.`;
}

const DOUBT_HINT =
  "Ask the reviewer for its answer alone. If those words say nothing against it, take them out, and run the same command again.";

/** A valid input, and what its reader should hear of the text around it. */
export interface ReadInput<T> extends Remarked {
  value: T;
}

/** The one reader of what a reviewer hands in. It lists every problem at once. */
export async function readInput<T>(name: string, rules: Input<T>, input: ResultInput): Promise<ReadInput<T>> {
  const [label, hint] = [resultLabel(input), inputHint(name)];
  const keys = [
    "findings",
    "return_route",
    ...[...allInputKinds().values()].flatMap(({ telltaleKeys = [] }) => telltaleKeys),
  ];
  const said = await readAnswer(
    await loadResult(input, hint),
    { keys, textKeys: rules.textKeys, mayHaveComments: !rules.passes },
    label,
    { hint },
  );
  if (said.failure) throw invalidValue(label, `holds no answer: the reviewer ${said.failure}`, hint);
  const document = withoutUnset(requireParsed(said, label, hint), rules.schema);
  const { value, problems } = rules.check(document, label);
  if (value !== undefined) {
    const doubt = rules.passes?.(value) && doubtIn(said.remarks);
    if (doubt) throw invalidValue(label, doubt, DOUBT_HINT);
    const { remarks, warnings } = remarkedBy("The reviewer", said.remarks);
    return { value, remarks, warnings: [...warnings, ...(rules.remarks?.(document, value) ?? [])] };
  }

  const isOf = ({ telltaleKeys = [] }: Input): boolean =>
    isObject(document) && telltaleKeys.some((key) => key in document);
  const [meant] = (!isOf(rules) && [...allInputKinds()].find(([, other]) => isOf(other))) || [];
  if (meant) throw invalidValue(label, `is a ${meant} review; add --gate ${meant}`, hint);
  throw invalidInput(problems, hint);
}

export function readReviewResult(input: ResultInput): Promise<ReadInput<ReviewResult>> {
  return readInput("five-lens", fiveLensInput, input);
}
