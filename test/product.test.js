import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { parse } from "yaml";
import {
  combineLanes,
  getContextPack,
  jsonSchema,
  lintProductReview,
  lintReviewerVerdict,
  overrideRecord,
  showRecord,
  writeProductReview,
} from "../src/index.js";
import { checkProductReview } from "../src/kinds/product/rules.js";
import { example, runExample } from "./support/examples.js";
import { problemPaths, Repo } from "./support/repo.js";

const YAML = example("product.md", "yaml");
const BASE = parse(YAML);

function review(change = () => {}) {
  const document = structuredClone(BASE);
  change(document);
  return document;
}

function toVerify(document) {
  document.reviews.user.verdict = "verify";
  Object.assign(document, {
    combined_verdict: "verify",
    weakest_flow: "user",
    context_pack_required: false,
    proof_step: "Watch five shoppers.",
  });
}

function council(change = () => {}) {
  const challenge = (reviewer, objection_to) => ({
    reviewer,
    objection_to,
    counter_evidence: "Logs.",
    position_change: "unchanged",
  });
  const record = {
    independent_review_ids: ["a", "b", "c"],
    unresolved_conflicts: [],
    challenges: [
      challenge("user_flow", "business_flow"),
      challenge("evidence_flow", "none"),
      challenge("business_flow", "none"),
    ],
  };
  change(record);
  return (document) => Object.assign(document, { mode: "ux3_council", council_record: record });
}

// Written by elimination, where the product ranks the lanes.
function oracle(lanes) {
  let left = ["user", "evidence", "business"];
  const saying = (verdict) => left.filter((name) => lanes[name].verdict === verdict);
  const lowest = (names) => names.map((name) => lanes[name].evidence_tier).sort()[0];
  const headline = lowest(left);
  const verdict = saying("stop_reframe").length
    ? "stop_reframe"
    : saying("verify").length
      ? "verify"
      : "continue";
  left = saying(verdict);
  const tier = lowest(left);
  left = left.filter((name) => lanes[name].evidence_tier === tier);
  const weakest = left.includes("evidence") ? "evidence" : left.includes("user") ? "user" : "business";
  return { combined_verdict: verdict, weakest_flow: weakest, evidence_tier: headline };
}

test("all 3,375 combinations of lane verdicts and tiers agree with an oracle", () => {
  const states = ["continue", "verify", "stop_reframe"].flatMap((verdict) =>
    ["t0", "t1", "t2", "t3", "t4"].map((evidence_tier) => ({
      ...BASE.reviews.user,
      verdict,
      evidence_tier,
      stop_reason_class: verdict === "stop_reframe" ? "safety" : undefined,
    })),
  );
  const all = states.flatMap((user) =>
    states.flatMap((evidence) => states.map((business) => ({ user, evidence, business }))),
  );
  expect(all).toHaveLength(3375);
  for (const reviews of all) {
    const expected = oracle(reviews);
    const { combined_verdict: verdict, evidence_tier: tier, weakest_flow: weakest } = expected;
    expect(combineLanes(reviews)).toEqual(expected);
    const document = {
      ...BASE,
      ...expected,
      reviews,
      context_pack_required: verdict === "continue",
      proof_step: verdict === "verify" ? "Measure." : undefined,
      reframed_question: verdict === "stop_reframe" ? "Why?" : undefined,
    };
    const tooWeak =
      (tier === "t0" && verdict !== "stop_reframe") || (tier === "t1" && verdict === "continue");
    expect(checkProductReview(document, "review").problems.length > 0).toBe(tooWeak);
    const wrong = { ...document, weakest_flow: weakest === "user" ? "evidence" : "user" };
    expect(checkProductReview(wrong, "review").problems[0].message).toContain(`must be ${weakest}`);
  }
});

