import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../../support/mcp.js";
import { needs } from "../../support/programs.js";
import { CLI, commandCopy, finding, Repo, result, scratch, setHook, spawnCli } from "../../support/repo.js";

/** Adds a page's share of a value to the earlier ones. `path` is where in the whole it starts. */
function extended(earlier, share, path = []) {
  if (earlier === undefined) return share;
  if (typeof share === "string") return earlier + share;
  const [step = earlier.length, ...rest] = path;
  if (Array.isArray(share))
    return [...earlier.slice(0, step), extended(earlier[step], share[0], rest), ...share.slice(1)];
  const fields = Object.entries(share).map(([key, part]) => [
    key,
    extended(earlier[key], part, key === step ? rest : []),
  ]);
  return { ...earlier, ...Object.fromEntries(fields) };
}

/** The answer that these pages add up to. There must be several. */
function whole(pages) {
  expect(pages.map(({ more }) => more !== undefined)).toEqual([
    true,
    ...pages.slice(2).map(() => true),
    false,
  ]);
  const sum = {};
  for (const { more: _more, next_offset: _next, starts_in: [first, ...path] = [], ...page } of pages)
    for (const [key, share] of Object.entries(page))
      sum[key] = key === first ? extended(sum[key], share, path) : sum[key] || share;
  return sum;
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
  const asText = JSON.stringify(result([], { snapshot_hash }));
  expect(await call("write", { result: asText })).toMatchObject({ verdict: "clean", review_ordinal: 2 });
  repo.commit();
  expect(await call("status")).toEqual(await repo.status());
  expect([(await call("check")).ok, (await repo.run("audit")).code]).toEqual([true, 0]);
});

test("it offers no decision, push or file to write, and a refusal does not end it", async () => {
  const repo = Repo.withChange();
  const { client, call } = await connect(repo.dir);
  const { tools } = await client.listTools();
  const hints = ({ annotations }) => Object.keys(annotations).filter((hint) => annotations[hint]);
  const reads = ["readOnlyHint", "idempotentHint"];
  expect(Object.fromEntries(tools.map((tool) => [tool.name, hints(tool)]))).toEqual({
    run: ["openWorldHint"],
    status: reads,
    freeze: ["idempotentHint"],
    diff: reads,
    write: ["idempotentHint", "openWorldHint"],
    findings: reads,
    check: reads,
  });
  expect(tools[4].inputSchema).toMatchObject({
    required: ["result"],
    properties: { result: { required: ["lens_outcomes", "findings"] } },
  });
  const before = repo.fingerprint();
  const stray = { handoff: "/tmp/h.md", push: true, cwd: "/", resultFile: "SPEC.md", supersedes: ["x"] };
  const refused = await call("write", { goal: "g", result: result(), ...stray });
  expect(refused.error.problems.map(({ path }) => path)).toEqual(Object.keys(stray));
  const forRun = {
    trust_branch: true,
    yes: true,
    fix: true,
    push: true,
    sign: "k",
    about_file: "f",
    files: [],
  };
  expect((await call("run", forRun)).error.problems.map(({ path }) => path)).toEqual(Object.keys(forRun));
  for (const given of [{ findings: [] }, 7, null, undefined])
    expect((await call("write", { goal: "g", result: given })).error.code).toBe("invalid_input");
  expect(repo.fingerprint()).toEqual(before);
  expect((await (await connect(scratch())).call("status")).error.code).toBe("not_a_repository");
});

test("the tools that say so change nothing, or nothing more when they are repeated", async () => {
  const repo = Repo.withChange();
  await repo.retain(result(), "--goal", "g");
  repo.commit({ "more.js": "1\n" });
  repo.put({ "new.js": "2\n" });
  const { call } = await connect(repo.dir);
  const before = repo.fingerprint();
  for (const name of ["status", "diff"]) await call(name, { worktree: true });
  for (const name of ["findings", "check"]) await call(name);
  expect(repo.fingerprint()).toEqual(before);
  const first = await call("freeze", { goal: "g", follow_up: true });
  expect(first.supersedes).toEqual(["g"]);
  expect((await call("freeze", { goal: "g", follow_up: true })).goal).toBe(first.goal);
  expect((await call("freeze", { follow_up: true })).goal).toBe(first.goal);
});

