// Claude Code

import { homedir } from "node:os";
import { join } from "node:path";
import { readIfFile } from "../../../util/files.js";
import { isObject, jsonIn } from "../../../util/text.js";
import type { AgentEvent, FinalMessage, PresetPlace, PresetRules } from "./preset.js";
import { asideAndDrafts, busiest, objectAt, PROMPT, total, USUAL_REQUEST_BYTES } from "./preset.js";

/**
 * The user's settings hold the provider, so they are loaded. No flag takes back the folders that they add to every session;
 * where there are some, a copy without them is loaded instead.
 */
function claudeSettings({ file }: PresetPlace): string[] {
  const folder = process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");
  const own = jsonIn(readIfFile(join(folder, "settings.json"))?.toString().trim());
  const given = isObject(own) && isObject(own.permissions) ? own.permissions : {};
  const { additionalDirectories: added, ...kept } = given;
  const confined = { blockReadsOutsideWorkingDirectories: true };
  const [sources, settings] =
    added && isObject(own)
      ? ["", { ...own, permissions: { ...kept, ...confined } }]
      : ["user", { permissions: confined }];
  return ["--setting-sources", sources, "--settings", file("settings.json", JSON.stringify(settings))];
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

export const claude: PresetRules = {
  installs: "@anthropic-ai/claude-code",
  requestBytes: USUAL_REQUEST_BYTES,
  flags: async (schema, place) => [
    ...["-p", PROMPT, "--output-format", "stream-json", "--verbose", "--json-schema", schema],
    ...["--tools", "Read,Grep,Glob", "--strict-mcp-config", "--no-session-persistence"],
    // Safe mode alone still takes the model and the permissions from the project's settings.
    ...["--safe-mode", "--permission-mode", "dontAsk", ...claudeSettings(place)],
  ],
  steeredBy: [
    "CLAUDE.md",
    "CLAUDE.local.md",
    "CLAUDE.override.md",
    ".claude",
    ".mcp.json",
    ".ignore",
    ".rgignore",
  ],
  finalMessage(events) {
    // Gemini's last event has the same type, with a status in place of the subtype.
    const result = events.findLast(
      (event) => event.type === "result" && ("subtype" in event || !("status" in event)),
    );
    return result && claudeMessage(events, result);
  },
};
