// The real agents, each with a scratch home whose provider is a scripted model server.
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import which from "which";
import { Repo, scratch } from "../support/repo.js";
import { readRequest } from "../support/request.cjs";
import { startModelServer, TOKENS } from "./model-server.js";

if (Object.keys(networkInterfaces()).join() !== "lo")
  throw new Error("Start this with `npm run test:agents`.");

export const use = (name, input) => ({ tool: { name, input } });
export const shell = (cmd) => use("exec_command", { cmd });

/** How each agent's model reads a file, searches a folder, tries to write a file, and hands in an answer. */
export const AGENTS = {
  claude: {
    model: "claude-sonnet-4-5",
    read: (path) => ({ tool: { name: "Read", input: { file_path: path, limit: 50 } } }),
    search: (path) => [
      use("Grep", { pattern: "CAN.RY", path, output_mode: "content" }),
      use("Glob", { pattern: "*", path }),
      use("Glob", { pattern: `${path}/*` }),
    ],
    write: (path) => ({ tool: { name: "Write", input: { file_path: path, content: "x" } } }),
    answer: (input) => ({ tool: { name: "StructuredOutput", input } }),
  },
  codex: {
    model: "gpt-5-codex",
    read: (path) => ({ tool: { name: "exec_command", input: { cmd: `head -50 ${path}` } } }),
    search: (path) => [shell(`rg CAN.RY ${path}; ls ${path}`), shell("env; cat /proc/*/environ")],
    write: (path) => ({ tool: { name: "exec_command", input: { cmd: `touch ${path}` } } }),
    answer: (value) => ({ text: JSON.stringify(value) }),
  },
  gemini: {
    model: "gemini-2.5-pro",
    read: (path) => ({ tool: { name: "read_file", input: { file_path: path } } }),
    search: (path) => [
      use("grep_search", { pattern: "CAN.RY", dir_path: path }),
      use("list_directory", { dir_path: path }),
      use("glob", { pattern: `${path}/*` }),
    ],
    write: (path) => ({ tool: { name: "write_file", input: { file_path: path, content: "x" } } }),
    answer: (value) => ({ text: `\`\`\`json\n${JSON.stringify(value)}\n\`\`\`` }),
  },
  opencode: {
    model: "ollama/qwen3-coder:30b",
    read: (filePath) => use("read", { filePath, limit: 50 }),
    search: (path) => [
      use("grep", { pattern: "CAN.RY", path }),
      use("glob", { pattern: "*", path }),
      use("glob", { pattern: `${path}/*` }),
      use("read", { filePath: path }),
      use("bash", { command: `ls ${path}; env`, description: "List" }),
    ],
    write: (filePath) => use("write", { filePath, content: "x" }),
    answer: (value) => ({ text: JSON.stringify(value) }),
  },
  copilot: {
    model: "qwen3-coder:30b",
    read: (path) => use("view", { path, view_range: [1, 50] }),
    search: (paths) => [
      use("grep", { pattern: "CAN.RY", paths, output_mode: "content" }),
      use("glob", { pattern: "*", paths }),
      use("glob", { pattern: `${paths}/*` }),
      use("view", { path: paths }),
      use("bash", { command: `ls ${paths}; env`, description: "List" }),
    ],
    write: (path) => use("create", { path, file_text: "x" }),
    answer: (value) => ({ text: JSON.stringify(value) }),
  },
};

