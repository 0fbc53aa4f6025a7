import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { needs } from "../../support/programs.js";
import { CLI, cli, commandCopy, finding, Repo, result, scratch } from "../../support/repo.js";

async function connect(cwd) {
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [CLI, "mcp"], cwd, env: process.env }),
  );
  onTestFinished(() => client.close());
  const call = async (name, input = {}) => {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input });
    expect([JSON.parse(content[0].text), isError]).toEqual([structuredContent, "error" in structuredContent]);
    return structuredContent;
  };
  return { client, call };
}

test("the SDK's own client takes a delivery from freeze to a passing check", async () => {
  const repo = Repo.withChange();
  const { call } = await connect(repo.dir);
  const first = await call("freeze");
  expect((await call("diff")).patch).toContain("+export const tries = 6;");
  const blocked = result([finding({ id: "six" })], { snapshot_hash: first.snapshot_hash });
  const [written, twin] = await Promise.all([1, 2].map(() => call("write", { result: blocked })));
  expect([written.verdict, twin.reused, (await call("check")).ok]).toEqual(["blocked", true, false]);
  expect((await call("findings", { state: null })).findings).toMatchObject([{ id: "six", state: "open" }]);

  repo.put({ "src/limit.js": "export const tries = 5;\n" });
  const { snapshot_hash } = await call("freeze", { worktree: true });
  expect((await call("diff", { since_review: true })).patch).toContain("-export const tries = 6;");
  const asText = `Done:\n${JSON.stringify(result([], { snapshot_hash }))}`;
  expect(await call("write", { result: asText })).toMatchObject({ verdict: "clean", review_ordinal: 2 });
  repo.commit();
  expect(await call("status")).toEqual(await repo.status());
  expect([(await call("check")).ok, (await repo.run("audit")).code]).toEqual([true, 0]);
});

test("it offers no decision, push or file to write, and a refusal does not end it", async () => {
  const repo = Repo.withChange();
  const { client, call } = await connect(repo.dir);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(["status", "freeze", "diff", "write", "findings", "check"]);
  expect(tools[3].inputSchema).toMatchObject({
    required: ["result"],
    properties: { result: { required: ["lens_outcomes", "findings"] } },
  });
  const before = repo.fingerprint();
  const stray = { handoff: "/tmp/h.md", push: true, cwd: "/", resultFile: "SPEC.md", supersedes: ["x"] };
  const refused = await call("write", { goal: "g", result: result(), ...stray });
  expect(refused.error.problems.map(({ path }) => path)).toEqual(Object.keys(stray));
  for (const given of [{ findings: [] }, 7, null, undefined])
    expect((await call("write", { goal: "g", result: given })).error.code).toBe("invalid_input");
  expect(repo.fingerprint()).toEqual(before);
  expect((await (await connect(scratch())).call("status")).error.code).toBe("not_a_repository");
});

test("a long diff comes in pages that add up to the whole", async () => {
  const repo = Repo.withChange();
  repo.commit({ "a.txt": "a line\n".repeat(9_000), "b.txt": "x".repeat(60_000) });
  const { call } = await connect(repo.dir);
  const pages = [];
  for (let offset = 0; offset !== null; offset = pages.at(-1).next_offset)
    pages.push(await call("diff", { offset }));
  expect(pages.length).toBeGreaterThan(2);
  expect(pages.map(({ patch }) => patch).join("")).toBe((await repo.run("diff")).json.patch);
});

test("no other command loads the SDK, and the server ends with its input", async () => {
  const repo = Repo.withChange();
  expect(await cli(repo.dir, ["mcp"])).toMatchObject({ code: 0, stdout: "" });
  const copy = commandCopy();
  expect(readFileSync(join(copy, "bundle.js"), "utf8")).not.toContain("tools/call");
  rmSync(join(copy, "mcp-sdk.js"));
  for (const args of [["--help"], ["freeze"]])
    expect((await cli(repo.dir, args, { command: join(copy, "main.js") })).code).toBe(0);
});

test("where a sandbox mounts .git read-only, freeze and write say so and point here", ({ skip }) => {
  needs("unshare", "mount");
  skip(spawnSync("unshare", ["--map-root-user", "--mount", "true"]).status !== 0, "needs user namespaces");
  const repo = Repo.withChange().put({ ".git/result.json": JSON.stringify(result()) });
  const sandbox = [
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    'mount --bind -o ro .git .git && exec "$@"',
    "sh",
  ];
  const run = (...args) =>
    spawnSync("unshare", [...sandbox, process.execPath, CLI, ...args, "--goal", "g"], {
      cwd: repo.dir,
      encoding: "utf8",
    });
  for (const { status, stderr } of [run("freeze"), run("write", ".git/result.json")]) {
    expect([status, stderr]).toEqual([
      2,
      expect.stringMatching(/\.git is read-only here.*\n.*review-report mcp/),
    ]);
    expect(stderr).not.toContain("free space");
  }
  expect(run("diff").stdout).toContain("+export const tries = 6;");
});
