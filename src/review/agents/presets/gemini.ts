// Gemini CLI

import { homedir } from "node:os";
import { dirname, join, sep } from "node:path";
import { parseEnv } from "node:util";
import type { Repository } from "../../../git/repository.js";
import { readIfFile } from "../../../util/files.js";
import { isObject } from "../../../util/text.js";
import type { AgentEvent, AgentUsage, FinalMessage, PresetRules } from "./preset.js";
import { busiest, errorText, objectAt, PROMPT, settingsIn, total, USUAL_REQUEST_BYTES } from "./preset.js";
import { agreedText, agreedVariables } from "./sign-in.js";

// A user's own settings may allow Gemini a shell, and this outranks them.
const readingPolicy = (denial: number): string => `[[rule]]
toolName = "*"
decision = "deny"
denyMessage = "Only the working folder may be used. Give full paths."
priority = ${denial}

[[rule]]
toolName = ["read_file", "list_directory", "glob", "grep_search"]
decision = "allow"
priority = 999
`;

/**
 * Gemini's own rule would let it write in every folder that the user's settings include, where it also looks for a relative
 * path. So only a full path is allowed, and none that could climb: Gemini decodes `%2e`, and drops a NUL.
 */
function editingPolicy(cwd: string): string {
  const folder = JSON.stringify(cwd + sep)
    .slice(0, -1)
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  // It matches the arguments as JSON, with a NUL around each.
  const rule = (decision: string, priority: number, path: string): string => `
[[rule]]
toolName = ["write_file", "replace"]
argsPattern = ${JSON.stringify(String.raw`\x00"file_path":${path}`)}
decision = "${decision}"
priority = ${priority}
`;
  const edits = rule("deny", 999, String.raw`[^\x00]*(?:\.\.[/\\]|%|\\u0000)`) + rule("allow", 998, folder);
  return readingPolicy(997) + edits;
}

/**
 * For its sandbox, Gemini quotes the request twice over into one argument, which Linux limits to 131,072 bytes. An
 * apostrophe then takes 14, so this leaves room for one in every 13 bytes.
 */
const SANDBOX_REQUEST_BYTES = 64_000;

const SYSTEM_FOLDERS: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/GeminiCli",
  win32: "C:\\ProgramData\\gemini-cli",
};

/** It reads the first of these that is there. */
const ENV_FILES = [".gemini/.env", ".env"];
const SIGN_IN_VARIABLES =
  /^(?:GEMINI_(?:API_KEY\w*|CLI_CUSTOM_HEADERS)|GOOGLE_(?:API_KEY|APPLICATION_CREDENTIALS|(?:CLOUD|GENAI)_\w+|\w+_BASE_URL))$/;

const inHome = (path: string): string => join(process.env.GEMINI_CLI_HOME || homedir(), path);

/** The administrator's and the user's settings. Each outranks those after it. */
function ownSettings(): AgentEvent[] {
  const { GEMINI_CLI_SYSTEM_SETTINGS_PATH: given, GEMINI_CLI_SYSTEM_DEFAULTS_PATH: defaults } = process.env;
  const system = given || join(SYSTEM_FOLDERS[process.platform] ?? "/etc/gemini-cli", "settings.json");
  const paths = [
    system,
    inHome(".gemini/settings.json"),
    defaults || join(dirname(system), "system-defaults.json"),
  ];
  return paths.map((path) => settingsIn(readIfFile(path)));
}

function isSandboxed(): boolean {
  const variables = parseEnv(String(ENV_FILES.map((path) => readIfFile(inHome(path))).find(Boolean) ?? ""));
  const { GEMINI_SANDBOX: asked }: NodeJS.ProcessEnv = { ...variables, ...process.env };
  if (asked?.trim()) return !/^(?:0|false)$/i.test(asked.trim());
  const sandbox = ownSettings()
    .map((settings) => objectAt(settings, "tools").sandbox)
    .find((value) => value !== undefined);
  return Boolean(isObject(sandbox) ? sandbox.enabled : sandbox);
}

/** As in Gemini itself, a variable that is set already stays. */
async function projectVariables(repo: Repository): Promise<NodeJS.ProcessEnv> {
  const texts = await Promise.all(ENV_FILES.map((path) => agreedText(repo, path)));
  const unset = Object.entries(parseEnv(texts.find(Boolean) ?? "")).filter(
    ([name]) => !(name in process.env),
  );
  return agreedVariables(repo, Object.fromEntries(unset), SIGN_IN_VARIABLES);
}

/** No flag or variable outranks the user's way of signing in, and the code must not go through the wrong account. */
async function otherSignIn(repo: Repository): Promise<{ failure: string } | null> {
  const typeIn = (settings: AgentEvent): unknown => objectAt(settings.security, "auth").selectedType;
  const wanted = typeIn(settingsIn(await agreedText(repo, ".gemini/settings.json")));
  const own = ownSettings().map(typeIn).find(Boolean);
  if (!wanted || !own || wanted === own) return null;
  return {
    failure: `was not started, since the project signs in with ${wanted} and your own settings with ${own}; make \`security.auth.selectedType\` the same in both`,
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

export const gemini: PresetRules = {
  installs: "@google/gemini-cli",
  version: "0.72.0",
  keyVariable: () => "GEMINI_API_KEY",
  reportsCost: false,
  get requestBytes() {
    return isSandboxed() ? SANDBOX_REQUEST_BYTES : USUAL_REQUEST_BYTES;
  },
  async start(_schema, { file, ledger, cwd, mayEdit }) {
    const conflict = await otherSignIn(ledger.repo);
    if (conflict) return conflict;
    const policy = file("policy.toml", mayEdit ? editingPolicy(cwd) : readingPolicy(998));
    return {
      args: [
        ...["-p", PROMPT, "-o", "stream-json", "--skip-trust", "--approval-mode", "default"],
        ...["--policy", policy, "--extensions", "none", "--allowed-mcp-server-names", "none"],
      ],
      env: {
        ...(await projectVariables(ledger.repo)),
        // `--skip-trust` comes too late for `~/.gemini/.env`, but only it reaches into a sandbox.
        GEMINI_CLI_TRUST_WORKSPACE: "true",
        // In an editor's terminal this names the open folders, all of which Gemini would read.
        GEMINI_CLI_IDE_WORKSPACE_PATH: "",
        // A container would not have the policy.
        SANDBOX_MOUNTS: [process.env.SANDBOX_MOUNTS, dirname(policy)].filter(Boolean).join(),
      },
    };
  },
  projectSignIn: async (repo) => ({
    ...(await projectVariables(repo)),
    ...((await otherSignIn(repo)) && { selectedType: true }),
  }),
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