test("a long diff comes in pages that add up to the whole, whatever its characters", async () => {
  const repo = Repo.withChange();
  repo.commit({ "a.txt": "a line\n".repeat(9_000), "b.txt": '😀"\\\u0001語'.repeat(9_000) });
  const { call, pages } = await connect(repo.dir);
  const all = await pages("diff");
  expect(whole(all)).toEqual((await repo.run("diff")).json);
  expect(all.filter(({ patch }) => !patch.isWellFormed())).toEqual([]);
  expect(await (await connect(repo.dir)).call("diff", { offset: all[1].next_offset })).toEqual(all[2]);
  expect((await call("diff", { offset: 10_000_000 })).error.problems).toMatchObject([{ path: "offset" }]);
});

test("with 1,500 files and 2,000 findings, every tool pages, and says the verdict and the next step first", async () => {
  const repo = Repo.withChange();
  const many = (length, make) => Array.from({ length }, (_, index) => make(index));
  repo.commit(
    Object.fromEntries(many(1_500, (index) => [`src/模块/module_number_${index}.js`, `${index}\n`])),
  );
  const { call, pages } = await connect(repo.dir);
  const frozen = await pages("freeze", { goal: "g" });
  expect([frozen[0].next, whole(frozen).files.length]).toEqual([expect.stringContaining("write"), 1_501]);
  expect(whole(await pages("diff"))).toEqual((await repo.run("diff")).json);

  const wrong = await pages("write", { result: result(many(2_000, () => finding({ severity: "dire" }))) });
  expect([wrong[0].error.hint, whole(wrong).error.problems.length]).toEqual([expect.any(String), 2_000]);

  const findings = many(2_000, (index) =>
    finding({ id: `finding-number-${index}`, impact: `Fault ${index}.` }),
  );
  findings[7].evidence = '語"'.repeat(30_000);
  const input = { result: result(findings) };
  expect((await call("write", { ...input, offset: 1 })).error.problems).toMatchObject([{ path: "offset" }]);
  expect(repo.reports()).toEqual([]);
  const written = await pages("write", input);
  expect(written[0]).toMatchObject({
    verdict: "blocked",
    fix_first: true,
    next: expect.stringContaining("freeze"),
  });
  // A second write would say that it had reused the first.
  expect(whole(written)).toMatchObject({ reused: false, finding_ids: { length: 2_000 } });

  for (const name of ["status", "findings", "check"]) {
    const [all, { json }] = [await pages(name), await repo.run(name)];
    expect(whole(all)).toEqual(json);
    for (const key of ["verdict", "ok", "next"]) expect(all[0][key]).toEqual(json[key]);
  }
});

test("a call past the input limit gets an error, and the next call an answer", async () => {
  const { call } = await connect(Repo.withChange().dir);
  const summary = '"id":9}]\\'.repeat(1_200_000);
  await expect(call("write", { result: { id: 7, summary } })).rejects.toThrow(
    /larger than 10 MiB.*call again/,
  );
  expect((await call("check")).ok).toBe(false);
});

test("no other command loads the SDK, and the server ends with its input", async () => {
  const repo = Repo.withChange();
  expect(await spawnCli(repo.dir, ["mcp"])).toMatchObject({ code: 0, stdout: "" });
  const copy = commandCopy();
  expect(readFileSync(join(copy, "bundle.js"), "utf8")).not.toContain("tools/call");
  rmSync(join(copy, "mcp-sdk.js"));
  for (const args of [["--help"], ["freeze"]])
    expect((await spawnCli(repo.dir, args, { command: join(copy, "main.js") })).code).toBe(0);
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

test("write runs no hook, which the agent could have written", async () => {
  const repo = Repo.withChange({ settings: { remote: "origin" } });
  const origin = repo.publish();
  setHook(repo, "pre-push", "touch hooked");
  const { call } = await connect(repo.dir);
  await call("write", { goal: "g", result: result() });
  expect([origin.reports("feature").length, repo.has("hooked")]).toEqual([1, false]);
});
