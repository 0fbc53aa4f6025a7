import { describe, expect, onTestFinished, test, vi } from "vitest";
import { reflogOf } from "../../../src/git/reflog.js";
import { commitsWithin, contains, mergeBase } from "../../../src/git/refs.js";
import { openRepository } from "../../../src/git/repository.js";
import { Repo } from "../../support/repo.js";

async function open(repo) {
  const opened = await openRepository(repo.dir);
  onTestFinished(() => opened.close());
  return opened;
}

test("a reflog is asked for once, and again when it has changed", async () => {
  const repo = Repo.withChange().worktree("-b", "other");
  const opened = await open(repo);
  const starts = vi.spyOn(opened.git, "stream");
  for (const ref of ["HEAD", "refs/heads/other"]) {
    for (const change of [
      ["commit", "--allow-empty", "-m", "More"],
      ["reflog", "delete", `${ref}@{1}`],
    ]) {
      repo.git(...change);
      starts.mockClear();
      await reflogOf(opened, ref);
      const moves = (await reflogOf(opened, ref)).map(({ id, why }) => `${id} ${why}`);
      expect(moves.join("\n")).toBe(repo.git("log", "--walk-reflogs", "--format=%H %gs", ref, "--"));
      expect(starts).toHaveBeenCalledOnce();
    }
  }
});

describe("an answer about commits", () => {
  /** Two branches that have each gone on from `fork`. */
  function forked() {
    const repo = Repo.withChange();
    const [fork, feature] = [repo.head("main"), repo.head()];
    repo.git("switch", "-q", "main");
    return { repo, fork, feature, main: repo.commit({ "other.txt": "1\n" }) };
  }

  test("is asked for once, unless a name stands for a commit", async () => {
    const { repo, fork, feature, main } = forked();
    const opened = await open(repo);
    const starts = vi.spyOn(opened.git, "stream");
    const ask = () => mergeBase(opened, main, feature);
    expect([...(await Promise.all([ask(), ask()])), await ask()]).toEqual([fork, fork, fork]);
    expect(starts).toHaveBeenCalledOnce();
    expect(await mergeBase(opened, "main", feature)).toBe(fork);
    repo.git("merge", "-q", "-m", "Merge", "feature");
    expect(await mergeBase(opened, "main", feature)).toBe(feature);
  });

  test("is asked for again once a missing commit has been fetched", async () => {
    const { repo, fork, feature, main } = forked();
    const clone = repo.clone("--single-branch");
    const opened = await open(clone);
    repo.git("switch", "-q", "feature");
    repo.git("merge", "-q", "-m", "Merge", "main");
    const merge = repo.head();
    expect(await contains(opened, merge, main)).toBe(false);
    await expect(mergeBase(opened, feature, main)).rejects.toMatchObject({ code: "git_failed" });
    clone.git("fetch", "-q", "origin", "feature");
    expect([await contains(opened, merge, main), await mergeBase(opened, feature, main)]).toEqual([
      true,
      fork,
    ]);
  });

  test("is asked for again in a shallow clone, which may have been deepened", async () => {
    const { repo, fork, main } = forked();
    const clone = repo.clone("--depth=1");
    const opened = await open(clone);
    const within = async () => [...(await commitsWithin(opened, main, new Set([fork])))];
    expect(await within()).toEqual([]);
    clone.git("fetch", "-q", "--unshallow");
    expect(await within()).toEqual([fork]);
  });
});
