// No write changes what Git would track, or the meaning of a file that is not the tool's own.
import { execSync } from "node:child_process";
import { chmodSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { result, setHook, withLists } from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const LOG = "wiki-log.md";
const TRACKED = { [LOG]: "# Log\n" };

function useBase64Filter(repo) {
  for (const [key, value] of Object.entries({ clean: "base64", smudge: "base64 -d", required: "true" }))
    repo.git("config", `filter.coded.${key}`, value);
}

/** All that Git and the disk know of the log. */
function logState(repo) {
  return {
    committed: repo.git("ls-tree", "HEAD", LOG),
    staged: repo.git("ls-files", "--stage", "-v", LOG),
    status: repo.git("status", "--porcelain", "--ignored"),
    onDisk: repo.has(LOG) && repo.read(LOG),
  };
}

describe("the log is left as it is, with a warning, when it", () => {
  const hidden = (flag) => (repo) => repo.put({ [LOG]: "Private.\n" }).git("update-index", flag, LOG);
  test.each([
    ["is ignored by Git", { ".gitignore": LOG }, (repo) => repo.put({ [LOG]: "Private.\n" })],
    ["is ignored by Git", { ".gitignore": LOG }, () => {}],
    ["is a file of yours that Git does not track", {}, (repo) => repo.put({ [LOG]: "Private.\n" })],
    ["is marked skip-worktree", TRACKED, hidden("--skip-worktree")],
    ["is marked assume-unchanged", TRACKED, hidden("--assume-unchanged")],
    ["is staged for deletion", TRACKED, (repo) => repo.git("rm", "-q", LOG)],
    ["is staged for deletion", TRACKED, (repo) => repo.git("rm", "-q", "--cached", LOG)],
    ["is deleted in the work tree", TRACKED, (repo) => repo.put({ [LOG]: null })],
    ["is binary or UTF-16", { [LOG]: Buffer.from("\ufeff# Log\n", "utf16le") }, (repo) => repo.put(TRACKED)],
    ["is binary or UTF-16", TRACKED, (repo) => repo.put({ [LOG]: Buffer.from("\ufeff# Log\n", "utf16le") })],
    ["would clash with Wiki-Log.md", { "Wiki-Log.md": "Mine.\n" }, () => {}],
    [
      "has the Git attribute filter=coded",
      {},
      (repo) => {
        useBase64Filter(repo);
        repo.commit({ ".gitattributes": `${LOG} filter=coded\n`, ...TRACKED });
      },
    ],
    [
      "has the Git attribute working-tree-encoding=UTF-16LE",
      { ".gitattributes": `${LOG} working-tree-encoding=UTF-16LE\n` },
      () => {},
    ],
    [
      "has an unresolved conflict",
      TRACKED,
      (repo) => {
        repo.put({ [LOG]: "Stashed.\n" }).git("stash", "-q");
        repo.commit({ [LOG]: "Committed.\n" });
        expect(() => repo.git("stash", "pop")).toThrow();
      },
    ],
  ])("%s (%#)", async (reason, files, arrange) => {
    const repo = withLists({ files });
    arrange(repo);
    const before = logState(repo);
    const envelope = await repo.retain(result(), ...GOAL);
    expect(envelope.warnings).toEqual([
      expect.stringContaining(`${LOG} was left as it is, because it ${reason}`),
    ]);
    expect([logState(repo), envelope.changed_paths.length]).toEqual([before, 3]);
    expect((await repo.run("reindex")).json).toMatchObject({ commit: null, warnings: envelope.warnings });
    expect([logState(repo), (await repo.run("audit")).code]).toEqual([before, 0]);
  });
});

test("reindex catches the log up once the cause is gone, and resume gives the warning too", async () => {
  const repo = withLists({ files: TRACKED }).put({ [LOG]: null });
  await repo.write(result(), ...GOAL, "--no-retain");
  const { warnings, report_path } = (await repo.run("resume", ...GOAL)).json;
  expect(warnings).toEqual([expect.stringContaining("review-report reindex")]);
  repo.git("restore", LOG);
  expect((await repo.run("reindex")).json.changed_paths).toEqual([LOG]);
  expect(repo.read(LOG)).toContain(report_path);
});

test("an approval and a closeout give the warning too", async () => {
  const repo = withLists({ files: { ".gitignore": LOG } });
  const warning = expect.arrayContaining([expect.stringContaining(`${LOG} was left as it is`)]);
  await repo.exhaust();
  repo.commit({ "src/limit.js": "mended\n" });
  expect((await repo.run("validate", ...GOAL, "--", process.execPath, "-e", "0")).json).toMatchObject({
    state: "clean_handoff",
    warnings: warning,
  });
  expect(
    (await repo.run("approve", ...GOAL, "--owner", "Tech lead", "--rationale", "Seen.")).json.warnings,
  ).toEqual(warning);
});

test("lists that a reset has left untracked, with only our lines in them, are put back", async () => {
  const repo = withLists();
  await repo.retain(result(), ...GOAL);
  repo.git("reset", "-q", "HEAD^");
  expect([(await repo.run("resume", ...GOAL)).json.warnings, repo.git("status", "--porcelain")]).toEqual([
    [],
    "",
  ]);
});

test("a deletion that is staged while the push runs is kept", async () => {
  const repo = withLists({ files: TRACKED });
  repo.publish();
  setHook(repo, "pre-push", `git rm -q --ignore-unmatch ${LOG}`);
  await repo.write(result(), ...GOAL, "--push");
  expect([repo.git("status", "--porcelain"), repo.has(LOG)]).toEqual([`D  ${LOG}`, false]);
});

test("a record that a filter would convert is refused, and the hint's command lifts that", async () => {
  const repo = withLists();
  useBase64Filter(repo);
  repo.put({ ".gitattributes": "*.md filter=coded" }).git("add", "--renormalize", ".");
  repo.commit();
  const before = repo.fingerprint();
  const { code, json } = await repo.write(result(), ...GOAL);
  expect([code, json.error.problems[0].message, repo.fingerprint()]).toEqual([
    2,
    expect.stringContaining("filter=coded"),
    before,
  ]);

  expect((await repo.run("freeze", ...GOAL)).json.warnings).toContainEqual(
    expect.stringContaining(json.error.hint),
  );
  execSync(/`(.*)`/.exec(json.error.hint)[1], { cwd: repo.path("src") });
  expect((await repo.write(result(), ...GOAL)).code, "the exemption is not committed yet").toBe(2);
  repo.commit();
  expect((await repo.run("freeze", ...GOAL)).json.warnings).toEqual([
    expect.stringContaining("alters the rules"),
  ]);
  const { report_path, changed_paths } = await repo.retain(result(), ...GOAL);
  expect([changed_paths, repo.git("status", "--porcelain")]).toEqual([[report_path], ""]);
  expect(repo.worktree("--detach").read(report_path)).toBe(repo.record(report_path).text);
});

test("a branch that is not checked out goes by its own attributes", async () => {
  const repo = withLists({ settings: { ref: "kept" } });
  repo.git("switch", "-q", "-c", "kept", "main");
  repo.commit({ ".gitattributes": `${LOG} filter=coded\n` });
  repo.git("switch", "-q", "feature");
  repo.put({ ".gitattributes": "*.md filter=coded\n" });
  const { changed_paths } = await repo.retain(result(), ...GOAL);
  expect([changed_paths.length, changed_paths.includes(LOG)]).toEqual([3, false]);
});

test("a sparse checkout stays sparse, and its index still lists the record", async () => {
  const repo = withLists();
  await repo.retain(result(), ...GOAL);
  repo.git("sparse-checkout", "set", "src");
  repo.commit({ "src/limit.js": "again\n" });
  await repo.run("freeze", ...GOAL);
  const { warnings, report_path } = await repo.retain(result(), ...GOAL);
  const index = report_path.replace(/[^/]+$/, "index.md");
  expect([warnings, repo.has(index), repo.git("status", "--porcelain")]).toEqual([[], false, ""]);
  expect(repo.git("show", `HEAD:${index}`)).toContain("review 2");
});

test("where the disk ignores case, a record does not go beside a folder of the same name", async () => {
  const repo = withLists({ files: { "Reports/sales.md": "Mine.\n" } });
  repo.git("config", "core.ignorecase", "true");
  const { code, json } = await repo.write(result(), ...GOAL);
  expect([code, json.error.problems[0].message]).toEqual([2, expect.stringContaining("clash with Reports")]);
  repo.put({ ".review-report.json": '{"dir":"Reports"}' });
  expect((await repo.retain(result(), ...GOAL)).report_path).toMatch(/^Reports\//);
});

test("an edited file keeps its permissions, and init keeps bytes that are not UTF-8", async () => {
  const repo = withLists({
    files: { ...TRACKED, ".gitattributes": Buffer.from("caf\xe9 -diff\n", "latin1") },
  });
  chmodSync(repo.path(LOG), 0o666);
  await repo.retain(result(), ...GOAL);
  await repo.run("init", "--no-ledger-branch");
  expect([statSync(repo.path(LOG)).mode & 0o777, repo.git("diff", "--numstat", ".gitattributes")]).toEqual([
    0o666,
    "3\t0\t.gitattributes",
  ]);
});
