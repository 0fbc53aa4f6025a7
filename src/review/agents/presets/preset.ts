// What a preset is, and what the presets share. A preset knows how to start one agent, and how to read what it prints.

import { parse } from "jsonc-parser";
import type { Repository } from "../../../git/repository.js";
import type { Ledger } from "../../../ledger/ledger.js";
import type { DocumentInput } from "../../../util/document.js";
import { isObject, jsonIn } from "../../../util/text.js";

/** Where an agent is to be started. */
export interface PresetPlace {
  cwd: string;
  /** The user's own repository, of which `cwd` is a disposable checkout. */
  ledger: Ledger;
  /** It is a fixer, and may write in `cwd`. */
  mayEdit: boolean;
  /** Saves a text outside the checkout, and gives its path. */
  file(name: string, text: string): string;
}

export type AgentEvent = Record<string, unknown>;

/** What an agent says of its own work. A model cannot know these, so they come from the wrapper alone. */
export interface AgentUsage {
  model?: string;
  input_tokens?: number;
  output_tokens?: number;
  cost_usd?: number;
}

/** What is inside an agent's wrapper. */
export type FinalMessage = ({ message: DocumentInput } | { failure: string }) & {
  usage?: AgentUsage;
  /** What was said together with the answer, or after the wrapper. */
  aside?: string;
  /** The model's other messages, which may hold an answer too. */
  drafts?: string[];
  /** The tool calls that the agent refused its model. */
  denied?: string[];
};

/** What its program is started with, besides `--model`, or why it must not be started. */
export type PresetStart = { args: string[]; env?: NodeJS.ProcessEnv } | { failure: string };

export interface PresetRules {
  /** The npm package of its makers. */
  installs: string;
  /** The version that is tested, which CI installs. */
  version: string;
  /** The variable that signs it in, where nobody is at the keyboard. */
  keyVariable(model: string | null): string;
  /** Whether it can say what a call has cost. */
  reportsCost: boolean;
  /** The most bytes of one request. */
  readonly requestBytes: number;
  /** The names of the files and folders that it obeys when it finds them: memory, settings, hooks, skills, files to hide. */
  steeredBy: readonly string[];
  /** It must print a stream of events. As one JSON object, an agent leaves out all that its model said before the answer. */
  start(schema: string, place: PresetPlace, program: string): Promise<PresetStart>;
  /** What it would take from the project's own files, if it takes anything. */
  projectSignIn?(repo: Repository): Promise<object>;
  /** Undefined when the events are not this agent's. */
  finalMessage(events: readonly AgentEvent[]): FinalMessage | undefined;
}

export const PROMPT =
  "Standard input has a request. Follow its brief, and answer as its answer_schema says. Write no other text, before or after: an answer with any beside it may be refused. In its JSON, \\u0040 is the at sign.";

/** At most 100,000 tokens, at 2.5 bytes each. That is half of the smallest window, and leaves room to read files. */
export const USUAL_REQUEST_BYTES = 250_000;

export function objectAt(holder: unknown, key: string): AgentEvent {
  return isObject(holder) && isObject(holder[key]) ? holder[key] : {};
}

/** An agent's file of settings, which may have comments. Empty when it holds none. */
export function settingsIn(text: string | Buffer | null | undefined): AgentEvent {
  const settings: unknown = parse(String(text ?? "").trim());
  return isObject(settings) ? settings : {};
}

export function only(settings: AgentEvent, keys: RegExp): AgentEvent {
  return Object.fromEntries(Object.entries(settings).filter(([key]) => keys.test(key)));
}

/** The sum of the counts that are there; undefined when none is. */
export function total(counts: readonly unknown[]): number | undefined {
  const known = counts.filter((amount): amount is number => Number.isFinite(amount) && Number(amount) >= 0);
  return known.length > 0 ? known.reduce((sum, amount) => sum + amount) : undefined;
}

/** An agent may hand chores to a smaller model. The one that wrote the most gave the answer. */
export function busiest(byModel: AgentEvent, written: (entry: AgentEvent) => unknown): string | undefined {
  const amount = (model: string): number => total([written(objectAt(byModel, model))]) ?? 0;
  return Object.keys(byModel).sort((left, right) => amount(right) - amount(left))[0];
}

export function errorText(error: unknown): string {
  return String(isObject(error) ? (error.message ?? error.type) : error);
}

/** The service's own words. Its status comes first, since a long text is cut. */
export function refusalText({ message, statusCode }: AgentEvent): string {
  return typeof statusCode === "number" ? `HTTP ${statusCode}: ${message}` : String(message);
}

/** Prose that comes with the answer stands beside it. Any other message is a draft. */
export function asideAndDrafts(
  earlier: readonly string[],
  last: readonly string[],
): Pick<FinalMessage, "aside" | "drafts"> {
  const isProse = (text: string): boolean => jsonIn(text) === undefined;
  return {
    aside: last.filter(isProse).join("\n"),
    drafts: [...earlier, ...last.filter((text) => !isProse(text))],
  };
}
