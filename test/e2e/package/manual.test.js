// The README and the manual, followed as they are written.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needs } from "../../support/programs.js";
import { finding, PROJECT, Repo, scratch } from "../../support/repo.js";
import { hire } from "../../support/stand-ins.js";
import { readerIn, stepsOf } from "../../support/walkthrough.js";

const readme = (heading) => stepsOf("README.md", heading);

test("the steps of a review by hand give the output that the manual shows", () => {
  const steps = stepsOf("docs/alone.md", "Reviewing by hand");
  // An output that does not directly follow its commands would go unchecked.
  const outputs = readFileSync(join(PROJECT, "docs/alone.md"), "utf8").match(/^```text$/gm);
  expect(steps.filter(({ shown }) => shown)).toHaveLength(outputs.length);
  readerIn(scratch())(steps);
});

test.each([
  ["another line", { script: "echo OK\n", shown: "FAILED\n" }],
  ["a line too few", { script: "echo OK; echo more\n", shown: "OK\n" }],
  ["another exit code", { script: "false  # exits 7\n" }],
  ["a failure that is a success", { script: "true  # exits 1\n" }],
  ["no word of a failure", { script: "false\ntrue\n" }],
])("a page that shows %s fails", (_what, step) => {
  needs("bash");
  expect(() => readerIn(scratch())([step])).toThrow(/expected/);
});

/** The README's reader: on a branch with one committed change. */
function project() {
  const repo = Repo.withChange({ files: { "package.json": '{"scripts": {"test": "node --test"}}\n' } });
  repo.git("branch", "--move", "login-limit");
  return repo;
}

test("the README leads from an agent's review, to a proved release and a team's set-up", () => {
  const repo = project();
  const { lens, ...sixthTry } = finding({
    evidence: "The limit is 6; SPEC.md says five.",
    action: "Set the limit to 5.",
  });
  const staff = hire({ [lens]: { answer: { findings: [sixthTry] } } }, ["claude"]);
  const follow = readerIn(repo.dir, staff.env);
  const [setUp, review, ...again] = readme("Alone");
  repo.git("switch", "-q", "main");
  follow([setUp]);
  repo.commit({}, "Adopt review-report");
  repo.git("rebase", "-q", "main", "login-limit");
  follow([review]);
  repo.commit({ "src/limit.js": "export const tries = 5;\n" });
  staff.plan({});
  follow([...again, ...readme("Prove a release"), ...readme("For a team")]);
  expect(repo.has(".github/workflows/review-report-ci.yml")).toBe(true);
  expect(repo.git("show", "v1.0.0:src/limit.js")).toContain("tries = 5");
});

test("the README's first two commands need no set-up, and lead to a proved release", () => {
  const repo = project();
  readerIn(repo.dir, hire({}, ["claude"]).env)([readme()[0], ...readme("Prove a release")]);
  expect(repo.git("show", "v1.0.0:src/limit.js")).toContain("tries = 6");
});

test("the policy's page leads from two new keys to a change that is reviewed, approved and checked", () => {
  needs("ssh-keygen");
  const repo = Repo.withChange({ files: { "pay/fee.js": "export const fee = 1;\n" } });
  const page = readFileSync(join(PROJECT, "docs/team.md"), "utf8");
  const [keys, signers, work] = stepsOf("docs/team.md", "A policy");
  const [verify] = stepsOf("docs/reference/settings.md", "Signing");
  const follow = readerIn(repo.dir, { ...hire({}, ["claude"]).env, HOME: scratch() });
  repo.git("switch", "-q", "main");
  repo.publish();
  follow([
    { script: `review-report init --with claude\n${keys.script.replace("-f ~/lead", "-N '' $&")}` },
    signers,
  ]);
  const settings = {
    ...JSON.parse(repo.read(".review-report.json")),
    ...JSON.parse(/```json\n(.*?)```/s.exec(page)[1]),
  };
  repo.commit({ ".review-report.json": JSON.stringify(settings) }, "Adopt a policy");
  repo.git("push", "-q", "origin", "main");
  repo.git("switch", "-qc", "fee");
  repo.commit({ "pay/fee.js": "export const fee = 2;\n" });
  repo.git("push", "-q", "origin", "fee");
  repo.git("config", "user.email", "lead@example.com");

  const shown = "OK: 1 file passes the gate\n\nreviewed  pay/fee.js  approved by lead@example.com\n…\n";
  follow([{ script: "review-report check  # exits 1\n" }, work, { script: "review-report check\n", shown }]);
  const [record] = repo.git("ls-tree", "-r", "--name-only", "review-ledger").match(/^.*review-report\.md$/m);
  repo.git("restore", "--source", "review-ledger", "reports");
  follow([{ script: verify.script.replaceAll("REPORT", record) }]);
});
