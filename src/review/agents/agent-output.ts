// What an agent prints around its model's message.

import type { PresetName } from "../../settings/reviewers.js";
import { isObject, jsonIn } from "../../util/text.js";
import { PRESETS } from "./presets/all.js";
import type { AgentEvent, FinalMessage, PresetRules } from "./presets/preset.js";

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

/** The final message in the output of the agent that was started as this preset. */
export function presetMessage(name: PresetName, text: string): FinalMessage {
  if (text.trim() === "") return { message: "" };
  return (
    messageBy([PRESETS[name]], text) ?? {
      failure: `printed none of the JSON events of ${name}, but: ${text}`,
    }
  );
}

/** The same for text of unknown origin, which may be any agent's saved output. Any other text is the message itself. */
export function finalMessage(text: string): FinalMessage {
  return messageBy(Object.values(PRESETS), text) ?? { message: text };
}

function messageBy(presets: readonly PresetRules[], text: string): FinalMessage | undefined {
  if (!/"(?:type|session_id|stats)"\s*:/.test(text)) return undefined;
  const { json, rest } = wrapperIn(text);
  const events = eventsIn(json);
  const final = presets.map((preset) => preset.finalMessage(events)).find(Boolean);
  return final && { ...final, aside: `${final.aside ?? ""} ${rest}` };
}
