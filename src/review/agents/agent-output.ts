import type { DocumentInput } from "../../util/document.js";
import { isObject, jsonIn } from "../../util/text.js";

type AgentEvent = Record<string, unknown>;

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

/** The lines that hold JSON, and those after them. Lines before them, which hold none, are an agent's log. */
function wrapperIn(output: string): { json: string; rest: string } {
  const start = output.search(/\{|\[\s{0,9}\{/);
  const log = output.slice(0, start);
  if (start < 0 || /```|~~~/.test(log) || log.slice(log.lastIndexOf("\n") + 1).trim() !== "")
    return { json: "", rest: "" };
  const end = `${output}\n`.indexOf("\n", Math.max(output.lastIndexOf("}"), output.search(/^\]/m)));
  return { json: output.slice(start, end), rest: output.slice(end).trim() };
}

/** The objects in a text that is one JSON value or JSON Lines; none when it is anything else. */
function eventsIn(text: string): AgentEvent[] {
  const whole = jsonIn(text);
  if (whole !== undefined) return [whole].flat().filter(isObject);
  const events: AgentEvent[] = [];
  for (const line of text.split("\n").filter((some) => some.trim() !== "")) {
    const event = jsonIn(line);
    if (!isObject(event) || typeof event.type !== "string") return [];
    events.push(event);
  }
  return events;
}

function objectAt(holder: unknown, key: string): AgentEvent {
  return isObject(holder) && isObject(holder[key]) ? holder[key] : {};
}

/** The sum of the counts that are there; undefined when none is. */
export function total(counts: readonly unknown[]): number | undefined {
  const known = counts.filter((amount): amount is number => Number.isFinite(amount) && Number(amount) >= 0);
  return known.length > 0 ? known.reduce((sum, amount) => sum + amount) : undefined;
}

/** An agent may hand chores to a smaller model. The one that wrote the most gave the answer. */
function busiest(byModel: AgentEvent, written: (entry: AgentEvent) => unknown): string | undefined {
  const amount = (model: string): number => total([written(objectAt(byModel, model))]) ?? 0;
  return Object.keys(byModel).sort((left, right) => amount(right) - amount(left))[0];
}

function errorText(error: unknown): string {
  return String(isObject(error) ? (error.message ?? error.type) : error);
}

/** What Claude's model wrote up to its last look at the checkout, and what it wrote from then on. */
function claudeWords(events: readonly AgentEvent[]): [earlier: string[], last: string[]] {
  const blocks = events
    .filter(({ type }) => type === "assistant")
    .flatMap((event) => [objectAt(event, "message").content].flat().filter(isObject));
  const afterTools =
    blocks.findLastIndex(({ type, name }) => type === "tool_use" && name !== "StructuredOutput") + 1;
  const textsOf = (some: readonly AgentEvent[]): string[] =>
    some.flatMap(({ type, text }) => (type === "text" ? [String(text ?? "").trim()] : []));
  return [textsOf(blocks.slice(0, afterTools)), textsOf(blocks.slice(afterTools))];
}

/** Prose that comes with the answer stands beside it. Any other message is a draft. */
function asideAndDrafts(
  earlier: readonly string[],
  last: readonly string[],
): Pick<FinalMessage, "aside" | "drafts"> {
  const isProse = (text: string): boolean => jsonIn(text) === undefined;
  return {
    aside: last.filter(isProse).join("\n"),
    drafts: [...earlier, ...last.filter((text) => !isProse(text))],
  };
}

function claudeMessage(events: readonly AgentEvent[], event: AgentEvent): FinalMessage {
  const { result, structured_output: structured, subtype = "success", errors } = event;
  const counts = objectAt(event, "usage");
  const usage = {
    model: busiest(objectAt(event, "modelUsage"), ({ outputTokens }) => outputTokens),
    input_tokens: total([
      counts.input_tokens,
      counts.cache_creation_input_tokens,
      counts.cache_read_input_tokens,
    ]),
    output_tokens: total([counts.output_tokens]),
    cost_usd: total([event.total_cost_usd]),
  };
  const said = String(result ?? "");
  if (event.is_error === true || subtype !== "success")
    return { failure: `reported an error: ${said || [subtype, errors ?? []].flat().join(": ")}`, usage };
  const denied = [event.permission_denials]
    .flat()
    .filter(isObject)
    .map((call) => `${call.tool_name} ${JSON.stringify(call.tool_input)}`);
  const [earlier, last] = claudeWords(events);
  // The result repeats the last message.
  const others = last.filter((text) => text !== said.trim());
  return isObject(structured)
    ? { message: structured, usage, denied, ...asideAndDrafts(earlier, [...others, said]) }
    : { message: said, usage, denied, ...asideAndDrafts(earlier, others) };
}

function codexMessage(events: readonly AgentEvent[]): FinalMessage {
  const end = events.findLast(({ type }) => /^turn\.|^error$/.test(String(type)));
  if (end?.type !== "turn.completed") {
    const reason = end?.error ?? end?.message;
    return { failure: `did not finish its turn${reason ? `: ${errorText(reason)}` : ""}` };
  }
  const counts = objectAt(end, "usage");
  const items = events
    .flatMap(({ type, item }) => (type === "item.completed" && isObject(item) ? [item] : []))
    .filter(({ type }) => type !== "reasoning");
  const isMessage = ({ type }: AgentEvent): boolean => type === "agent_message";
  const textsOf = (some: readonly AgentEvent[]): string[] =>
    some.filter(isMessage).map(({ text }) => String(text ?? ""));
  const last = items.findLastIndex(isMessage);
  const afterTools = items.slice(0, last).findLastIndex((item) => !isMessage(item)) + 1;
  return {
    message: textsOf(items).at(-1) ?? "",
    ...asideAndDrafts(textsOf(items.slice(0, afterTools)), textsOf(items.slice(afterTools, last))),
    usage: { input_tokens: total([counts.input_tokens]), output_tokens: total([counts.output_tokens]) },
  };
}

/** Gemini exits with 0 when a safety filter or its loop detector has stopped the model. */
function geminiMessage(said: string, trouble: readonly unknown[], usage: AgentUsage): FinalMessage {
  return trouble.length > 0
    ? { failure: `reported an error: ${trouble.map(errorText).join("; ")}`, usage }
    : { message: said, usage };
}

function geminiReport({ response, error, warnings, stats }: AgentEvent): FinalMessage {
  const models = objectAt(stats, "models");
  const tokens = Object.values(models).map((entry) => objectAt(entry, "tokens"));
  const said = String(response ?? "");
  return geminiMessage(said, [error ?? (said.trim() === "" ? warnings : []) ?? []].flat(), {
    model: busiest(models, (entry) => objectAt(entry, "tokens").candidates),
    input_tokens: total(tokens.map(({ prompt }) => prompt)),
    output_tokens: total(tokens.flatMap(({ candidates, thoughts }) => [candidates, thoughts])),
  });
}

function geminiStream(events: readonly AgentEvent[], result: AgentEvent): FinalMessage {
  const textOf = (some: readonly AgentEvent[]): string =>
    some
      .filter(({ type, role }) => type === "message" && role === "assistant")
      .map(({ content }) => content)
      .join("");
  const afterTools = events.findLastIndex(({ type }) => type === "tool_result") + 1;
  const said = textOf(events.slice(afterTools));
  const errors = said.trim() === "" ? events.filter(({ type }) => type === "error") : [];
  const counts = objectAt(result, "stats");
  const { model } = events.find(({ type }) => type === "init") ?? {};
  const final = geminiMessage(said, result.status === "success" ? errors : [result.error ?? result.status], {
    model: typeof model === "string" ? model : undefined,
    input_tokens: total([counts.input_tokens]),
    output_tokens: total([counts.output_tokens]),
  });
  return { ...final, drafts: [textOf(events.slice(0, afterTools))] };
}

function messageIn(events: readonly AgentEvent[]): FinalMessage | undefined {
  const result = events.findLast(({ type }) => type === "result");
  if (result)
    return "status" in result && !("subtype" in result)
      ? geminiStream(events, result)
      : claudeMessage(events, result);
  if (events.some(({ type }) => /^(?:turn|thread)\./.test(String(type)))) return codexMessage(events);
  const report = events.find(
    (event) => ("session_id" in event || "stats" in event) && ("response" in event || "error" in event),
  );
  return report && geminiReport(report);
}

/** The final message in the JSON output of Claude Code, Codex or Gemini CLI. Any other text is the message itself. */
export function finalMessage(text: string): FinalMessage {
  if (!/"(?:type|session_id|stats)"\s*:/.test(text)) return { message: text };
  const { json, rest } = wrapperIn(text);
  const final = messageIn(eventsIn(json));
  return final ? { ...final, aside: `${final.aside ?? ""} ${rest}` } : { message: text };
}
