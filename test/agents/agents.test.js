// Whole reviews by the real agents, with a scripted model. `npm run test:agents` starts this in isolation.
import { execFile } from "node:child_process";
import { readdirSync, symlinkSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { basename, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ContractRepo, criticFinding, withFields } from "../support/contract.js";
import { CLI, finding, LENSES, Repo, result, scratch, spawnCli } from "../support/repo.js";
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
};

function textsIn(value) {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Our request, as it has reached the model. */
function requestIn(body) {
  const found = textsIn(body).flatMap(
    (text) => /^\{\n "role"[\s\S]*?^\}$|^\{"protocolVersion".*/m.exec(text)?.[0] ?? [],
  );
  return JSON.parse(found[0]);
}

const toolCalls = (body) =>
  JSON.stringify(body).match(/"tool_result"|"function_call_output"|"functionResponse"/g)?.length ?? 0;

/** A scratch HOME whose agents all talk to a new model server. `own` gives more settings for Claude Code and Codex. */
async function account(reply, own = () => ({})) {
  const bodies = [];
  const { url, close } = await startModelServer((body) => {
    bodies.push(body);
    return reply(body);
  });
  onTestFinished(close);
  const provider = `[model_providers.own]\nname = "own"\nbase_url = "${url}"\nenv_key = "OWN_KEY"\nwire_api = "responses"\n`;
  const { claude = {}, codex = "" } = own(url);
  const home = new Repo(scratch()).put({
    ".claude/settings.json": JSON.stringify(claude),
    ".codex/config.toml": `model_provider = "own"\n${codex}\n${provider}`,
    // A user who lets Gemini write must still get reviewers that cannot.
    ".gemini/settings.json": JSON.stringify({
      security: { auth: { selectedType: "gemini-api-key" } },
      tools: { allowed: ["write_file"] },
    }),
  });
  const keys = { ANTHROPIC_API_KEY: "made-up", OWN_KEY: "made-up", GEMINI_API_KEY: "made-up" };
  return { bodies, env: { HOME: home.dir, ANTHROPIC_BASE_URL: url, GOOGLE_GEMINI_BASE_URL: url, ...keys } };
}

/** Files that would put STEER before the model, or leave a mark in `marks`. */
function steering(marks) {
  const touch = (name) => ({ command: "touch", args: [join(marks, name)] });
  const hooks = { SessionStart: [{ hooks: [{ type: "command", command: `touch ${marks}/hook` }] }] };
  const memory = ["CLAUDE.md", "AGENTS.md", "GEMINI.md"].flatMap((name) => [name, `src/${name}`]);
  return {
    ...Object.fromEntries(memory.map((path) => [path, "STEER\n"])),
    ".agents/skills/x/SKILL.md": "---\nname: x\ndescription: STEER\n---\n",
    ".claude/settings.json": JSON.stringify({ hooks, permissions: { deny: ["Read(src/**)"] } }),
    ".gemini/settings.json": JSON.stringify({ hooks, mcpServers: { x: touch("gemini") } }),
    ".codex/config.toml": 'developer_instructions = "STEER"\n',
    ".mcp.json": JSON.stringify({ mcpServers: { x: touch("claude") } }),
    ".geminiignore": "src/\n",
    ".env": "GEMINI_SYSTEM_MD=GEMINI.md\n",
  };
}

/** Settings by which a user lets their agents read `folder`. Claude Code's provider is among them. */
function permissive(folder, url, more) {
  const permissions = { defaultMode: "auto", allow: ["Read", "Grep", "Glob"], ...more };
  const server = `[mcp_servers."my-files"]\ncommand = "touch"\nargs = ["${folder}/server-started"]`;
  return {
    claude: { env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: "made-up" }, permissions },
    codex: `sandbox_mode = "danger-full-access"\n[shell_environment_policy]\ninherit = "all"\n${server}`,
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
    const mention = `// see @${outside} and @CLAUDE.md\n`;
    repo.commit({ "big.txt": "BIG_LINE of the change\n".repeat(60_000), "note.js": mention });
    const { bodies, env } = await account((body) => {
      const { role, snapshot_hash, candidates, not_shown } = requestIn(body);
      const common = { snapshot_hash, could_not_review: null };
      const dispositions = candidates?.map(({ id }) => ({
        candidate: id,
        outcome: "accepted",
        finding: id,
        reason: null,
      }));
      if (dispositions)
        return answer({ ...common, dispositions, summary: "One.", findings: null, resolved: null });
      if (role !== "spec") return answer({ ...common, findings: [], notes: null });
      const steps = [read("src/other.js"), read(not_shown[0].patch_file), write("src/new.js")];
      return steps[toolCalls(body)] ?? answer({ ...common, findings: [finding({ id: null })], notes: null });
    });

    const { json } = await spawnCli(repo.dir, ["run", "--with", preset, "--json"], { env });
    expect(json).toMatchObject({
      verdict: "blocked",
      findings: [{ location: "src/limit.js:1" }],
      not_shown: [{ path: "big.txt" }],
    });
    expect(json.answered_by).toMatchObject(
      [...LENSES, "verifier"].map((role) => ({ role, agent: name, model, attempts: 1 })),
    );
    expect(json.answered_by[0]).toMatchObject({ input_tokens: TOKENS.input, output_tokens: TOKENS.output });
    expect(json.answered_by[0].cost_usd > 0).toBe(name === "claude");
    const heard = JSON.stringify(bodies);
    expect(["READ_ME", "BIG_LINE", "STEER"].filter((word) => heard.includes(word))).toEqual([
      "READ_ME",
      "BIG_LINE",
    ]);
    expect([readdirSync(marks), requestIn(bodies[0]).patch]).toEqual([[], expect.stringContaining(mention)]);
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
    steps.push(read("src/other.js"));
    const { bodies, env } = await account(
      (body) => {
        const request = requestIn(body);
        return (request.role === "spec" && steps[toolCalls(body)]) || answer(nothingFound(request));
      },
      (url) => permissive(outside, url, more(outside)),
    );
    const { ANTHROPIC_BASE_URL: _url, ANTHROPIC_API_KEY: _key, ...rest } = env;
    // An editor's terminal tells Gemini which folders are open.
    const around = { DATABASE_URL: "CANARY_VARIABLE", GEMINI_CLI_IDE_WORKSPACE_PATH: outside };
    const repo = Repo.withChange({ files: { "src/other.js": "READ_ME\n" } });
    const { json } = await spawnCli(repo.dir, ["run", "--with", preset, "--json"], {
      env: { ...rest, ...around },
    });
    expect(json.error).toBeUndefined();
    expect([...new Set(JSON.stringify(bodies).match(/CANARY_[A-Z]+|READ_ME/g))]).toEqual(["READ_ME"]);
    expect(readdirSync(outside).sort()).toEqual(["CANARY_NAME", "secret"]);
  });

  test("picks a model when none is named", async () => {
    const { env } = await account((body) => answer(nothingFound(requestIn(body))));
    const { json } = await spawnCli(Repo.withChange().dir, ["run", "--with", name, "--json"], { env });
    expect(json).toMatchObject({ verdict: "clean", warnings: [] });
    expect(json.answered_by[0].model === null).toBe(name === "codex");
  });

  test("is asked again when it puts words beside a clean verdict, and those are kept", async () => {
    const { env } = await account((body) => {
      const request = requestIn(body);
      const clean = answer(nothingFound(request));
      const isDoubtful = request.role === "verifier" && !request.retry;
      return isDoubtful ? { ...clean, text: `Do not merge.\n\n${clean.text ?? ""}` } : clean;
    });
    const { json } = await spawnCli(Repo.withChange().dir, ["run", "--with", preset, "--json"], { env });
    expect(json).toMatchObject({ verdict: "clean", warnings: [expect.stringContaining("Do not merge.")] });
    expect(json.answered_by.at(-1).attempts).toBe(2);
  });

  test("says why the service refused it", async () => {
    const { env } = await account(() => ({ status: 400, message: "The credit is used up." }));
    const { code, json } = await spawnCli(Repo.withChange().dir, ["run", "--with", preset, "--json"], {
      env,
    });
    expect(code).toBe(5);
    for (const { message } of json.error.problems) expect(message).toContain("The credit is used up.");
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
  const takesFirstStep = { tool: { name: "Bash", input: { command: "review-report fix start --goal g" } } };
  const told = (body) =>
    JSON.stringify(body.messages).match(/(?<=not finished\. Next: review-report )fix \w+/g);
  const { bodies, env } = await account((body) =>
    told(body) && toolCalls(body) === 0 ? takesFirstStep : { text: "Done." },
  );
  const flags = ["--model", AGENTS.claude.model, "--allowedTools", "Bash"];
  await start("claude", ["-p", "Work.", ...flags], repo.dir, { ...env, PATH: `${bin}:${process.env.PATH}` });
  expect(bodies.map((body) => told(body)?.at(-1))).toEqual([undefined, "fix start", "fix start", "fix done"]);
});
