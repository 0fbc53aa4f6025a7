import { expect, test } from "vitest";
import {
  lintResult,
  listRecords,
  showRecord,
  writeDealReview,
  writeReview,
} from "../../../dist/library/index.js";
import { BASE, deal, unknown, YAML } from "../../support/deal-review.js";
import { runExample } from "../../support/examples.js";
import { problemPaths, Repo } from "../../support/repo.js";

test("the documented example is retained, and its accept is shown with its conditions", async () => {
  const repo = Repo.withChange().put({ "offer.yaml": YAML });
  expect(runExample("kinds/deal.md", repo)).toMatch(/deal report +CONDITIONAL +warehouse-lease/);
  const again = await writeDealReview({ cwd: repo.dir, result: BASE });
  expect(again).toMatchObject({ reused: true, passes: false });
  const { page, headline, annex } = await showRecord({ cwd: repo.dir, record: again.report_path });
  for (const text of [page, headline])
    expect(text).toMatch(/accept only on conditions[\s\S]*Cap the tenant's share/);
  expect(annex).toMatchObject({ reviewer: "deal-reviewer", requester: "negotiator" });
});

test("an older state, also one known only to the remote, and a reviewer who asked for the review are refused", async () => {
  const repo = Repo.withChange();
  const other = repo.publish().clone();
  await writeDealReview({ cwd: repo.dir, result: BASE, push: true });
  const older = { ...BASE, based_on_state_version: 3 };
  const before = repo.fingerprint();
  const runs = await Promise.all([
    repo.write(older, "--gate", "deal"),
    other.write(older, "--gate", "deal", "--push"),
    repo.write(BASE, "--gate", "deal", "--reviewer", "Agent", "--requester", " agent"),
  ]);
  expect(runs.map((run) => [run.code, ...problemPaths(run)])).toEqual([
    [2, "based_on_state_version"],
    [2, "based_on_state_version"],
    [2, "--reviewer"],
  ]);
  expect(repo.fingerprint()).toEqual(before);
});

test("a record that is only saved is retained by the same write", async () => {
  const options = { cwd: Repo.withChange().dir, result: deal("PASS", "accept") };
  await expect(writeDealReview({ ...options, retain: false })).rejects.toMatchObject({
    code: "report_retention_pending",
  });
  expect((await listRecords(options)).records).toEqual([]);
  expect(await writeDealReview(options)).toMatchObject({ verdict: "PASS", passes: true, reused: false });
});

test("a conditional accept names a failed test and a required unknown beside its conditions", async () => {
  const { dir: cwd } = Repo.withChange();
  const result = { ...deal("CONDITIONAL", "accept", "a failed test and a condition"), ...unknown(true) };
  const { report_path } = await writeDealReview({ cwd, result });
  expect((await showRecord({ cwd, record: report_path })).headline).toMatch(/Cap repairs.*batna.*Zoning/);
});

test("`writeReview` and `lintResult` take the kind as `gate`, and name the right one for a stray document", async () => {
  const cwd = Repo.withChange().dir;
  const envelope = await writeReview({ cwd, gate: "Deal", result: YAML });
  expect(await writeDealReview({ cwd, result: YAML })).toEqual({ ...envelope, reused: true });
  expect((await lintResult({ gate: "product", result: YAML })).problems).toEqual([
    { path: "result", message: "is a deal review; add --gate deal" },
  ]);
  await expect(writeReview({ cwd, gate: "deal", goal: "g", result: YAML })).rejects.toMatchObject({
    problems: [{ path: "--goal" }],
  });
  await expect(writeReview({ cwd, gate: "cycle", result: YAML })).rejects.toMatchObject({
    problems: [{ path: "--gate" }],
  });
});

test("ids and amounts may be numbers, which stay as they were typed", async () => {
  const repo = Repo.withChange();
  const variance =
    "{ criterion_id: 007, prior_threshold: 45000, current_offer: 45500.50, variance: +500, status: acceptable }";
  const yaml = YAML.replace("review-2", "17").replace("variances: []", `variances: [${variance}]`);
  const typed = await repo.retain(yaml, "--gate", "deal");
  const amounts = { criterion_id: "007", current_offer: "45500.50", variance: "+500", status: "acceptable" };
  const asJson = (prior_threshold) => ({
    ...BASE,
    request_id: 17,
    precommitment_variances: [{ ...amounts, prior_threshold }],
  });
  expect(await repo.retain(asJson(45000), "--gate", "deal")).toMatchObject({
    reused: true,
    report_sha256: typed.report_sha256,
  });
  expect((await repo.write(asJson(2 ** 60), "--gate", "deal")).code).toBe(2);
});
