import { resolve } from "node:path";
import which from "which";
import {
  PRESET_NAMES,
  type Preset,
  type PresetName,
  presetIn,
  type ReviewerCommand,
} from "../settings/reviewers.js";
import type { JsonSchema } from "../support/strict-schema.js";

interface PresetRules {
  /** The npm package of its makers. */
  installs: string;
  /** `file` saves a text outside the checkout, and gives its path. */
  flags(schema: string, file: (name: string, text: string) => string): string[];
}

const PROMPT =
  "The JSON on standard input is a request. Follow its brief, and answer as its answer_schema says. In its texts, \\u0040 is the at sign.";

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

const PRESETS: Record<PresetName, PresetRules> = {
  claude: {
    installs: "@anthropic-ai/claude-code",
    flags: (schema) => [
      ...["-p", PROMPT, "--output-format", "json", "--json-schema", schema],
      ...["--tools", "Read,Grep,Glob", "--strict-mcp-config", "--no-session-persistence"],
      // Safe mode alone still takes the model and the permissions from the project's settings.
      ...["--safe-mode", "--setting-sources", "user"],
    ],
  },
  codex: {
    installs: "@openai/codex",
    flags: (schema, file) => [
      ...["exec", "--json", "--output-schema", file("schema.json", schema)],
      ...["--sandbox", "read-only", "--ephemeral", "--ignore-rules"],
      ...["-c", "project_doc_max_bytes=0", "-c", 'approval_policy="never"', "-c", 'web_search="disabled"'],
      PROMPT,
    ],
  },
  gemini: {
    installs: "@google/gemini-cli",
    flags: (_schema, file) => [
      ...["-p", PROMPT, "-o", "json", "--skip-trust", "--approval-mode", "default"],
      ...["--policy", file("read-only.toml", READ_ONLY_POLICY)],
      ...["--extensions", "none", "--allowed-mcp-server-names", "none"],
    ],
  },
};

/** About 100,000 tokens, which leaves each maker's models room to read files. Codex refuses more than 1 MiB outright. */
export const PRESET_REQUEST_BYTES = 400_000;

/** The agent's program, as an absolute path: a relative folder on PATH must not come to mean one in the checkout. */
function findAgent(name: PresetName): string | null {
  const found = which.sync(name, { nothrow: true });
  return found && resolve(found);
}

export function installedAgents(): PresetName[] {
  return PRESET_NAMES.filter(findAgent);
}

export function installCommand(name: PresetName): string {
  return `npm install --global ${PRESETS[name].installs}`;
}

/** The first of these commands' presets whose program is not there, if any. */
export function missingAgent(commands: readonly ReviewerCommand[]): { message: string; hint: string } | null {
  const names = new Set(commands.flatMap((command) => presetIn(command)?.name ?? []));
  const name = [...names].find((one) => !findAgent(one));
  if (!name) return null;
  const hint = `Install it with \`${installCommand(name)}\`, sign in to it, and run the same command again.`;
  return { message: `names ${name}, which is not on PATH`, hint };
}

export function presetCommand(
  { name, model }: Preset,
  schema: JsonSchema,
  file: Parameters<PresetRules["flags"]>[1],
): string[] {
  const flags = PRESETS[name].flags(JSON.stringify(schema), file);
  return [findAgent(name) ?? name, ...flags, ...(model === null ? [] : ["--model", model])];
}

/** Claude Code and Gemini read `@path` in a prompt as "attach this file", from anywhere on the disk. JSON can spell it another way. */
export function withoutAtSigns(json: string): string {
  return json.replaceAll("@", "\\u0040");
}
