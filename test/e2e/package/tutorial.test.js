// The tutorial and the README, followed as they are written.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { needs } from "../../support/programs.js";
import { finding, PROJECT, Repo, scratch } from "../../support/repo.js";
import { hire } from "../../support/stand-ins.js";
import { readerIn, stepsOf } from "../../support/walkthrough.js";

const readme = (heading) => stepsOf("README.md", heading);

test("the tutorial's commands give the output and the exit codes that it shows", () => {
  const steps = stepsOf("docs/tutorial.md");
  // An output that does not directly follow its commands would go unchecked.
  const outputs = readFileSync(join(PROJECT, "docs/tutorial.md"), "utf8").match(/^```text$/gm);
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

test("the README leads from an agent's review, through init --pull-requests, to a proved release", () => {
  const repo = project();
  const { lens, ...sixthTry } = finding({
    evidence: "The limit is 6; SPEC.md says five.",
    action: "Set the limit to 5.",
  });
  const staff = hire({ [lens]: { answer: { findings: [sixthTry] } } }, ["claude"]);
  const follow = readerIn(repo.dir, staff.env);
  const [setUp, review, ...again] = readme("Review a change");
  repo.git("switch", "-q", "main");
  follow([setUp]);
  repo.commit({}, "Adopt review-report");
  repo.git("rebase", "-q", "main", "login-limit");
  follow([review]);
  repo.commit({ "src/limit.js": "export const tries = 5;\n" });
  staff.plan({});
  follow([...again, ...readme("Require it on every pull request")]);
  repo.commit({}, "Adopt review-report");
  follow(readme("Prove a release"));
  expect(repo.git("show", "v1.0.0:src/limit.js")).toContain("tries = 5");
});

test("the README leads a reader with no agent to a passing gate and a proved release", () => {
  const repo = project();
  readerIn(repo.dir)([...readme("Review without an agent"), ...readme("Prove a release")]);
  expect(repo.git("show", "v1.0.0:src/limit.js")).toContain("tries = 6");
});
