import type { DocumentInput } from "../support/document.js";
import { isObject, jsonIn } from "../support/text.js";

type AgentEvent = Record<string, unknown>;

/** The events in a text that is one JSON value or JSON Lines; none when it is anything else. */
function eventsIn(text: string): AgentEvent[] {
  const whole = jsonIn(text);
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  const values = whole === undefined ? lines.map(jsonIn) : [whole];
  if (values.includes(undefined)) return [];
  return values
    .flat()
    .filter((value): value is AgentEvent => isObject(value) && typeof value.type === "string");
}

/**
 * The final message in the JSON output of Claude Code (`--output-format json` or `stream-json`) or
 * of Codex (`exec --json`). Any other text is the message itself.
 */
export function finalMessage(text: string): { message: DocumentInput } | { failure: string } {
  const events = eventsIn(text);
  const result = events.findLast(({ type }) => type === "result");
  if (result) {
    if (result.is_error === true || (result.subtype ?? "success") !== "success")
      return { failure: `reported an error: ${String(result.result || result.subtype)}` };
    return {
      message: isObject(result.structured_output) ? result.structured_output : String(result.result ?? ""),
    };
  }
  const turn = events.findLast(({ type }) => String(type).startsWith("turn."));
  if (!turn) return { message: text };
  if (turn.type !== "turn.completed")
    return { failure: `did not finish its turn${isObject(turn.error) ? `: ${turn.error.message}` : ""}` };
  const said = events
    .flatMap(({ type, item }) => (type === "item.completed" && isObject(item) ? [item] : []))
    .findLast(({ type }) => type === "agent_message");
  return { message: String(said?.text ?? "") };
}
