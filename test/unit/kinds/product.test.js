import { expect, test } from "vitest";
import { combineLanes, jsonSchema, lintProductReview, lintReviewerVerdict } from "../../../src/index.js";
import { checkProductReview } from "../../../src/kinds/product/rules.js";
import { BASE, council, review, toVerify } from "../../support/product-review.js";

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
});

const { combined_verdict, weakest_flow, evidence_tier, context_pack_required, ...UNDERIVED } = BASE;
const HARNESS_KEYS = [
  "session_config",
  "product_organization",
  "stakeholder_effects",
  "human_judgment_boundary",
  "unresolved_assumptions",
  "human_approval_gates",
  "high_risk_actions",
];

test("the derived fields may be left out, and their values are named", async () => {
  expect(await lintProductReview({ result: UNDERIVED })).toMatchObject({
    ok: true,
    warnings: [
      expect.stringContaining(
        "combined_verdict: continue, weakest_flow: business, evidence_tier: t2, context_pack_required: true",
      ),
    ],
  });
  const stopping = structuredClone(UNDERIVED);
  stopping.reviews.user.verdict = "verify";
  expect((await lintProductReview({ result: stopping })).problems).toMatchObject([{ path: "proof_step" }]);
  expect([...jsonSchema("product").required, ...HARNESS_KEYS].sort()).toEqual(Object.keys(UNDERIVED).sort());
});

test("the example has all that the harness's validator needs, and each key that is missing is named", async () => {
  expect((await lintProductReview({ result: BASE })).warnings).toEqual([]);
  const lacking = [...HARNESS_KEYS.map((key) => [key, undefined]), ["unresolved_assumptions", []]];
  for (const [key, value] of lacking)
    expect(await lintProductReview({ result: { ...BASE, [key]: value } })).toMatchObject({
      ok: true,
      warnings: [expect.stringMatching(new RegExp(`which lacks (?:an entry in )?${key}\\.$`))],
    });
});

test.each([
  "Send Customer-facing reminders",
  "Write customer facing copy",
  "Change PERMISSIONS on carts",
  "Extend data handling to guests",
  "Migrate the production schema",
  "Take external actions for shoppers",
  "Remove human approval of refunds",
  "Try removing the human approval",
  "Restore carts autonomously",
  "Give the agent autonomy",
])("%j needs a high-risk action", async (action) => {
  const execution_boundary = { ...BASE.execution_boundary, may_do: ["Store cart lines", action] };
  const approval_gate = { gate_id: "g", accountable_owner: "Product owner", condition: "Before launch" };
  const problemsWith = async (high_risk_actions) =>
    (await lintProductReview({ result: { ...BASE, execution_boundary, high_risk_actions } })).problems;
  const refusal = [{ path: "high_risk_actions", message: expect.stringContaining("may_do[1]") }];
  expect([await problemsWith([]), await problemsWith(undefined)]).toEqual([refusal, refusal]);
  expect(await problemsWith([{ action, approval_gate, rollback_plan: "Switch it off" }])).toEqual([]);
});
