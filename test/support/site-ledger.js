// One made-up ledger under a policy, with something for each job that a reader of the site has.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { vi } from "vitest";
import * as rr from "../../dist/library/index.js";
import { CONTRACT, FILE as CONTRACT_FILE, edited } from "./contract.js";
import { atDeskOf, keyOf, publicKeyOf, SIGNERS } from "./keys.js";
import { approveAs, dismissAs } from "./policy.js";
import { review as productReview, toVerify } from "./product-review.js";
import { finding, Repo, result, scratch } from "./repo.js";

export const [LEAD, SECURITY] = ["lead@example.com", "security@example.com"];

export const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);

const SETTINGS = {
  allowed_signers: SIGNERS,
  rules: [
    { paths: ["*"], reviewed_by: ["ci"], decided_by: [LEAD, SECURITY] },
    { paths: ["src/pay/"], approvals: 2, blocking_severity: "medium" },
  ],
  reviewers: { critic: ["sh", "-c", "cat >/dev/null; echo []"] },
};

const minor = (id, impact, more) =>
  finding({ id, impact, lens: "simplify", severity: "low", return_route: "debt_follow_up", ...more });

export const OLD = minor("two-helpers", "Two helpers round in the same way.");
export const WRONG = minor("unused", "The currency table is never read.", { lens: "standards" });
export const RECENT = minor("long", "One function parses, rounds and prints.", { severity: "medium" });
export const IN_PAY = minor("rate", "The fee's rate is written in two places.", { lens: "architecture" });
export const BLOCKERS = [
  finding({ id: "twice", severity: "critical", impact: "A webhook that is retried is paid twice." }),
  finding({ id: "for-ever", impact: "A failed webhook is retried for ever." }),
  finding({ id: "no-pause", impact: "There is no pause between tries." }),
  finding({ id: "logged", lens: "standards", impact: "The signing secret is logged." }),
  finding({ id: "no-id", impact: "A webhook carries no id." }),
  finding({ id: "no-timeout", severity: "medium", impact: "A slow receiver holds a worker for good." }),
];

/** Starts a change of one file on a branch, and gives a way to edit and review it. */
function change(repo, goal, file) {
  repo.git("switch", "-q", "-c", goal, "main");
  return async (days, findings, { reviewer = "Model A", sign = keyOf("ci") } = {}) => {
    repo.commit({ [file]: `${goal}, ${days} days ago\n` }, `Work on ${goal}`);
    const target = { cwd: repo.dir, goal, ...(sign && { sign }) };
    const placed = findings.map((one) => ({ ...one, location: `${file}:1` }));
    await rr.freezeTarget(target);
    return rr.writeReview({ ...target, now: daysAgo(days), result: result(placed, { reviewer }) });
  };
}

function overrideAs(name, repo, { report_sha256: record }, more) {
  const decision = {
    record,
    rationale: "Agreed with the team.",
    reverseIf: ["A customer is affected."],
    ...more,
  };
  return atDeskOf(name, () => rr.overrideRecord({ cwd: repo.dir, sign: keyOf(name), ...decision }));
}

function merge(repo, goal) {
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "--ff-only", goal);
}

/** A product review that wants proof, and a decision to go on that ran out yesterday. */
async function expiredDecision(repo) {
  const document = productReview(toVerify);
  const from = join(scratch(), "decision.json");
  const decision = {
    override_id: "pilot",
    review_id: document.review_id,
    overridden_verdict: "verify",
    acknowledged_weakest_flow: "user",
    authorized_scope: { may_do: ["Run a pilot"], must_not_do: ["Launch"] },
    accountable_owner: "Product owner",
    rationale: "The pilot is small.",
    expires_at: daysAgo(1).toISOString(),
    tripwires: ["A complaint"],
    renewal_requires: ["The pilot's results"],
  };
  writeFileSync(from, JSON.stringify(decision));
  vi.setSystemTime(daysAgo(8));
  try {
    const product = await rr.writeProductReview({ cwd: repo.dir, result: document });
    return {
      product,
      expired: await rr.overrideRecord({ cwd: repo.dir, record: product.report_sha256, from }),
    };
  } finally {
    vi.useRealTimers();
  }
}

/** Gives the repository, on `main`, and the envelopes that tests look for. */
export async function madeUpLedger() {
  const repo = Repo.init();
  const keys = { ci: "ci", [LEAD]: "lead", [SECURITY]: "security" };
  repo.commit({
    ".review-report.json": JSON.stringify(SETTINGS),
    [SIGNERS]: Object.entries(keys)
      .map(([name, key]) => `${name} ${publicKeyOf(key)}\n`)
      .join(""),
    [CONTRACT_FILE]: edited(CONTRACT, "confidenceScore: 0.9", "confidenceScore: 0.5"),
    "SPEC.md": "Each payment is made once.\n",
  });
  repo.git("tag", "v1.0.0");
  const made = {};

  const rounding = change(repo, "rounding", "src/payments/round.js");
  await rounding(100, [OLD, WRONG]);
  await rounding(10, [OLD, WRONG, RECENT], { reviewer: "Model B" });
  made.dismissal = await dismissAs("lead", repo, WRONG.id, { reason: "The report job reads it." });
  merge(repo, "rounding");

  await change(repo, "card-fees", "src/pay/fee.js")(40, [IN_PAY]);
  for (const name of ["lead", "security"]) await approveAs(name, repo, { goal: "card-fees" });
  merge(repo, "card-fees");

  for (const number of [1, 2, 3, 4, 5, 6, 7])
    repo.commit({ "src/legacy.js": `${number}\n` }, `Hotfix ${number}`);
  repo.git("tag", "-a", "-m", "Release", "v2.0.0");
  repo.commit({ "src/later.js": "1\n" }, "Start on the next release");

  const refunds = change(repo, "partial-refunds", "src/pay/refund.js");
  await refunds(6, []);
  made.outdatedApproval = await approveAs("security", repo, { goal: "partial-refunds" });
  made.refunds = await refunds(0, []);
  made.approval = await approveAs("lead", repo, { goal: "partial-refunds" });

  const retries = change(repo, "webhook-retries", "src/webhooks/retry.js");
  await retries(3, BLOCKERS);
  made.lapsed = await dismissAs("lead", repo, "twice");
  const second = await retries(0, BLOCKERS, { reviewer: "Model B" });
  made.partly = await overrideAs("lead", repo, second, { findings: ["logged", "no-id"] });
  made.replaced = await dismissAs("lead", repo, "logged", { decision: "accepted" });
  await dismissAs("security", repo, "logged", { decision: "closed" });
  made.withdrawn = await dismissAs("lead", repo, "no-pause");
  await overrideAs("lead", repo, made.withdrawn, { withdraw: true });

  const unsigned = finding({ id: "unescaped", impact: "The query is not escaped." });
  made.unsigned = await change(repo, "search", "src/search.js")(2, [unsigned], { sign: null });

  repo.git("switch", "-q", "main");
  Object.assign(made, await expiredDecision(repo));
  made.contract = (await repo.run("contract", "verify", "RL-1")).json;
  return { repo, ...made };
}
