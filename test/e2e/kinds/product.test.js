import { execSync } from "node:child_process";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import {
  getContextPack,
  lintProductReview,
  overrideRecord,
  showRecord,
  writeProductReview,
} from "../../../dist/library/index.js";
import { runExample } from "../../support/examples.js";
import { BASE, council, review, toVerify, YAML } from "../../support/product-review.js";
import { problemPaths, Repo } from "../../support/repo.js";

test("the documented example is retained, once however it is saved, and has a context pack", async () => {
  const repo = Repo.withChange().put({ "review.yaml": YAML });
  const output = runExample("kinds/product.md", repo);
  const again = await repo.retain({ ...BASE, mode: "Quick Gate" }, "--gate", "Product");
  expect(again).toMatchObject({ reused: true, kind: "product-report", verdict: "continue", passes: true });
  for (const text of ["Reserve stock", "Signed-in shoppers", "one shopper in ten", again.report_sha256])
    expect(output).toContain(text);
});

test("faults of shape, of rule and of flags are refused, and nothing is written", async () => {
  const repo = Repo.withChange().put({
    "bad.json": JSON.stringify({ ...BASE, stage: "beta", weakest_flow: "user" }),
  });
  const before = repo.fingerprint();
  const runs = await Promise.all([
    repo.run("lint", "bad.json", "--gate", "product"),
    repo.run("write", "bad.json", "--gate", "product"),
    repo.write(BASE, "--gate", "product", "--goal", "g", "--requester", "r"),
  ]);
  expect(runs.map((run) => [run.code, ...problemPaths(run)])).toEqual([
    [1, "stage", "weakest_flow"],
    [2, "stage", "weakest_flow"],
    [2, "--goal", "--requester"],
  ]);
  expect(repo.fingerprint()).toEqual(before);
});

test("a later review joins the lineage, binds its files, keeps text as text, and has no pack unless it continues", async () => {
  const { dir: cwd } = Repo.withChange();
  const first = await writeProductReview({ cwd, result: BASE });
  const result = review((document) => {
    toVerify(document);
    council((record) => Object.assign(record.challenges[0], { counter_evidence: "a | b <img src=x>" }))(
      document,
    );
    document.product_direction = "x\n---\n# Forged\n<script>1</script>";
  });
  const second = await writeProductReview({ cwd, result, files: ["SPEC.md"] });
  const shown = await showRecord({ cwd, record: second.report_path });
  expect(shown).toMatchObject({
    verdict: "verify",
    passes: false,
    annex: { previous_report_sha256: first.report_sha256 },
  });
  expect(shown.authority.normalized_target.inclusive_scope).toEqual(["SPEC.md"]);
  expect(new MarkdownIt({ html: true }).render(shown.page)).not.toMatch(/<script|<img|<hr|>Forged/);
  await expect(getContextPack({ cwd, record: second.report_path })).rejects.toThrow("Watch five shoppers.");
  const later = expect.stringMatching(/later review.*verify/);
  expect(await getContextPack({ cwd, record: first.report_path })).toMatchObject({
    warnings: [later],
    page: later,
  });

  const decision = {
    owner: "Lead",
    rationale: "Cheap.",
    reverseIf: ["Complaints"],
    evidence: ["Decision: pilot only"],
  };
  await overrideRecord({ cwd, record: second.report_path, ...decision });
  expect((await getContextPack({ cwd, record: second.report_path })).page).toMatch(/pilot only.*Direction/s);
});

test("write says how to open, share and save a report that is not in the checkout", async () => {
  const repo = Repo.withChange().put({ "review.yaml": YAML });
  const origin = repo.publish();
  const { stdout } = await repo.runText("write", "review.yaml", "--gate", "product");
  const [open, share, save] = ["Open", "Share", "Copy"].map(
    (verb) => new RegExp(`${verb} it +([^,\\n]*)`).exec(stdout)[1],
  );
  const run = (clone, command) => clone.runText(...command.split(" ").slice(1));
  execSync(save, { cwd: repo.dir });
  expect(repo.read(save.split(" ").at(-1))).toContain("# Product review: saved-carts");
  const reader = origin.clone();
  await run(repo, share);
  await run(reader, /and then (.*) in the reader's clone/.exec(stdout)[1]);
  expect((await run(reader, open)).stdout).toContain("# Product review: saved-carts");
});

test("a decision's id gets a warning until a file or a record has it", async () => {
  const repo = Repo.withChange().put({ "other.json": '{"decision_id": "risk-70"}' });
  const citing = (id) => ({ ...BASE, human_owned_decision: "risk", human_decision_record_id: id });
  const warningsOf = async (id) => (await lintProductReview({ cwd: repo.dir, result: citing(id) })).warnings;
  const warning = [expect.stringContaining('"risk-7", which names no record')];
  repo.put({ "review.json": JSON.stringify(citing("risk-7")) });
  const written = await writeProductReview({ cwd: repo.dir, resultFile: "review.json" });
  expect([written.warnings, await warningsOf("risk-7")]).toEqual([warning, warning]);

  repo.put({ "decisions/risk.yaml": "decision_id: risk-7\r\n" });
  expect([await warningsOf("risk-7"), await warningsOf(written.report_sha256)]).toEqual([[], []]);
});
