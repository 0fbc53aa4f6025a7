// Codex. It has no one flag that keeps it inside its folder, so this asks it what is to be allowed and switched off.

import { homedir } from "node:os";
import { join } from "node:path";
import { readIfFile } from "../../../util/files.js";
import { isObject, jsonIn } from "../../../util/text.js";
import { type CommandOutcome, runCommand } from "../command.js";
import type { AgentEvent, FinalMessage, PresetPlace, PresetRules } from "./preset.js";
import { asideAndDrafts, errorText, objectAt, PROMPT, total, USUAL_REQUEST_BYTES } from "./preset.js";

const PROFILE = "review-report";

/** Each of these acts outside the sandbox, or brings in what the user has elsewhere. */
const FEATURES_OFF = [
  "apps",
  "plugins",
  "hooks",
  "memories",
  "shell_snapshot",
  "browser_use",
  "computer_use",
];

/** An inline table of TOML. */
function table(keys: readonly string[], value: string, others: Record<string, string> = {}): string {
  const entries = Object.entries({ ...Object.fromEntries(keys.map((key) => [key, value])), ...others });
  return `{${entries.map(([key, one]) => `${JSON.stringify(key)}=${one}`).join(",")}}`;
}

const asFlags = (settings: readonly string[]): string[] => settings.flatMap((setting) => ["-c", setting]);

/** `:minimal` is the system's own programs, libraries and settings. */
function profileWith(paths: readonly string[], writable?: string): string[] {
  const edits = writable ? { [writable]: '"write"' } : {};
  return [
    `default_permissions="${PROFILE}"`,
    `permissions.${PROFILE}.filesystem=${table([":minimal", ":workspace_roots", ...paths], '"read"', edits)}`,
    `features=${table(FEATURES_OFF, "false")}`,
  ];
}

function askCodex(program: string, cwd: string, command: string, args: string[]): Promise<CommandOutcome> {
  const argv = [program, command, ...asFlags(profileWith([])), ...args];
  return runCommand({ argv, cwd, timeoutMs: 120_000, maxOutputBytes: 1024 * 1024 });
}

/**
 * On Linux the sandbox starts Codex's own binary again, and hides it unless it is among the system's programs. What is on
 * PATH may be any version manager's shim, so only the sandbox's complaint says where the binary is.
 */
async function ownFiles(program: string, cwd: string): Promise<string[]> {
  const { stderr } = await askCodex(program, cwd, "sandbox", ["-P", PROFILE, "--", "true"]);
  const binary = /^bwrap: execvp (\/.+): No such file/m.exec(stderr.toString())?.[1];
  // That folder has the `rg` that comes with it.
  return binary ? [binary, join(binary, "../../codex-path")] : [];
}

/** Null when Codex does not say. Listing them can wait on the network, so it is skipped where there can be none. */
async function serverNames(program: string, cwd: string): Promise<string[] | null> {
  const folders = [process.env.CODEX_HOME || join(homedir(), ".codex"), "/etc/codex"];
  if (!folders.some((folder) => readIfFile(join(folder, "config.toml"))?.includes("mcp_servers"))) return [];
  const servers = jsonIn((await askCodex(program, cwd, "mcp", ["list", "--json"])).stdout);
  return Array.isArray(servers) ? servers.filter(isObject).map(({ name }) => String(name)) : null;
}

/** The flags that let Codex read `cwd`, or edit it, and do nothing else. */
async function codexLimits(
  program: string,
  { cwd, mayEdit }: PresetPlace,
): Promise<string[] | { failure: string }> {
  const [paths, servers] = await Promise.all([ownFiles(program, cwd), serverNames(program, cwd)]);
  if (!servers)
    return {
      failure: "was not started, since its MCP servers could not be listed; `codex mcp list` says why",
    };
  return asFlags([
    ...profileWith(paths, mayEdit ? cwd : undefined),
    // For a Codex that knows no profiles. As a flag, `--sandbox` would outrank the profile.
    'sandbox_mode="read-only"',
    'approval_policy="never"',
    'web_search="disabled"',
    'shell_environment_policy.inherit="core"',
    "allow_login_shell=false",
    "agents.enabled=false",
    // An empty table would be merged with the user's, so each is named.
    `mcp_servers=${table(servers, "{enabled=false}")}`,
  ]);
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

export const codex: PresetRules = {
  installs: "@openai/codex",
  version: "0.177.3",
  keyVariable: () => "CODEX_API_KEY",
  reportsCost: false,
  requestBytes: USUAL_REQUEST_BYTES,
  async start(schema, place, program) {
    const limits = await codexLimits(program, place);
    if ("failure" in limits) return limits;
    const args = [
      ...["exec", "--json", "--output-schema", place.file("schema.json", schema)],
      ...["--ephemeral", "--ignore-rules", "-c", "project_doc_max_bytes=0", ...limits],
      PROMPT,
    ];
    return { args };
  },
  steeredBy: [
    "AGENTS.md",
    "AGENTS.override.md",
    "AGENTS.local.md",
    ".codex",
    ".agents",
    ".ignore",
    ".rgignore",
  ],
  finalMessage(events) {
    const isOfCodex = events.some(({ type }) => /^(?:turn|thread)\./.test(String(type)));
    return isOfCodex ? codexMessage(events) : undefined;
  },
};
