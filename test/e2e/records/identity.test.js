import { expect, test } from "vitest";
import { cli, Repo, scratch } from "../../support/repo.js";
import { BUNDLE, BUNDLE_SNAPSHOT, FOLDER, GOAL, secondReview } from "../../support/vectors.js";

test("the command freezes that bundle to the same identities", async () => {
  const repo = Repo.init().put({ ...BUNDLE, "AGENTS.md": "Keep modules small.\n" });
  expect((await repo.run("freeze", "--file", "docs/")).json).toMatchObject({
    snapshot_hash: BUNDLE_SNAPSHOT,
    review_lineage_id: "39ca1ee0eef29bc9c2ea7f0cd4f4fcc8f36e9ba9daae4a4b0a9a5aab69260894",
    review_run_id: "4d102a5bb5e8f619d5d750ffe0f403d42d0c98fe5a1b3da24be766947abf1aee",
  });
});

test("a report with no annex is read, verified and counted", async () => {
  const { name, bytes } = secondReview();
  const loose = new Repo(scratch()).put({ [name]: bytes });
  expect((await cli(loose.dir, ["verify", name, "--json"])).json).toMatchObject({ ok: true, records: 1 });

  const repo = Repo.withChange({ files: { [`${FOLDER}/${name}`]: bytes } });
  expect((await repo.run("list")).json.records).toMatchObject([
    { goal: GOAL, review_ordinal: 2, verdict: "clean" },
  ]);
  expect((await repo.run("verify", `${FOLDER}/${name}`)).json.warnings.join()).toContain(
    "no list of reviewed files",
  );
  expect((await repo.run("freeze", "--goal", GOAL)).json.review_ordinal).toBe(3);
});
