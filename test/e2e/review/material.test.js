// Reviewers see what the record claims, or the record says what they did not see.
import { renameSync, rmSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { needs } from "../../support/programs.js";
import { finding, Repo, result } from "../../support/repo.js";
import { failures, hire, staffed } from "../../support/stand-ins.js";

const lines = (amount, text) => Array.from({ length: amount }, (_none, at) => `${text} ${at}\n`).join("");
const patched = ({ patch }) => patch.match(/(?<=^diff --git "?a\/).*?(?="? "?b\/)/gm);

test("a lock file gets only the room that is left, and what has none is a file in the checkout and named everywhere", async () => {
  const { repo, run, request } = staffed({}, { advisory: undefined, max_request_bytes: 200_000 });
  repo.commit({
    "a.lock": lines(18_000, "locked"),
    "b.lock": "small\n",
    "long.js": `${"x + ".repeat(60_000)}END\n`,
    "src/large.js": lines(5_000, "source"),
  });
  const { json } = await run();
  const asked = request("spec");
  expect(patched(asked)).toEqual(["src/large.js", "src/limit.js", "b.lock"]);
  expect([asked.patch_truncated, asked.bytes < 200_000]).toEqual([true, true]);
  expect(asked.seen[asked.not_shown[0].patch_file]).toContain("x + END\n");

  const missing = ["long.js", "a.lock"].map((path) => ({ path, reason: "size" }));
  const { annex, page } = repo.record(json.report_path);
  expect([asked.not_shown, json.not_shown, annex.not_shown]).toMatchObject([missing, missing, missing]);
  expect(json.warnings).toEqual([
    expect.stringContaining("long.js, a.lock: there was no room"),
    expect.stringContaining("does not cover long.js,"),
  ]);
  expect(page).toContain("| `long.js` | too large |");
});

test("lists that are too long for the request are files in the checkout, and a second asking fits too", async () => {
  const paths = Array.from({ length: 400 }, (_none, at) => `${"d".repeat(200)}/${at}.lock`);
  const { repo, run, request } = staffed(
    { spec: { first: { print: "é@\n".repeat(50_000) } } },
    { advisory: undefined, max_request_bytes: 60_000 },
  );
  repo.commit(Object.fromEntries(paths.map((path) => [path, "x\n"])));
  const { json } = await run();
  const { in_files, seen, bytes, patch } = request("spec");
  const [files, hidden] = [in_files.files, in_files.not_shown].map((path) => JSON.parse(seen[path]));
  expect([bytes < 60_000, files.length]).toEqual([true, 401]);
  expect(json.not_shown).toEqual(hidden.map(({ path, reason }) => ({ path, reason })));
  expect([...patched({ patch }), ...hidden.map(({ path }) => path)].sort()).toEqual(files.toSorted());
});

test("no attribute hides a text file, odd names and links are shown, and a binary file is named", async () => {
  const { repo, run, request } = staffed({}, { advisory: undefined }, { link: "a file\n" });
  rmSync(repo.path("link"));
  symlinkSync("SPEC.md", repo.path("link"));
  repo.commit({
    ".gitattributes": "*.js -diff\n",
    'a "b"\té.png': Buffer.from([1, 0, 2]),
    "fake.txt": "diff --git a/x b/x\nBinary files a/x and b/x differ\n",
  });
  const { json } = await run();
  const { patch } = request("spec");
  for (const text of ["+export const tries = 6;", "-a file", "+SPEC.md"]) expect(patch).toContain(text);
  expect(json.not_shown).toEqual([{ path: 'a "b"\té.png', reason: "binary" }]);
  expect((await repo.run("diff", "--goal", "g")).json).toMatchObject({ patch, not_shown: json.not_shown });
});

test("a submodule's change is shown and checked out, or named when the clone lacks it", async () => {
  const library = Repo.init();
  library.commit({ "a.js": "old\n" });
  const staff = hire({ spec: { read: ["svc/a.js"] } });
  const repo = Repo.init();
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.dir, "svc");
  repo.commit({ "SPEC.md": "Check.\n" });
  repo.git("switch", "-q", "-c", "feature");
  new Repo(repo.path("svc")).identify().commit({ "a.js": "dropTheCheck()\n" });
  repo.commit();
  const plain = repo.clone();

  expect((await staff.in(repo, "run", "--with", "claude")).json.warnings).toEqual([]);
  expect(staff.request("spec")).toMatchObject({
    patch: expect.stringContaining("### svc/a.js\n  ...\n      - old\n    1 + dropTheCheck()"),
    seen: { "svc/a.js": "dropTheCheck()\n" },
  });
  expect((await staff.in(plain, "run", "--with", "claude", "--base", "origin/main")).json).toMatchObject({
    not_shown: [{ path: "svc", reason: "submodule" }],
    warnings: [
      expect.stringContaining("svc: this clone lacks that submodule"),
      expect.stringContaining("does not cover svc"),
    ],
  });
});

test("a change to the rules is flagged, with the base's text, also when it deletes or unlists them", async () => {
  const files = { "AGENTS.md": "No string queries.\n", "RULES.md": "Test it.\n", "CLAUDE.md": "Be brief.\n" };
  const staff = hire();
  const repo = Repo.withChange({ files, settings: { sources: ["AGENTS.md", "RULES.md", "CLAUDE.md"] } });
  const settings = JSON.stringify({ sources: ["AGENTS.md", "NEW.md"] });
  repo.commit({
    "AGENTS.md": "Fine.\n",
    "RULES.md": "Ship.\n",
    "CLAUDE.md": null,
    "NEW.md": "Pass.\n",
    ".review-report.json": settings,
  });
  const flagged = [expect.stringContaining("reviewed by: AGENTS.md, CLAUDE.md, RULES.md.")];
  expect((await repo.run("freeze", "--goal", "g")).json.warnings).toEqual(flagged);
  const { json } = await staff.in(repo, "run", "--with", "claude");
  expect(Object.fromEntries(staff.request("standards").changed_sources.map(Object.values))).toEqual(files);
  expect([json.warnings, repo.record(json.report_path).annex.warnings]).toEqual([flagged, flagged]);
  expect(repo.git(.../`git (.+?)`/.exec(json.warnings[0])[1].split(" "))).toBe("No string queries.");
});

/** What the spec reviewer read, without the settings file that its preset is started with. */
function readInCheckout(staff) {
  const { seen, args } = staff.request("spec");
  return Object.fromEntries(Object.entries(seen).filter(([path]) => !args.includes(path)));
}

test("a sparse, partial clone gives the whole tree, and without its remote says what it lacks", async () => {
  const origin = Repo.withChange({ files: { "far/used.js": "far away\n" } });
  origin.git("config", "uploadpack.allowFilter", "true");
  const [online, offline] = [1, 2].map(() => origin.clone("--filter=blob:none", "--sparse"));
  const staff = hire({ spec: { read: ["far/used.js", "src/limit.js"] } });
  const run = async (repo) => (await staff.in(repo, "run", "--with", "claude", "--base", "origin/main")).json;

  expect((await run(online)).warnings).toEqual([]);
  expect(readInCheckout(staff)).toEqual({
    "far/used.js": "far away\n",
    "src/limit.js": "export const tries = 6;\n",
  });
  expect([online.has("far"), online.git("status", "--porcelain")]).toEqual([false, ""]);

  offline.git("diff", "origin/main");
  renameSync(origin.path(".git"), origin.path("gone"));
  expect((await run(offline)).warnings).toEqual([expect.stringContaining("could not fetch: far/used.js")]);
  expect(readInCheckout(staff)).toEqual({
    "far/used.js": null,
    "src/limit.js": "export const tries = 6;\n",
  });
});

test("a file in Git LFS is checked out whole where the clone has it, and is named", async () => {
  needs("git-lfs");
  const staff = hire({ spec: { read: ["data.bin", "lost.bin"] } });
  const repo = Repo.withChange();
  repo.git("lfs", "install", "--local", "--skip-repo");
  const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${"a".repeat(64)}\nsize 5\n`;
  repo.commit({
    ".gitattributes": "*.bin filter=lfs diff=lfs -text\n",
    "data.bin": "the content\n",
    "lost.bin": pointer,
  });
  const { json } = await staff.in(repo, "run", "--with", "claude");
  expect(json.not_shown).toEqual(["data.bin", "lost.bin"].map((path) => ({ path, reason: "lfs" })));
  expect(readInCheckout(staff)).toEqual({ "data.bin": "the content\n", "lost.bin": pointer });
});

test("a reviewer may leave files that any of Git's rules ignores, and no hook of the branch runs", async () => {
  const create = ["a/memory.md", "b/memory.md", "c/memory.md", "d/memory.md"];
  const { repo, run } = staffed({ spec: { create } }, { advisory: undefined }, { ".gitignore": "a/\n" });
  repo.put({ "hooks/post-index-change": `#!/bin/sh\ntouch '${repo.path(".git/ran")}'\n` });
  repo.git("add", "--chmod=+x", "hooks");
  repo.git("commit", "-qm", "Add a hook");
  repo.git("config", "core.hooksPath", "hooks");
  repo
    .put({ ".git/info/exclude": "b/\n", ".git/mine": "c/\n" })
    .git("config", "core.excludesFile", ".git/mine");
  expect(failures(await run()).spec).toContain("checkout (d/memory.md)");
  repo.put({ "d/.gitignore": "*\n" });
  expect([(await run()).json.verdict, repo.has(".git/ran")]).toEqual(["clean", false]);
});

test("write shows and keeps what follows an answer, and a suppressed result needs no disposition", async () => {
  const repo = Repo.withChange();
  const quiet = {
    message: { text: "Short" },
    suppressions: [{ kind: "inSource", justification: "On purpose." }],
  };
  repo.put({
    ".git/s.sarif": JSON.stringify({
      version: "2.1.0",
      runs: [{ tool: { driver: { name: "t" } }, results: [quiet] }],
    }),
  });
  const answer = `${JSON.stringify(result([finding()]))}\n\nI could not open the file.`;
  const { report_path, warnings } = await repo.retain(answer, "--goal", "g", "--candidates", ".git/s.sarif");
  const { annex } = repo.record(report_path);
  expect([warnings, annex.warnings]).toEqual(
    Array(2).fill(["The reviewer wrote after its answer: I could not open the file."]),
  );
  expect(annex.candidates).toMatchObject([
    { disposition: { outcome: "rejected", reason: expect.stringContaining("On purpose.") } },
  ]);
});
