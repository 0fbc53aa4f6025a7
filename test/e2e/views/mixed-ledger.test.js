import { expect, test } from "vitest";
import { parse } from "yaml";
import {
  getContextPack,
  getCycleStatus,
  listRecords,
  overrideRecord,
  showRecord,
  verifyRecord,
  writeCycle,
  writeDealReview,
  writeProductReview,
  writeReview,
} from "../../../dist/library/index.js";
import { example } from "../../support/examples.js";
import { Repo, result } from "../../support/repo.js";

const OLD_CYCLE = "kitty-specs/m/tasks/old/review-cycle-4.md";
const DECISION = { owner: "Product owner", rationale: "The risk is known.", reverseIf: ["Refunds rise."] };

function reviewToVerify() {
  const review = parse(example("kinds/product.md", "yaml"));
  review.reviews.business.verdict = "verify";
  return { ...review, combined_verdict: "verify", context_pack_required: false, proof_step: "Price it." };
}

test("one ledger lists, shows, verifies and overrides every kind", async () => {
  const repo = Repo.withChange({ files: { [OLD_CYCLE]: "Looks fine.\n", "feedback.md": "Off by one.\n" } });
  const cwd = repo.dir;
  await writeReview({ cwd, goal: "g", result: result() });
  const product = await writeProductReview({ cwd, result: reviewToVerify() });
  const deal = await writeDealReview({ cwd, result: example("kinds/deal.md", "yaml") });
  const cycle = await writeCycle({
    cwd,
    mission: "m",
    wp: "WP01",
    wpSlug: "new",
    feedbackFile: "feedback.md",
  });
  await overrideRecord({ cwd, record: product.report_path, ...DECISION });
  await overrideRecord({ cwd, record: cycle.address, ...DECISION });
  const accepted = await overrideRecord({
    cwd,
    record: deal.report_sha256,
    evidence: ["A roof survey"],
    ...DECISION,
  });

  const { records } = await listRecords({ cwd });
  expect(records.map(({ gate, verdict, passes }) => `${gate} ${verdict} ${passes}`).sort()).toEqual([
    "cycle rejected true",
    "cycle unknown false",
    "deal CONDITIONAL true",
    "five-lens clean true",
    ...Array(3).fill("override accept true"),
    "product verify true",
  ]);
  for (const { path, sha256, verdict } of records) {
    expect(await showRecord({ cwd, record: sha256 })).toMatchObject({
      path,
      verdict,
      page: expect.stringMatching(/^# /),
    });
    expect((await verifyRecord({ cwd, record: path })).problems).toEqual([]);
  }
  expect((await showRecord({ cwd, record: accepted.report_path })).authority).toMatchObject({
    result: { verdict: "CONDITIONAL", rationale: DECISION.rationale, evidence: ["A roof survey"] },
  });
  expect((await getContextPack({ cwd, record: product.report_path })).page).toContain(
    "The verdict was verify. Product owner",
  );
  expect((await getCycleStatus({ cwd })).packages).toMatchObject([
    { wp_slug: "new", verdict: "rejected", overridden: true },
    { wp_slug: "old", verdict: "unknown", overridden: false },
  ]);
  expect((await repo.runText("show", cycle.address, "--lineage")).stdout).toContain(DECISION.rationale);
});
