// Gemini CLI

import type { AgentEvent, AgentUsage, FinalMessage, PresetRules } from "./preset.js";
import { busiest, errorText, objectAt, PROMPT, total, USUAL_REQUEST_BYTES } from "./preset.js";

// A user's own settings may allow Gemini a shell, and this outranks them.
const READ_ONLY_POLICY = `[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`;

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

export const gemini: PresetRules = {
  installs: "@google/gemini-cli",
  requestBytes: USUAL_REQUEST_BYTES,
  // In an editor's terminal this names the open folders, all of which Gemini would read.
  env: { GEMINI_CLI_IDE_WORKSPACE_PATH: "" },
  flags: async (_schema, { file }) => [
    ...["-p", PROMPT, "-o", "stream-json", "--skip-trust", "--approval-mode", "default"],
    ...["--policy", file("read-only.toml", READ_ONLY_POLICY)],
    ...["--extensions", "none", "--allowed-mcp-server-names", "none"],
  ],
  steeredBy: [
    "GEMINI.md",
    "GEMINI.local.md",
    "GEMINI.override.md",
    ".gemini",
    ".agents",
    ".env",
    ".geminiignore",
    ".aiexclude",
  ],
  finalMessage(events) {
    const result = events.findLast((event) => event.type === "result" && "status" in event);
    if (result) return geminiStream(events, result);
    const report = events.find(
      (event) => ("session_id" in event || "stats" in event) && ("response" in event || "error" in event),
    );
    return report && geminiReport(report);
  },
};