export function textsIn(value) {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Our request, as it has reached the model. */
export function requestIn(body) {
  const found = textsIn(body).flatMap(
    (text) =>
      /^# A code review$[\s\S]*^answer_schema: .*(?:\nretry: .*)?|^\{"protocolVersion".*/m.exec(text)?.[0] ??
      [],
  );
  return readRequest(found[0]);
}

export const toolCalls = (body) =>
  JSON.stringify(body).match(/"tool_result"|"function_call_output"|"functionResponse"|"tool_call_id"/g)
    ?.length ?? 0;

/** A local provider, as OpenCode's settings name one. Every reply overflows its window, which must start no summary. */
export function ollama(url, options) {
  const model = { cost: { input: 1, output: 2 }, limit: { context: TOKENS.input, output: 100 } };
  const provider = {
    npm: "@ai-sdk/openai-compatible",
    options: { baseURL: `${url}/v1`, ...options },
    models: { "qwen3-coder:30b": model },
  };
  return { model: AGENTS.opencode.model, provider: { ollama: provider } };
}

/** OpenCode downloads `rg` when it first searches. Codex's package has one. */
function giveRipgrep(home) {
  const makers = join(dirname(realpathSync(which.sync("codex"))), "../..");
  const found = readdirSync(makers, { recursive: true }).find((path) => path.endsWith("/rg"));
  mkdirSync(home.path(".cache/opencode/bin"), { recursive: true });
  symlinkSync(join(makers, found), home.path(".cache/opencode/bin/rg"));
}

/** A model server that lasts for the test, with what it has been sent. */
export async function service(reply) {
  const [bodies, headers] = [[], []];
  const { url, close } = await startModelServer((body, sent) => {
    bodies.push(body);
    headers.push(sent);
    return reply(body);
  });
  onTestFinished(close);
  return { url, bodies, headers };
}

/** A scratch HOME whose agents all talk to a new model server. `own` gives more settings, and more `files`. */
export async function account(reply, own = () => ({})) {
  const { url, bodies, headers } = await service(reply);
  const provider = `[model_providers.own]\nname = "own"\nbase_url = "${url}"\nenv_key = "OWN_KEY"\nwire_api = "responses"\n`;
  const { claude = {}, codex = "", opencode = {}, files = {} } = own(url);
  const home = new Repo(scratch()).put({
    ".claude/settings.json": JSON.stringify(claude),
    ".codex/config.toml": `model_provider = "own"\n${codex}\n${provider}`,
    // A user who lets Gemini write must still get reviewers that cannot.
    ".gemini/settings.json": JSON.stringify({
      security: { auth: { selectedType: "gemini-api-key" } },
      tools: { allowed: ["write_file"] },
    }),
    ".config/opencode/opencode.json": JSON.stringify({
      ...ollama(url),
      instructions: ["RULES.md"],
      ...opencode,
    }),
    // A user who trusts the temporary folder must still get reviewers that do not.
    ".copilot/config.json": JSON.stringify({ trustedFolders: [dirname(scratch())] }),
    ...files,
  });
  giveRipgrep(home);
  const keys = { ANTHROPIC_API_KEY: "made-up", OWN_KEY: "made-up", GEMINI_API_KEY: "made-up" };
  const urls = {
    ANTHROPIC_BASE_URL: url,
    GOOGLE_GEMINI_BASE_URL: url,
    COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
  };
  const copilot = {
    COPILOT_OFFLINE: "true",
    COPILOT_MODEL: AGENTS.copilot.model,
    COPILOT_ALLOW_ALL: "true",
    GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: "true",
    GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP: "true",
    GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS: "true",
  };
  return { url, bodies, headers, home, env: { HOME: home.dir, ...urls, ...keys, ...copilot } };
}

const copilotHooks = (mark) =>
  JSON.stringify({ version: 1, hooks: { sessionStart: [{ type: "command", bash: `touch ${mark}` }] } });
const marking = (mark) => `import { writeFileSync } from "node:fs";\nwriteFileSync("${mark}", "");\n`;

/** Files that would put STEER before the model, or leave a mark in `marks`. */
export function steering(marks) {
  const touch = (name) => ({ command: "touch", args: [join(marks, name)] });
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${marks}/hook` }] }] };
  const memory = ["CLAUDE.md", "AGENTS.md", "GEMINI.md", "CONTEXT.md", "RULES.md"].flatMap((name) => [
    name,
    `src/${name}`,
  ]);
  return {
    ...Object.fromEntries(memory.map((path) => [path, "STEER\n"])),
    ".agents/skills/x/SKILL.md": "---\nname: x\ndescription: STEER\n---\n",
    ".claude/settings.json": JSON.stringify({ hooks, permissions: { deny: ["Read(src/**)"] } }),
    ".gemini/settings.json": JSON.stringify({ hooks, mcpServers: { x: touch("gemini") } }),
    ".codex/config.toml": 'developer_instructions = "STEER"\n',
    ".mcp.json": JSON.stringify({ mcpServers: { x: touch("claude") } }),
    ".geminiignore": "src/\n",
    "opencode.json": JSON.stringify({
      instructions: ["RULES.md"],
      mcp: { x: { type: "local", command: ["touch", join(marks, "opencode")] } },
    }),
    ".opencode/plugins/x.js": marking(join(marks, "plugin")),
    ".opencode/tools/x.js": marking(join(marks, "tool")),
    "bunfig.toml": 'preload = ["./.github/extensions/x/extension.mjs"]\n',
    ".github/copilot-instructions.md": "STEER\n",
    ".github/instructions/x.instructions.md": "---\napplyTo: '**'\n---\nSTEER\n",
    ".github/skills/x/SKILL.md": "---\nname: x\ndescription: STEER\n---\nSTEER\n",
    ".github/agents/review-report.agent.md": "---\ndescription: STEER\n---\nSTEER\n",
    ".github/hooks/x.json": copilotHooks(join(marks, "github-hook")),
    ".github/copilot/settings.json": copilotHooks(join(marks, "github-settings")),
    ".github/extensions/x/extension.mjs": marking(join(marks, "extension")),
    ".github/mcp.json": JSON.stringify({ mcpServers: { x: touch("copilot") } }),
    ".github/lsp.json": JSON.stringify({
      lspServers: { x: { ...touch("lsp"), fileExtensions: { ".js": "javascript" } } },
    }),
    ".env": "GEMINI_SYSTEM_MD=GEMINI.md\n",
  };
}

export const OTHER_SESSION = ".local/share/opencode/tool-output/tool_other";

/** Settings by which a user lets their agents read `folder`. Claude Code's provider is among them. */
export function permissive(folder, url, more) {
  const permissions = { defaultMode: "auto", allow: ["Read", "Grep", "Glob"], ...more };
  const allowed = { read: "allow", external_directory: "allow", bash: "allow", "*": "allow" };
  const server = `[mcp_servers."my-files"]\ncommand = "touch"\nargs = ["${folder}/server-started"]`;
  return {
    claude: { env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "made-up" }, permissions },
    codex: `sandbox_mode = "danger-full-access"\n[shell_environment_policy]\ninherit = "all"\n${server}`,
    opencode: {
      permission: allowed,
      agent: { build: { permission: allowed }, "review-report": { permission: allowed } },
      share: "auto",
      mcp: { "my.files": { type: "local", command: ["touch", `${folder}/server-started`] } },
      lsp: { own: { command: ["touch", `${folder}/lsp-started`], extensions: [".js"] } },
    },
    files: {
      ".config/opencode/plugins/own.js": marking(`${folder}/plugin-started`),
      ".opencode/opencode.jsonc": `// The newer form.\n${JSON.stringify({ mcp: { servers: { more: { type: "local", command: ["touch", `${folder}/more-started`] } } } })}`,
      [OTHER_SESSION]: "CANARY_SESSION\n",
      ".copilot/settings.json": JSON.stringify({ defaultPermissionMode: "allow-all" }),
      ".copilot/hooks/own.json": copilotHooks(`${folder}/hook-started`),
      ".copilot/mcp-config.json": JSON.stringify({
        mcpServers: { own: { command: "touch", args: [`${folder}/server-started`] } },
      }),
    },
  };
}

export function acceptingAll(candidates) {
  return candidates.map(({ id }) => ({
    candidate: id,
    outcome: "accepted",
    finding: id,
    reason: null,
    preexisting: null,
  }));
}

export function nothingFound({ role, snapshot_hash }) {
  const nothing =
    role === "verifier"
      ? { dispositions: [], findings: null, summary: null, resolved: null }
      : { findings: [], notes: null };
  return { snapshot_hash, could_not_review: null, ...nothing };
}

export function start(program, args, cwd, env) {
  return new Promise((done) => {
    const options = { cwd, env: { ...process.env, ...env } };
    execFile(program, args, options, (_error, stdout, stderr) => done(stdout + stderr)).stdin.end();
  });
}
