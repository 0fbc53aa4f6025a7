import { expect, test } from "vitest";
import { cli, Repo, result } from "../../support/repo.js";

test("diff --only shows a part of the change, and leaves the open run as it is", async () => {
  const repo = Repo.withChange();
  repo.commit({ "app/[id].js": "one\n", "app/d.js": "two\n", "apple.js": "three\n", "SPEC.md": null });
  const { snapshot_hash, files } = (await repo.run("freeze", "--goal", "g")).json;
  const only = async (...names) =>
    (await repo.run("diff", ...names.flatMap((name) => ["--only", name]))).json;
  const parts = await Promise.all(files.map((file) => only(file)));
  expect(parts).toMatchObject(files.map((file) => ({ snapshot_hash, files: [file] })));
  expect(parts.map(({ patch }) => patch).join("")).toBe((await only()).patch);
  expect((await only("app/", "app/d.js")).files).toEqual(["app/[id].js", "app/d.js"]);
  expect((await cli(repo.path("app"), ["diff", "--only", "d.js"])).stdout).toContain("+two");
  expect((await only("nowhere.js", "../out")).error.problems).toHaveLength(2);
  expect((await repo.write(result([], { snapshot_hash }))).json.verdict).toBe("clean");
});
