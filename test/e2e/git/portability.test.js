import { expect, test } from "vitest";
import { treesOf } from "../../../src/git/compare-files.js";
import { diffTrees, uncommittedFiles } from "../../../src/git/diff.js";
import { filePatches } from "../../../src/git/patch.js";
import { fetchRefs, pushRefs } from "../../../src/git/remote.js";
import { openRepository } from "../../../src/git/repository.js";
import { preload, Repo, result, spawnCli } from "../../support/repo.js";

const WINDOWS_COMMAND_LINE = 32_767;

test("no Git command is longer than Windows allows, however many refs or long paths there are", async () => {
  const folder = Array(4).fill("d".repeat(200)).join("/");
  const paths = Array.from({ length: 50 }, (_none, index) => `${folder}/${index}.txt`);
  const repo = Repo.withChange();
  repo.commit(Object.fromEntries(paths.map((path) => [path, "x\n"])));
  const origin = repo.publish();
  const id = repo.head();
  const names = Array.from(
    { length: 400 },
    (_none, index) => `refs/review-report/${String(index).padStart(20, "0")}/0123456789ab`,
  );

  const opened = await openRepository(repo.dir);
  opened.git.env.GIT_TRACE = repo.path(".git/trace");
  await pushRefs(
    opened,
    "origin",
    names.map((name) => ({ name, id, createOnly: true })),
  );
  await fetchRefs(
    opened,
    "origin",
    names.map((name) => `${name}:${name}`),
  );
  const patches = await filePatches(await treesOf(opened, await diffTrees(opened, `${id}~`, id)), 1 << 20);
  repo.put({ [paths[0]]: "edited\n" });
  expect(await uncommittedFiles(opened, paths)).toEqual([paths[0]]);
  opened.close();

  expect([origin.anchors(), repo.anchors(), patches.length]).toEqual([names, names, 50]);
  const lengths = repo
    .read(".git/trace")
    .split("\n")
    .map((line) => line.length);
  expect(Math.max(...lengths)).toBeLessThan(WINDOWS_COMMAND_LINE);
});

test("a rename over a file that is open elsewhere is tried again", async () => {
  const repo = Repo.withChange({ files: { "wiki-log.md": "# Log\n" } });
  const options = { input: JSON.stringify(result()), env: preload("refuse-renames.cjs") };
  const { code } = await spawnCli(repo.dir, ["write", "-", "--goal", "g"], options);
  expect([code, repo.reports().length, repo.git("status", "--porcelain")]).toEqual([0, 1, ""]);
});