test.each([
  ["combined_verdict", /must be continue/, (d) => Object.assign(d, { combined_verdict: "verify" })],
  ["evidence_tier", /must be t2/, (d) => Object.assign(d, { evidence_tier: "t3" })],
  [
    "reviews.business.verdict",
    /t1 evidence cannot carry/,
    (d) => {
      d.evidence_tier = d.reviews.business.evidence_tier = "t1";
    },
  ],
  [
    "reviews.user.stop_reason_class",
    /left out/,
    (d) => Object.assign(d.reviews.user, { stop_reason_class: "actor" }),
  ],
  ["proof_step", /left out/, (d) => Object.assign(d, { proof_step: "Measure." })],
  [
    "proof_step",
    /is missing/,
    (d) => {
      toVerify(d);
      delete d.proof_step;
    },
  ],
  ["reframed_question", /left out/, (d) => Object.assign(d, { reframed_question: "Why?" })],
  ["context_pack_required", /must be true/, (d) => Object.assign(d, { context_pack_required: false })],
  ["human_decision_record_id", /needs the id/, (d) => Object.assign(d, { human_owned_decision: "risk" })],
  ["human_decision_record_id", /must be null/, (d) => Object.assign(d, { human_decision_record_id: "d1" })],
  ["evidence_receipt_ids[2]", /repeats/, (d) => d.evidence_receipt_ids.push("cart-logs")],
  [
    "execution_boundary.must_not_do[1]",
    /may_do\[0\]/,
    (d) => d.execution_boundary.must_not_do.push(" STORE cart lines "),
  ],
  ["stop_conditions", /empty/, (d) => d.stop_conditions.pop()],
  ["score", /not a known key/, (d) => Object.assign(d, { score: 9 })],
  ["council_record", /is missing/, (d) => Object.assign(d, { mode: "ux3_council" })],
  ["council_record", /left out/, (d) => Object.assign(council()(d), { mode: "standard_gate" })],
  [
    "council_record.independent_review_ids[2]",
    /repeats/,
    council((c) => c.independent_review_ids.fill("a", 2)),
  ],
  ["council_record.challenges", /0 from business_flow/, council((c) => c.challenges.pop())],
  [
    "council_record.challenges",
    /no objection/,
    council((c) => Object.assign(c.challenges[0], { objection_to: "none" })),
  ],
  [
    "council_record.challenges[0].objection_to",
    /itself/,
    council((c) => Object.assign(c.challenges[0], { objection_to: "user_flow" })),
  ],
  [
    "council_record.challenges[1].position_change",
    /unchanged/,
    council((c) => Object.assign(c.challenges[1], { position_change: "reversed" })),
  ],
])("%s is refused: %s", async (path, message, change) => {
  const { problems } = await lintProductReview({ result: review(change) });
  expect(problems).toEqual([{ path, message: expect.stringMatching(message) }]);
});

test("a reviewer's verdict has the challenge fields exactly in the challenge round", async () => {
  const own = {
    ...BASE.reviews.user,
    reviewer: "user_flow",
    confidence_level: "High",
    next_smallest_action: "Ask.",
  };
  const challenge = { objection_to: "business_flow", counter_evidence: "Logs.", position_change: "weakened" };
  const paths = async (result) => (await lintReviewerVerdict({ result })).problems.map(({ path }) => path);
  expect(await paths({ ...own, review_round: "independent" })).toEqual([]);
  expect(await paths({ ...own, review_round: "challenge", ...challenge })).toEqual([]);
  expect(await paths({ ...own, review_round: "challenge" })).toEqual(Object.keys(challenge));
  expect(await paths({ ...own, review_round: "independent", ...challenge })).toEqual(Object.keys(challenge));
  expect(await paths({ ...own, review_round: "independent", verdict: "stop_reframe" })).toEqual([
    "stop_reason_class",
  ]);
  expect(jsonSchema("product-reviewer").required).toContain("review_round");
  expect(jsonSchema("product").required.toSorted()).toEqual(Object.keys(BASE).sort());
});

test("the documented example is retained, once however it is saved, and has a context pack", async () => {
  const repo = Repo.withChange().put({ "review.yaml": YAML });
  const output = runExample("product.md", repo);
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
