import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLI, finding, PROJECT, Repo, result, scratch } from "../support/repo.js";
import { AGENTS, account, nothingFound, requestIn, start, textsIn, toolCalls, use } from "./accounts.js";

/** One model for both sides: a reviewer finds nothing, and the caller does as `calls` says. */
const authorAndReviewer = (name, calls) => (body) => {
  if (!textsIn(body).some((text) => /^# A code review$/m.test(text))) return calls(body);
  return AGENTS[name].answer(nothingFound(requestIn(body)));
};

/** The first call does not wait, so the run must outlast it. */
function callsRun(name, tool) {
  return (body) => {
    const said = textsIn(body).join().replaceAll("\\", "");
    if (said.includes('"report_path"')) return { text: "Done." };
    const input = {
      with: `${name}:${AGENTS[name].model}`,
      quick: true,
      wait_seconds: toolCalls(body) ? 50 : 0,
    };
    return toolCalls(body) < 6 ? { tool: { ...tool, input } } : { text: "I give up." };
  };
}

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

  test("runs Gemini's reviewers for Gemini", async () => {
    const repo = Repo.withChange();
    const reply = authorAndReviewer("gemini", callsRun("gemini", { name: "mcp_review-report_run" }));
    const { bodies, env, home } = await account(reply);
    const key = ["--env", "GEMINI_API_KEY=$GEMINI_API_KEY"];
    await start(
      "gemini",
      ["mcp", "add", "--scope", "user", ...key, "review-report", ...server],
      repo.dir,
      env,
    );
    expect(home.read(".gemini/settings.json")).toContain('"$GEMINI_API_KEY"');
    const flags = ["--model", AGENTS.gemini.model, "--skip-trust", "--approval-mode", "yolo"];
    await start("gemini", ["-p", "Review.", ...flags], repo.dir, env);
    expect(textsIn(bodies.at(-1)).join()).toMatch(/still at work.*"verdict":"clean"/s);
    expect(repo.reports()).toHaveLength(1);
  });

  test("runs Codex's reviewers for Codex, outside its sandbox", async () => {
    const repo = Repo.withChange();
    const tool = { namespace: "mcp__review_report", name: "run" };
    const { bodies, env } = await account(authorAndReviewer("codex", callsRun("codex", tool)));
    await start("codex", ["mcp", "add", "review-report", "--", ...server], repo.dir, env);
    const settings = ['tools.run.approval_mode="approve"', 'env_vars=["OWN_KEY"]'];
    const flags = settings.flatMap((setting) => ["-c", `mcp_servers.review-report.${setting}`]);
    const exec = ["exec", "--sandbox", "workspace-write", "--model", AGENTS.codex.model, "Review."];
    await start("codex", [...exec, ...flags], repo.dir, env);
    expect(textsIn(bodies.at(-1)).join()).toMatch(/still at work.*"verdict":"clean"/s);
    expect(repo.reports()).toHaveLength(1);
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

const told = (body) =>
  textsIn(body.messages)
    .join()
    .match(/(?<=Stop hook feedback:\n.*not finished\..*\n.*\n\n.*\n)(?:Fix|Next)/g);
const claude = (cwd, env, ...tools) =>
  start(
    "claude",
    ["-p", "Work.", "--model", AGENTS.claude.model, "--allowedTools", "Bash", ...tools],
    cwd,
    env,
  );

/** An environment in which the project's own hook finds the command. */
function withCommand(env) {
  const bin = scratch();
  symlinkSync(CLI, join(bin, "review-report"));
  return { ...env, PATH: `${bin}:${process.env.PATH}` };
}

test("Claude Code's Stop hook hands over each next step, and lets an agent go that takes none", async () => {
  const repo = Repo.withChange();
  await repo.spawning.retain(result([finding()]), "--goal", "g");
  await repo.spawning.run("hooks", "install", "--agent", "claude");
  const takesFirstStep = {
    tool: { name: "Bash", input: { command: "echo mended > src/limit.js && git commit -qam Mend" } },
  };
  const { bodies, env } = await account((body) =>
    told(body) && toolCalls(body) === 0 ? takesFirstStep : { text: "Done." },
  );
  await claude(repo.dir, withCommand(env));
  expect(bodies.map((body) => told(body)?.at(-1))).toEqual([undefined, "Fix", "Fix", "Next"]);
});

test("Claude Code's Stop hook lets the agent wait for its background task, and speaks once that has ended", async () => {
  const repo = Repo.withChange();
  await repo.spawning.retain(result([finding()]), "--goal", "g");
  await repo.spawning.run("hooks", "install", "--agent", "claude");
  const marks = new Repo(scratch());
  // The task lasts until another hook has seen the agent stop.
  const seen = {
    hooks: { Stop: [{ hooks: [{ type: "command", command: `touch ${marks.path("stopped")}` }] }] },
  };
  const command = `until [ -e ${marks.path("stopped")} ]; do sleep 0.1; done`;
  const { bodies, env } = await account(
    (body) => (toolCalls(body) ? { text: "Done." } : use("Bash", { command, run_in_background: true })),
    () => ({ claude: seen }),
  );
  await claude(repo.dir, withCommand(env));
  const isWoken = (body) => JSON.stringify(body.messages).includes("<status>completed");
  expect(bodies.map((body) => [isWoken(body), told(body)?.length ?? 0])).toEqual([
    [false, 0],
    [false, 0],
    [true, 0],
    [true, 1],
  ]);
});

describe("the plugin", () => {
  /** The packed tarball where a global install puts it, but with no dependencies: the plugin must need none. */
  function unpacked() {
    // Packing the project itself would rebuild `dist` under the other tests.
    const { scripts: _scripts, ...manifest } = JSON.parse(readFileSync(join(PROJECT, "package.json")));
    const copy = new Repo(scratch()).put({ "package.json": JSON.stringify(manifest) });
    for (const entry of manifest.files.filter((name) => !name.startsWith("!")))
      cpSync(join(PROJECT, entry), copy.path(entry), { recursive: true });
    const tarball = execFileSync("npm", ["pack", "--silent"], { cwd: copy.dir, encoding: "utf8" }).trim();
    const prefix = scratch();
    const folder = join(prefix, "lib/node_modules/review-report");
    mkdirSync(folder, { recursive: true });
    execFileSync("tar", [
      "-xzf",
      copy.path(tarball),
      "-C",
      folder,
      "--strip-components=1",
      "--no-same-owner",
    ]);
    return { prefix, folder };
  }

  /** An account that has installed it by the commands in the docs. */
  async function withPlugin(reply) {
    const [{ prefix, folder }, user] = [unpacked(), await account(reply)];
    const [commands] = /^claude plugin marketplace add .*\n.*$/m.exec(
      readFileSync(join(PROJECT, "docs/agents.md"), "utf8"),
    );
    const said = await start("sh", ["-ec", commands], scratch(), { ...user.env, npm_config_prefix: prefix });
    expect(said).toContain("Successfully installed");
    return { ...user, folder };
  }

  test("is valid, and alone gives the skill, the command, the server's run and the hook", async () => {
    const repo = Repo.withChange();
    const runs = callsRun("claude", { name: "mcp__plugin_review-report_review-report__run" });
    const afterwards = use("Bash", {
      command: "echo more >> src/limit.js && git commit -qam More && review-report status",
    });
    const { bodies, env, folder } = await withPlugin(
      authorAndReviewer("claude", (body) => {
        if (toolCalls(body) === 0) return use("Skill", { skill: "review-report:review-report" });
        const step = runs({ messages: body.messages.slice(3) });
        return step.text && !JSON.stringify(body).includes("qam More") ? afterwards : step;
      }),
    );
    expect(await start("claude", ["plugin", "validate", "--strict", folder], repo.dir, env)).toContain(
      "Validation passed",
    );
    await claude(repo.dir, env, "Skill", "mcp__plugin_review-report_review-report");
    expect(textsIn(bodies[0]).join()).toContain("- review-report:review-report: Have a change reviewed");
    expect(textsIn(bodies.at(-1).messages).join()).toMatch(
      /# Get a change reviewed.*still at work.*"verdict":"clean".*Next: review-report run.*not finished/s,
    );
    expect([repo.reports().length, told(bodies.at(-1))]).toEqual([1, ["Next"]]);
  });

  test("hands a step over once beside the project's hook, and is silent where the tool is not used", async () => {
    const { bodies, env } = await withPlugin(() => ({ text: "Done." }));
    const [untouched, repo] = [Repo.withChange(), Repo.withChange()];
    for (const folder of [scratch(), untouched.dir]) await claude(folder, env);
    expect([bodies.splice(0).map(told), untouched.has(".git/review-report")]).toEqual([[null, null], false]);

    await repo.spawning.retain(result([finding()]), "--goal", "g");
    await repo.spawning.run("hooks", "install", "--agent", "claude");
    // The project's hook does nothing when the command is not on PATH.
    for (const one of [withCommand(env), env]) {
      await claude(repo.dir, one);
      expect(bodies.splice(0).map(told)).toEqual([null, ["Fix"]]);
    }
  });
});
