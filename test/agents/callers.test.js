import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CLI, finding, Repo, result, scratch } from "../support/repo.js";
import { AGENTS, account, start, toolCalls } from "./accounts.js";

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
