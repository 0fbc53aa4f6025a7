// What users stored with a release opens, whole, in every later one.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import * as library from "../../../dist/library/index.js";
import { PROJECT, Repo, scratch } from "../../support/repo.js";

test("a ledger of format 1, with a record of every kind, opens whole", async () => {
  const repo = Repo.init();
  execFileSync("git", ["fast-import", "--quiet"], {
    cwd: repo.dir,
    input: readFileSync(join(PROJECT, "test/fixtures/format-1.fast-import")),
  });
  repo.git("switch", "-q", "-f", "feature");
  const cwd = repo.dir;

  const { records } = await library.listRecords({ cwd });
  expect(
    records.map(({ kind, verdict, sha256 }) => `${kind} ${verdict} ${sha256.slice(0, 12)}`).sort(),
  ).toEqual([
    "approval approved 36d4f3fd7fd7",
    "closeout validated 4841a7343db3",
    "closeout validated f092286e8c34",
    "contract-report verified 0094b869a2b2",
    "deal-report CONDITIONAL aea4ab402438",
    "override accept 060a7a2e6a9a",
    "product-report continue 2f06b1aff9cb",
    "review-cycle rejected 9cd6f0cdc9e8",
    "review-report blocked 0cfe23befe14",
    "review-report blocked 1e239f4b18db",
    "review-report blocked 91e839796a25",
    "review-report blocked a5de8924a10e",
  ]);
  expect(repo.anchors()).toHaveLength(records.length);
  for (const reader of ["git", "isomorphic"]) {
    expect(await library.auditLedger({ cwd, reader })).toEqual({
      ok: true,
      records: records.length,
      problems: [],
      warnings: [],
    });
  }
  expect(await library.resumeReview({ cwd, handoff: "HANDOFF.md" })).toMatchObject({
    state: "clean_handoff",
    review_count: 3,
    repair_count: 3,
    warnings: [],
  });
  expect(
    (await library.checkChange({ cwd })).files.filter(({ status }) => status !== "ignored"),
  ).toMatchObject([{ path: "src/limit.js", status: "approved" }]);
  expect((await repo.run("contract", "promote", "SC-005")).json.error.message).toBe(
    "The verify of SC-005 is out of date: the tool's version changed.",
  );
  expect((await repo.run("site", "--out", join(scratch(), "site"))).json).toMatchObject({
    records: records.length,
    audit_ok: true,
  });
  for (const format of ["sarif", "in-toto", "csv", "jsonl"])
    expect((await repo.runText("export", "--format", format)).stdout).toContain("src/limit.js");
});
