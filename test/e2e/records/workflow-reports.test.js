import { expect, test } from "vitest";
import * as rr from "../../../dist/library/index.js";
import { filledIn } from "../../support/delivery.js";
import { finding, Repo, result } from "../../support/repo.js";
import { commitWorkflowReport } from "../../support/workflow-report.js";

const BLOCKER = finding({ id: "f1" });
const STEERED = finding({ id: "f1", return_route: "human_steering_required" });
const withEpoch = (protocol) => (report) => ({ ...report, review_epoch: { protocol, results: [] } });
const asFirst = (report) => ({
  ...report,
  findings: report.findings.map(({ return_route, ...rest }) => rest),
});
const asTwoAxis = ({ lens_outcomes: { standards, spec }, ...report }) =>
  withEpoch("two-axis-v1")({ ...report, lens_outcomes: { standards, spec } });
const statusOf = (repo) => rr.getStatus({ cwd: repo.dir, goal: "g" });
const UNCHANGED = { state: "review_routed", review_count: 1, repair_count: 0, changed_since_review: [] };

test.each([
  ["the first", [BLOCKER], asFirst, "blocked", "freeze"],
  ["the first, with debt", [{ ...BLOCKER, return_route: "debt_follow_up" }], asFirst, "findings", "check"],
  ["primary-challenger-v1", [BLOCKER], withEpoch("primary-challenger-v1"), "blocked", "freeze"],
  ["two-axis-v1", [], asTwoAxis, "clean", "check"],
])(
  "%s version is counted, and unchanged content is no repair",
  async (_name, findings, version, verdict, next) => {
    const repo = Repo.withChange({ files: { "AGENTS.md": "A source that only we know.\n" } });
    commitWorkflowReport(repo, findings, version);
    expect(await statusOf(repo)).toMatchObject({
      ...UNCHANGED,
      verdict,
      mergeable: next === "check",
      next: expect.stringContaining(`review-report ${next}`),
    });
    expect((await rr.auditLedger({ cwd: repo.dir })).problems).toEqual([]);
  },
);

test("its content cannot be reviewed again, and a fix earns review 2", async () => {
  const repo = Repo.withChange();
  commitWorkflowReport(repo, [BLOCKER]);
  const write = () => rr.writeReview({ cwd: repo.dir, goal: "g", result: result() });
  await expect(write()).rejects.toMatchObject({ code: "same_run_conflict" });
  repo.commit({ "src/limit.js": "export const tries = 5;\n" });
  expect(await statusOf(repo)).toMatchObject({ repair_count: 1, changed_since_review: ["src/limit.js"] });
  expect(await write()).toMatchObject({ review_ordinal: 2, passes: true });
  expect(await statusOf(repo)).toMatchObject({ mergeable: true, findings: [{ state: "fixed" }] });
});

test("a file that it left out is no repair, and is not covered", async () => {
  const repo = Repo.withChange();
  repo.commit({ "src/other.js": "1\n" });
  commitWorkflowReport(repo, []);
  expect(await statusOf(repo)).toMatchObject({ ...UNCHANGED, mergeable: false });
});

test.each([
  ["a commit that is gone", { head_identity: "1".repeat(40) }],
  ["a folder", { inclusive_scope: ["lib", "src/limit.js"] }],
])("when it names %s, status says that it cannot tell", async (_name, target) => {
  const repo = Repo.withChange();
  repo.commit({ "lib/other.js": "1\n" });
  commitWorkflowReport(repo, [BLOCKER], undefined, target);
  expect(await statusOf(repo)).toMatchObject({
    repair_count: 0,
    changed_since_review: [],
    mergeable: false,
    next: expect.stringContaining("freeze"),
    warnings: [expect.stringContaining("cannot tell whether the content has changed")],
  });
});

test.each([
  ["human_steering_required", [STEERED], withEpoch("primary-challenger-v1"), "f1"],
  ["an unknown protocol", [], withEpoch("three-axis-v9"), "another-version"],
  ["an unknown key", [], (report) => ({ ...report, verdict: "fine" }), "another-version"],
])("%s blocks until a person has decided", async (_name, findings, version, id) => {
  const repo = Repo.withChange();
  const path = commitWorkflowReport(repo, findings, version);
  const status = await statusOf(repo);
  expect(status).toMatchObject({ ...UNCHANGED, verdict: "blocked", mergeable: false, next_by: "person" });
  const audit = await rr.auditLedger({ cwd: repo.dir });
  const { meaning } = await rr.showRecord({ cwd: repo.dir, record: path });
  expect(audit.problems).toEqual([]);
  for (const text of [audit.warnings.join(), meaning])
    expect(text.includes("another version")).toBe(id !== "f1");

  expect(status.next).toContain(`findings accept ${id} `);
  expect((await repo.run(...filledIn(status.next).split(" ").slice(1))).json.error).toBe(undefined);
  expect((await statusOf(repo)).mergeable).toBe(true);
});

test("an unknown version with identities of its own is too new, and a known one that does not recompute is damaged", async () => {
  for (const [protocol, code] of [
    ["three-axis-v9", "record_too_new"],
    ["primary-challenger-v1", "identity_mismatch"],
  ]) {
    const repo = Repo.withChange();
    commitWorkflowReport(repo, [], (report) =>
      withEpoch(protocol)({ ...report, review_run_id: "0".repeat(64) }),
    );
    expect((await rr.auditLedger({ cwd: repo.dir })).problems).toMatchObject([{ code }]);
  }
});

test("its pass files are named as not counted, and a reviewer here cannot take its route", async () => {
  const file = ".devpunks/delivery/g/reviews/pass-1.json";
  const repo = Repo.withChange({ files: { [file]: "{}", ".devpunks/delivery/notes.md": "" } });
  const cwd = repo.dir;
  for (const { warnings } of [
    await statusOf(repo),
    await rr.listRecords({ cwd }),
    await rr.auditLedger({ cwd }),
  ])
    expect(warnings).toEqual([expect.stringContaining(`not counted: ${file}`)]);
  expect((await rr.getStatus({ cwd, goal: "other" })).warnings).toEqual([]);
  expect((await rr.lintResult({ result: result([STEERED]) })).ok).toBe(false);
});
