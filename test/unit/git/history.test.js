import { execFileSync } from "node:child_process";
import { expect, test, vi } from "vitest";
import { walkHistory, walkWholeHistory } from "../../../src/git/history.js";
import { streamRaw } from "../../../src/git/raw-stream.js";
import { openRepository } from "../../../src/git/repository.js";
import { Repo } from "../../support/repo.js";

async function visited(walk) {
  const commits = [];
  await walk((commit) => commits.push(commit));
  return commits;
}

async function bothWalks(repo, tips, commitsPerProcess) {
  const opened = await openRepository(repo.dir);
  return {
    single: await visited((visit) => walkHistory(opened, tips, visit)),
    shared: await visited((visit) => walkWholeHistory(opened, tips, visit, commitsPerProcess)),
  };
}

test.each([1, 2, 100])("a walk of %i commits a process sees what one process sees", async (size) => {
  const repo = Repo.withChange();
  repo.commit();
  repo.git("switch", "-q", "main");
  repo.commit({ "odd\nname": "1\n", "SPEC.md": null });
  repo.git("merge", "-q", "--no-ff", "-m", "Merge", "feature");
  repo.git("switch", "-q", "--orphan", "apart");
  repo.commit({ "other.txt": "2\n" });

  const { single, shared } = await bothWalks(repo, ["main", "apart"], size);
  expect(new Set(single.map(({ id }) => id)).size).toBe(6);
  expect(shared).toEqual(single);
});

test("a process that runs far ahead of its turn loses nothing", async () => {
  const repo = Repo.withChange();
  const blob = repo.git("rev-parse", "HEAD:SPEC.md");
  const files = 6_000;
  const entries = Array.from({ length: files }, (_, n) => `100644 blob ${blob}\t${"x".repeat(4_000)}${n}\n`);
  const tree = execFileSync("git", ["mktree"], { cwd: repo.dir, input: entries.join(""), encoding: "utf8" });
  const added = repo.git("commit-tree", "-m", "Add", tree.trim());
  const removed = repo.git("commit-tree", "-m", "Remove", "-p", added, "HEAD^{tree}");

  const { single, shared } = await bothWalks(repo, [removed], 1);
  expect(shared.map(({ changes }) => changes.length)).toEqual([files + 2, files]);
  expect(shared).toEqual(single);
});

test("a failure in any share fails the walk", async () => {
  const repo = Repo.withChange();
  repo.commit({ "third.txt": "3\n" });
  const tree = repo.git("rev-parse", "main^{tree}");
  repo.put({ [`.git/objects/${tree.slice(0, 2)}/${tree.slice(2)}`]: null });

  const opened = await openRepository(repo.dir);
  await expect(walkWholeHistory(opened, ["feature"], () => {}, 1)).rejects.toThrow(tree);
});

test("a process whose turn fails is ended at once", async () => {
  const repo = Repo.withChange();
  const opened = await openRepository(repo.dir);
  const endless = ["-c", "alias.endless=!echo $PPID > pid.new; mv pid.new pid; exec cat", "endless"];
  const started = vi.waitFor(() => Number(repo.read("pid")), 60_000);
  const failing = started.then(() => Promise.reject(new Error("An earlier share failed.")));
  const noInputYet = new Promise(() => {});
  await expect(streamRaw(opened, endless, noInputYet, () => {}, failing)).rejects.toThrow("earlier share");
  const pid = await started;
  await vi.waitFor(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"), 10_000);
});
