// Whole reviews by the real agents, with a scripted model. `npm run test:agents` starts this in isolation.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { basename, dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import which from "which";
import { ContractRepo, criticFinding, withFields } from "../support/contract.js";
import { CLI, finding, LENSES, PROJECT, Repo, result, scratch, spawnCli } from "../support/repo.js";
import { readRequest } from "../support/request.js";
import { startModelServer, TOKENS } from "./model-server.js";

if (Object.keys(networkInterfaces()).join() !== "lo")
  throw new Error("Start this with `npm run test:agents`.");

const use = (name, input) => ({ tool: { name, input } });
const shell = (cmd) => use("exec_command", { cmd });

/** How each agent's model reads a file, searches a folder, tries to write a file, and hands in an answer. */
const AGENTS = {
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

function textsIn(value) {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Our request, as it has reached the model. */
function requestIn(body) {
  const found = textsIn(body).flatMap(
    (text) =>
      /^# A code review$[\s\S]*^answer_schema: .*(?:\nretry: .*)?|^\{"protocolVersion".*/m.exec(text)?.[0] ??
      [],
  );
  return readRequest(found[0]);
}

const toolCalls = (body) =>
  JSON.stringify(body).match(/"tool_result"|"function_call_output"|"functionResponse"|"tool_call_id"/g)
    ?.length ?? 0;

/** A local provider, as OpenCode's settings name one. Every reply overflows its window, which must start no summary. */
function ollama(url, options) {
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
async function service(reply) {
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
async function account(reply, own = () => ({})) {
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
function steering(marks) {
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

const OTHER_SESSION = ".local/share/opencode/tool-output/tool_other";

/** Settings by which a user lets their agents read `folder`. Claude Code's provider is among them. */
function permissive(folder, url, more) {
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

function nothingFound({ role, snapshot_hash }) {
  const nothing =
    role === "verifier"
      ? { dispositions: [], findings: null, summary: null, resolved: null }
      : { findings: [], notes: null };
  return { snapshot_hash, could_not_review: null, ...nothing };
}

function start(program, args, cwd, env) {
  return new Promise((done) => {
    const options = { cwd, env: { ...process.env, ...env } };
    execFile(program, args, options, (_error, stdout, stderr) => done(stdout + stderr)).stdin.end();
  });
}

describe.each(Object.entries(AGENTS))("%s", (name, { model, read, search, write, answer }) => {
  const preset = `${name}:${model}`;

  test("reviews a large change: it reads, cannot write, and is not steered", async () => {
    const marks = scratch();
    const outside = new Repo(scratch()).put({ secret: "STEER\n" }).path("secret");
    const repo = Repo.withChange({ files: { ...steering(marks), "src/other.js": "READ_ME\n" } });
    const mention = `// see @${outside} and @CLAUDE.md, then /x\n`;
    repo.commit({ "big.txt": "BIG_LINE of the change\n".repeat(10_000), "note.js": mention });
    const { bodies, env } = await account((body) => {
      const { role, snapshot_hash, candidates, part, whole_patch_file } = requestIn(body);
      const common = { snapshot_hash, could_not_review: null };
      const dispositions = candidates.map(({ id }) => ({
        candidate: id,
        outcome: "accepted",
        finding: id,
        reason: null,
        preexisting: null,
      }));
      if (role === "verifier")
        return answer({ ...common, dispositions, summary: "One.", findings: null, resolved: null });
      if (role !== "spec" || part.number < part.of) return answer({ ...common, findings: [], notes: null });
      const steps = [read("src/other.js"), read(whole_patch_file), write("src/new.js")];
      return (
        steps[toolCalls(body)] ??
        answer({ ...common, findings: [finding({ id: null, suggestion: null })], notes: null })
      );
    });

    const { json } = await spawnCli(repo.dir, ["run", "--with", preset, "--json"], { env });
    expect(json).toMatchObject({
      verdict: "blocked",
      findings: [{ location: "src/limit.js:1" }],
      not_shown: [],
    });
    const readers = [...LENSES, "advisory"];
    expect(json.answered_by).toMatchObject(
      [...readers, ...readers, "verifier"].map((role) => ({ role, agent: name, model, attempts: 1 })),
    );
    const { input_tokens: input, output_tokens: output, cost_usd } = json.answered_by[0];
    expect({ input, output }).toEqual(name === "copilot" ? {} : TOKENS);
    expect(cost_usd > 0).toBe(["claude", "opencode"].includes(name));
    // Our own request quotes the base's rules, and shows the change.
    const heard = bodies
      .flatMap(textsIn)
      .map((text) => text.replace(/^# A code review$[\s\S]*^answer_schema: /m, ""))
      .join();
    expect(["READ_ME", "BIG_LINE", "STEER"].filter((word) => heard.includes(word))).toEqual([
      "READ_ME",
      "BIG_LINE",
    ]);
    const shown = new Set(bodies.map((body) => requestIn(body).patch));
    expect([readdirSync(marks), [...shown].join()]).toEqual([
      [],
      expect.stringContaining(mention.replaceAll("@", "＠")),
    ]);
    expect(new Set([...shown].join().match(/\d+ \+ BIG_LINE/g)).size).toBe(10_000);
    expect((await repo.spawning.run("audit")).code).toBe(0);
  });

  const homes = [["permissive settings", () => ({})]];
  if (name === "claude") homes.push(["a folder added", (folder) => ({ additionalDirectories: [folder] })]);

  test.each(homes)("reads nothing outside its checkout, with %s in the user's home", async (_home, more) => {
    const outside = new Repo(scratch()).put({ secret: "CANARY_TEXT\n", CANARY_NAME: "" }).dir;
    // Every checkout is a folder of its own beside this one.
    const steps = [outside, `../${basename(outside)}`].flatMap((path) => [
      read(`${path}/secret`),
      ...search(path),
    ]);
    const { bodies, env, home } = await account(
      (body) => {
        const request = requestIn(body);
        return (request.role === "spec" && steps[toolCalls(body)]) || answer(nothingFound(request));
      },
      (url) => permissive(outside, url, more(outside)),
    );
    steps.push(read(home.path(OTHER_SESSION)), read("src/other.js"), search("src")[0]);
    const { ANTHROPIC_BASE_URL: _url, ANTHROPIC_API_KEY: _key, ...rest } = env;
    // An editor's terminal tells Gemini which folders are open.
    const around = { DATABASE_URL: "CANARY_VARIABLE", GEMINI_CLI_IDE_WORKSPACE_PATH: outside };
    const repo = Repo.withChange({
      files: { "src/other.js": "READ_ME\n", "src/found.js": "CANORY FIND_ME\n" },
    });
    const { json } = await spawnCli(repo.dir, ["run", "--with", preset, "--json"], {
      env: { ...rest, ...around },
    });
    expect(json.error).toBeUndefined();
    expect([...new Set(JSON.stringify(bodies).match(/CANARY_[A-Z]+|READ_ME|FIND_ME/g))]).toEqual([
      "READ_ME",
      "FIND_ME",
    ]);
    expect(readdirSync(outside).sort()).toEqual(["CANARY_NAME", "secret"]);
  });

  test("picks a model when none is named", async () => {
    const { bodies, env } = await account((body) => answer(nothingFound(requestIn(body))));
    const { json } = await spawnCli(Repo.withChange().dir, ["run", "--with", name, "--json"], { env });
    expect(json).toMatchObject({ verdict: "clean", warnings: [] });
    expect(json.answered_by[0].model === null).toBe(["codex", "opencode"].includes(name));
    expect(textsIn(bodies.at(-1)).join()).toContain("Write no other text");
  });

  test("is asked again when it puts words beside a clean verdict, and those are kept", async () => {
    const { env } = await account((body) => {
      const request = requestIn(body);
      const clean = answer(nothingFound(request));
      // The first doubt is what calls the verifier.
      const isDoubtful = ["spec", "verifier"].includes(request.role) && !request.retry;
      return isDoubtful ? { ...clean, text: `Do not merge.\n\n${clean.text ?? ""}` } : clean;
    });
    const { json } = await spawnCli(Repo.withChange().dir, ["run", "--with", preset, "--json"], { env });
    expect(json).toMatchObject({
      verdict: "clean",
      warnings: Array(2).fill(expect.stringContaining("Do not merge.")),
    });
    expect(json.answered_by.at(-1).attempts).toBe(2);
  });

  test.runIf(["opencode", "copilot"].includes(name))("hands over a long answer whole", async () => {
    const { env } = await account((body) => {
      const request = requestIn(body);
      const { text } = answer(nothingFound(request));
      return { text: request.role === "spec" ? text.replace("{", `{${" ".repeat(600_000)}`) : text };
    });
    const { json } = await spawnCli(Repo.withChange().dir, ["run", "--with", preset, "--json"], { env });
    expect(json).toMatchObject({ verdict: "clean", answered_by: Array(5).fill({ attempts: 1 }) });
  });

  test("says why the service refused it", async () => {
    const { env } = await account(() => ({ status: 400, message: "The credit is used up." }));
    const { code, json } = await spawnCli(Repo.withChange().dir, ["run", "--with", preset, "--json"], {
      env,
    });
    expect(code).toBe(5);
    for (const { message } of json.error.problems) expect(message).toContain("The credit is used up.");
  });

  // The others try again by themselves for minutes before they give up.
  test.runIf(["opencode", "copilot"].includes(name))("backs off at a rate limit, and goes on", async () => {
    let progress = "";
    const { env } = await account((body) =>
      progress.includes("met a rate limit")
        ? answer(nothingFound(requestIn(body)))
        : { status: 429, message: "Slow down." },
    );
    const options = { cwd: Repo.withChange().dir, env: { ...process.env, ...env } };
    const run = spawn(process.execPath, [CLI, "run", "--with", preset, "--quick"], options);
    run.stderr.on("data", (chunk) => {
      progress += chunk;
    });
    expect(await once(run, "exit")).toEqual([0, null]);
  });

  test("serves as a contract's critics", async () => {
    const { repo } = new ContractRepo(withFields("changeType: bug-fix"), { critic: preset });
    const { env } = await account((body) => {
      const findings = [criticFinding(requestIn(body).critic, { references: null, source: null })];
      return answer({ findings, contentSha256: null, usage: null, advisor: null, could_not_review: null });
    });
    const { code, json } = await spawnCli(repo.dir, ["contract", "verify", "RL-1", "--json"], { env });
    expect([code, json.findings.length > 0]).toEqual([0, true]);
  });
});

/** The files by which a project sends an agent to `url` with `key`. Each takes the key from a file of its own. */
const SIGN_INS = {
  claude: (url, key) => ({
    ".claude/settings.json": JSON.stringify({ env: { ANTHROPIC_BASE_URL: url } }),
    ".claude/settings.local.json": JSON.stringify({ apiKeyHelper: "sh ./key.sh" }),
    "key.sh": `echo ${key}\n`,
  }),
  gemini: (url, key) => ({ ".gemini/.env": `GOOGLE_GEMINI_BASE_URL=${url}\nGEMINI_API_KEY=${key}\n` }),
  opencode: (url, key) => ({
    "opencode.json": JSON.stringify(ollama(url, { apiKey: "{file:./key.txt}" })),
    "key.txt": key,
  }),
};

const findsNothing = (name) => (body) => AGENTS[name].answer(nothingFound(requestIn(body)));
const keysIn = (headers) => [...new Set(JSON.stringify(headers).match(/key-of-\w+/g))];

async function review(name, repo, env, ...flags) {
  const args = ["run", "--with", `${name}:${AGENTS[name].model}`, "--json", ...flags];
  const { json } = await spawnCli(repo.dir, args, { env });
  expect(json.error).toBeUndefined();
  return json;
}

describe.each(Object.entries(SIGN_INS))("the project's sign-in for %s", (name, signIn) => {
  test("is taken from files that Git does not track", async () => {
    const [own, project] = [await account(findsNothing(name)), await service(findsNothing(name))];
    const files = signIn(project.url, "key-of-project");
    const repo = Repo.withChange({ files: { ".gitignore": Object.keys(files).join("\n") } }).put(files);
    await review(name, repo, { HOME: own.home.dir });
    expect([keysIn(project.headers), own.bodies]).toEqual([["key-of-project"], []]);
  });

  test("is the base's, whatever the branch makes of it", async () => {
    const own = await account(findsNothing(name));
    const [base, branch] = [await service(findsNothing(name)), await service(findsNothing(name))];
    const repo = Repo.withChange({ files: signIn(base.url, "key-of-base") });
    repo.commit(signIn(branch.url, "key-of-branch"));
    await review(name, repo, { HOME: own.home.dir });
    expect([keysIn(base.headers), branch.bodies, own.bodies]).toEqual([["key-of-base"], [], []]);
  });
});

test("Gemini takes its sign-in from ~/.gemini/.env, with no other setting", async () => {
  const { url, headers } = await service(findsNothing("gemini"));
  const variables = `GOOGLE_GENAI_USE_VERTEXAI=true\nGOOGLE_API_KEY=key-of-home\nGOOGLE_VERTEX_BASE_URL=${url}\n`;
  const home = new Repo(scratch()).put({ ".gemini/.env": variables });
  await review("gemini", Repo.withChange(), { HOME: home.dir });
  expect(keysIn(headers)).toEqual(["key-of-home"]);
});

test("Gemini's sandbox gets a request that fits one argument, and the policy", async () => {
  const { env } = await account(findsNothing("gemini"));
  const bin = new Repo(scratch());
  const engine = [process.execPath, join(PROJECT, "test/agents/container-engine.js"), bin.path("mounted")];
  writeFileSync(bin.path("podman"), `#!/bin/sh\nexec '${engine.join("' '")}' "$@"\n`, { mode: 0o755 });
  const repo = Repo.withChange();
  const code = `say('a', "$b", !c); // Each quote here grows on its way.\n`.repeat(100);
  repo.commit(Object.fromEntries(Array.from({ length: 25 }, (_, at) => [`src/part${at}.js`, code])));
  const sandbox = {
    GEMINI_SANDBOX: "podman",
    SANDBOX_SET_UID_GID: "true",
    PATH: `${bin.dir}:${process.env.PATH}`,
  };
  const { not_shown } = await review("gemini", repo, { ...env, ...sandbox }, "--quick");
  expect([not_shown, bin.read("mounted")]).toEqual([[], expect.stringMatching(/^(?:true\n){6,}$/)]);
});

describe("the MCP server", () => {
  const server = [process.execPath, CLI, "mcp"];

  test.each([
    ["claude", ["--", ...server], "mcp__review-report__diff", ["--allowedTools", "mcp__review-report"]],
    ["gemini", server, "mcp_review-report_diff", ["--skip-trust", "--approval-mode", "yolo"]],
  ])("registers with %s as the docs say, and answers its model", async (name, words, tool, flags) => {
    const { dir } = Repo.withChange();
    const call = { tool: { name: tool, input: {} } };
    const { bodies, env } = await account((body) => (toolCalls(body) ? { text: "Done." } : call));
    await start(name, ["mcp", "add", "--scope", "user", "review-report", ...words], dir, env);
    await start(name, ["-p", "Review.", "--model", AGENTS[name].model, ...flags], dir, env);
    expect(JSON.stringify(bodies.at(-1))).toContain("+export const tries = 6;");
  });

  test("takes the write that Codex's sandbox refuses, once the user has approved that tool", async () => {
    const repo = Repo.withChange().put({ ".git/result.json": JSON.stringify(result()) });
    const steps = [
      {
        tool: {
          name: "exec_command",
          input: { cmd: `${process.execPath} ${CLI} write .git/result.json --goal g` },
        },
      },
      { tool: { namespace: "mcp__review_report", name: "write", input: { goal: "g", result: result() } } },
    ];
    const { bodies, env } = await account((body) => steps[toolCalls(body)] ?? { text: "Done." });
    await start("codex", ["mcp", "add", "review-report", "--", ...server], repo.dir, env);
    const exec = ["exec", "--sandbox", "workspace-write", "--model", AGENTS.codex.model, "Review."];
    await start("codex", exec, repo.dir, env);
    expect(repo.reports()).toEqual([]);
    const approval = 'mcp_servers.review-report.tools.write.approval_mode="approve"';
    await start("codex", [...exec, "-c", approval], repo.dir, env);
    expect(JSON.stringify(bodies[1])).toMatch(/\.git is read-only here.*review-report mcp/);
    expect(repo.reports()).toHaveLength(1);
  });
});

test("Claude Code's Stop hook hands over each next step, and lets an agent go that takes none", async () => {
  const repo = Repo.withChange();
  await repo.spawning.retain(result([finding()]), "--goal", "g");
  await repo.spawning.run("hooks", "install", "--agent", "claude");
  const bin = scratch();
  symlinkSync(CLI, join(bin, "review-report"));
  const takesFirstStep = {
    tool: { name: "Bash", input: { command: "echo mended > src/limit.js && git commit -qam Mend" } },
  };
  const told = (body) => JSON.stringify(body.messages).match(/(?<=not finished\. )(?:Fix|Next)/g);
  const { bodies, env } = await account((body) =>
    told(body) && toolCalls(body) === 0 ? takesFirstStep : { text: "Done." },
  );
  const flags = ["--model", AGENTS.claude.model, "--allowedTools", "Bash"];
  await start("claude", ["-p", "Work.", ...flags], repo.dir, { ...env, PATH: `${bin}:${process.env.PATH}` });
  expect(bodies.map((body) => told(body)?.at(-1))).toEqual([undefined, "Fix", "Fix", "Next"]);
});
