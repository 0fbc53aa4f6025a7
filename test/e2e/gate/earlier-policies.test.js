// What the ledger shows of work that was done before the policy changed.
import { expect, test } from "vitest";
import { auditLedger, exportRecords, listRecords } from "../../../dist/library/index.js";
import { BLOCKER, FILE, findingStates, review, squash, statuses } from "../../support/delivery.js";
import { publicKeyOf, SIGNERS, signersFile } from "../../support/keys.js";
import { ALL, dismissAs, reviewAs, ruled } from "../../support/policy.js";

const LEDGER = { ref: "review-ledger" };
const EARLIER = { now: new Date("2020-01-01") };
const RETIRED = `${signersFile("bob", "test")}ci ${publicKeyOf("dev")}\nann ${publicKeyOf("other")}\n`;

async function shown(repo) {
  const { records } = await listRecords({ cwd: repo.dir });
  const { document } = await exportRecords({ cwd: repo.dir, format: "in-toto" });
  return {
    records: records
      .map(({ kind, verified_by, not_counted }) => `${kind} ${not_counted ? "advice" : verified_by}`)
      .sort(),
    findings: await findingStates(repo),
    statements: document.split("\n").filter(Boolean).length,
    problems: (await auditLedger({ cwd: repo.dir })).problems,
  };
}

function onMain(repo, files) {
  repo.git("switch", "-q", "main");
  repo.commit(files);
}

const withRules = (repo, rules) => ({
  ".review-report.json": JSON.stringify({ ...JSON.parse(repo.read(".review-report.json")), rules }),
});

test("retiring the keys of a reviewer and a lead changes nothing of what they did, nor of what an author tried", async () => {
  const repo = ruled([ALL], LEDGER);
  await reviewAs("ci", repo, null, [BLOCKER, { ...BLOCKER, id: "other", impact: "Another." }], EARLIER);
  await dismissAs("test", repo, "other");
  await dismissAs("ann", repo, BLOCKER.id);
  await reviewAs("ci", repo, { [FILE]: "fixed\n" }, [], EARLIER);
  squash(repo, "feature");
  const before = await shown(repo);
  expect(before).toEqual({
    records: ["override advice", "override ann", "review-report ci", "review-report ci"],
    findings: { [BLOCKER.id]: "false_positive", other: "fixed" },
    statements: 2,
    problems: [],
  });
  onMain(repo, { [SIGNERS]: RETIRED });
  expect(await shown(repo)).toEqual(before);
});

test("adopting rules leaves earlier reviews as they were, and later ones that nobody signs are advice", async () => {
  const repo = ruled([], LEDGER);
  await review(repo, null, [], EARLIER);
  squash(repo, "feature");
  onMain(repo, withRules(repo, [ALL]));
  repo.git("switch", "-qc", "later");
  repo.put({ [FILE]: "later\n" });
  await review(repo, null, [], { goal: "later", worktree: true });
  expect((await shown(repo)).records).toEqual(["review-report advice", "review-report undefined"]);
});

test("a record that claims a time before the rules takes no signed goal back there, and passes no gate", async () => {
  const repo = ruled([], LEDGER);
  onMain(repo, withRules(repo, [ALL]));
  repo.git("rebase", "-q", "main", "feature");
  await review(repo, null, [], EARLIER);
  expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "untrusted" });
  await reviewAs("ci", repo, null, [BLOCKER]);
  await dismissAs("test", repo, BLOCKER.id, { ...EARLIER, sign: undefined, owner: "ann" });
  expect(await shown(repo)).toMatchObject({
    records: ["override advice", "review-report advice", "review-report ci"],
    findings: { [BLOCKER.id]: "open" },
  });
});

test("open work is reviewed anew with the new key, and the two first reviews are no fork", async () => {
  const repo = ruled([ALL], LEDGER);
  await reviewAs("ci", repo, null, [], EARLIER);
  onMain(repo, { [SIGNERS]: RETIRED });
  repo.git("switch", "-q", "feature");
  expect(await statuses(repo)).toEqual({ ok: false, [FILE]: "untrusted" });
  expect(await reviewAs("dev", repo)).toMatchObject({ review_ordinal: 1, verified_by: "ci" });
  squash(repo, "feature");
  expect((await shown(repo)).records).toEqual(["review-report advice", "review-report ci"]);
  expect((await auditLedger({ cwd: repo.dir, requireSigned: true })).problems).toEqual([]);
});

test("the review of the change that retires its own key still counts after a fast-forward", async () => {
  const repo = ruled([ALL], LEDGER);
  await reviewAs("ci", repo, { [SIGNERS]: RETIRED });
  repo.git("switch", "-q", "main");
  repo.git("merge", "-q", "--ff-only", "feature");
  expect((await shown(repo)).records).toEqual(["review-report ci"]);
});
