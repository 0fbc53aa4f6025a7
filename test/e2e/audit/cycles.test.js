import { expect, test } from "vitest";
import {
  auditLedger,
  overrideRecord,
  writeCycle,
  writeDealReview,
  writeProductReview,
  writeReview,
} from "../../../dist/library/index.js";
import { example } from "../../support/examples.js";
import { Repo, result } from "../../support/repo.js";

const FOREIGN = "kitty-specs/m/tasks/old/review-cycle-1.md";
const faults = async ({ dir }) =>
  (await auditLedger({ cwd: dir })).problems.map(({ code, path }) => [code, path]);

test("audit passes a ledger of every kind, lets another tool edit its cycles, and catches an edit of ours", async () => {
  const repo = Repo.withChange({ files: { [FOREIGN]: "Looks fine.\n", "feedback.md": "Off by one.\n" } });
  const cwd = repo.dir;
  await writeReview({ cwd, goal: "g", result: result() });
  await writeProductReview({ cwd, result: example("kinds/product.md", "yaml") });
  await writeDealReview({ cwd, result: example("kinds/deal.md", "yaml") });
  const { report_path: ours } = await writeCycle({
    cwd,
    mission: "m",
    wp: "1",
    wpSlug: "new",
    feedbackFile: "feedback.md",
  });
  await overrideRecord({
    cwd,
    record: ours,
    owner: "Product owner",
    rationale: "Known.",
    reverseIf: ["It recurs."],
  });
  repo.commit({ [FOREIGN]: "Edited in place.\n", "fixtures/m/tasks/x/review-cycle-1.md": "A fixture.\n" });
  expect(await auditLedger({ cwd })).toMatchObject({ ok: true, records: 6, problems: [], warnings: [] });

  repo.commit({ [FOREIGN]: null, [ours]: repo.read(ours).replace("rejected", "approved") });
  expect(await faults(repo)).toEqual([["record_modified", ours]]);
  expect(await faults(repo.clone())).toEqual([["record_modified", ours]]);
  repo.commit({ [ours]: null });
  expect(await faults(repo)).toEqual([["record_deleted", ours]]);
});
