import { homedir } from "node:os";
import { join, resolve } from "node:path";
import which from "which";
import {
  PRESET_NAMES,
  type Preset,
  type PresetName,
  presetIn,
  type ReviewerCommand,
} from "../../settings/reviewers.js";
import { readIfFile } from "../../util/files.js";
import type { JsonSchema } from "../../util/strict-schema.js";
import { isObject, jsonIn } from "../../util/text.js";
import { codexLimits } from "./codex-limits.js";

/** Where an agent is to be started. */
interface PresetPlace {
  cwd: string;
  /** Saves a text outside the checkout, and gives its path. */
  file(name: string, text: string): string;
}

interface PresetRules {
  /** The npm package of its makers. */
  installs: string;
  env?: NodeJS.ProcessEnv;
  flags(schema: string, place: PresetPlace, program: string): Promise<string[] | { failure: string }>;
}

const PROMPT =
  "The JSON on standard input is a request. Follow its brief, and answer as its answer_schema says. Write no other text, before or after: an answer with any beside it may be refused. In its texts, \\u0040 is the at sign.";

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

// Each prints a stream of events. As one JSON object, an agent leaves out all that its model said before the answer.
const PRESETS: Record<PresetName, PresetRules> = {
  claude: {
    installs: "@anthropic-ai/claude-code",
    flags: async (schema, place) => [
      ...["-p", PROMPT, "--output-format", "stream-json", "--verbose", "--json-schema", schema],
      ...["--tools", "Read,Grep,Glob", "--strict-mcp-config", "--no-session-persistence"],
      // Safe mode alone still takes the model and the permissions from the project's settings.
      ...["--safe-mode", "--permission-mode", "dontAsk", ...claudeSettings(place)],
    ],
  },
  codex: {
    installs: "@openai/codex",
    async flags(schema, { cwd, file }, program) {
      const limits = await codexLimits(program, cwd);
      if ("failure" in limits) return limits;
      return [
        ...["exec", "--json", "--output-schema", file("schema.json", schema)],
        ...["--ephemeral", "--ignore-rules", "-c", "project_doc_max_bytes=0", ...limits],
        PROMPT,
      ];
    },
  },
  gemini: {
    installs: "@google/gemini-cli",
    // In an editor's terminal this names the open folders, all of which Gemini would read.
    env: { GEMINI_CLI_IDE_WORKSPACE_PATH: "" },
    flags: async (_schema, { file }) => [
      ...["-p", PROMPT, "-o", "stream-json", "--skip-trust", "--approval-mode", "default"],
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

/** How to start a command, or why it must not be started. */
export type Launch = { argv: readonly string[]; env?: NodeJS.ProcessEnv } | { failure: string };

export async function presetCommand(
  { name, model }: Preset,
  schema: JsonSchema,
  place: PresetPlace,
): Promise<Launch> {
  const program = findAgent(name) ?? name;
  const flags = await PRESETS[name].flags(JSON.stringify(schema), place, program);
  if ("failure" in flags) return flags;
  return { argv: [program, ...flags, ...(model === null ? [] : ["--model", model])], env: PRESETS[name].env };
}

/** Claude Code and Gemini read `@path` in a prompt as "attach this file", from anywhere on the disk. JSON can spell it another way. */
export function withoutAtSigns(json: string): string {
  return json.replaceAll("@", "\\u0040");
}
