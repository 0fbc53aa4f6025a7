// What comes back from a review: one finding for each fault, at a place that code has checked.
import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { FILE } from "../../support/delivery.js";
import { cli, finding, problemPaths, Repo, result } from "../../support/repo.js";
import { BUSY_LENSES, staffed } from "../../support/stand-ins.js";

const raising = (...findings) => ({ answer: { findings } });
const NO_LINTER = { advisory: undefined };

test("one fault that every lens raises is shown, counted and decided once, and each lens keeps its outcome", async () => {
  const plan = Object.fromEntries(BUSY_LENSES.map((lens) => [lens, raising(finding({ lens, id: "six" }))]));
  plan.standards = raising(
    finding({ lens: "standards", id: "six", severity: "low", return_route: "docs_ingest" }),
  );
  const { repo, run } = staffed(plan, NO_LINTER);
  const { json } = await run();
  const fault = {
    id: "six",
    severity: "high",
    blocking: true,
    also_in: ["architecture", "simplify", "spec"],
  };
  expect(json).toMatchObject({ finding_ids: ["six"], findings: [fault] });
  const { authority, annex, page } = repo.record(json.report_path);
  expect(Object.values(authority.lens_outcomes)).toEqual([
    "findings",
    "clean",
    "findings",
    "findings",
    "findings",
  ]);
  expect(annex.candidates.map(({ disposition }) => disposition.finding)).toEqual(Array(4).fill("six"));
  expect([page.match(/^### \d\./gm).length, page]).toEqual([
    1,
    expect.stringContaining("what was asked? | 1 finding, 1 blocking |"),
  ]);
  expect((await repo.run("findings", "--lens", "spec")).json.findings).toMatchObject([fault]);
  const stats = (await repo.run("stats")).json;
  expect([stats.totals, ...stats.lenses].map(({ raised }) => raised)).toEqual([1, 1, 0, 1, 1, 1]);
  expect((await repo.run("check")).json.findings).toHaveLength(1);

  await repo.run("findings", "dismiss", "six", "--owner", "Lead", "--reason", "It counts from one.");
  expect([(await repo.run("check")).code, (await repo.run("audit")).code]).toEqual([0, 0]);
});

test("the verifier joins a fault that was put in other words", async () => {
  const dispositions = ["six", "rule"].map((candidate) => ({
    candidate,
    outcome: "accepted",
    finding: "six",
  }));
  const { run } = staffed(
    {
      spec: raising(finding({ id: "six" })),
      standards: raising(finding({ id: "rule", lens: "standards", impact: "It breaks the rule." })),
      verifier: { answer: { dispositions } },
    },
    NO_LINTER,
  );
  expect((await run()).json.findings).toMatchObject([{ id: "six", lens: "spec", also_in: ["standards"] }]);
});

test("a result that is handed in can say so too, keeps the ids that it chose, and can be repeated", async () => {
  const repo = Repo.withChange();
  const given = result([
    finding({ impact: "One.", also_in: ["Standards"] }),
    ...["spec", "simplify"].map((lens) => finding({ lens, impact: "Two." })),
    ...["spec", "simplify"].map((lens) => finding({ lens, id: lens, impact: "Three." })),
  ]);
  expect(problemPaths(await repo.write(given, "--goal", "g"))).toEqual(["lens_outcomes.standards"]);
  given.lens_outcomes.standards = "findings";
  const { finding_ids } = await repo.retain(given, "--goal", "g");
  expect(finding_ids).toEqual([expect.any(String), expect.any(String), "spec", "simplify"]);
  expect((await repo.retain(given, "--goal", "g")).reused).toBe(true);
});

test("code checks each place before the verifier sees it, and a fault that was there before is debt", async () => {
  const text = "one\ntwo\nthree\nfour\nfive\nsix\n";
  const places = {
    "ghost.js:1": "no_such_file",
    "a.js:9": "no_such_line",
    "old.js:1": "file_not_changed",
    "a.js:3": "lines_not_changed",
    "a.js:1-2": undefined,
    "a.js:5": undefined,
  };
  const findings = Object.keys(places).map((location, at) => finding({ id: `f${at}`, location }));
  const dispositions = findings.map(({ id }) => ({
    candidate: id,
    outcome: "accepted",
    finding: id === "f5" ? "f3" : id,
    preexisting: id === "f2" || id === "f3",
  }));
  const staff = staffed({ spec: raising(...findings), verifier: { answer: { dispositions } } }, NO_LINTER, {
    "a.js": text,
    "old.js": text,
  });
  staff.repo.commit({ "a.js": text.replace("two", "2").replace("five\n", "") });
  const { json } = await staff.run();
  expect(staff.request("verifier").candidates.map(({ place }) => place)).toEqual(Object.values(places));
  expect(json.findings.filter(({ blocking }) => !blocking)).toMatchObject([
    { id: "f2", return_route: "debt_follow_up" },
  ]);
  expect(staff.repo.record(json.report_path).page).toContain("Accepted as `f2`; it was there before");
});

test("a suggestion is kept exactly, unless it has no lines to replace or holds a masked secret", async () => {
  const repo = Repo.withChange();
  const suggestion = "\tconst tries = 5;\n```\n<b>";
  const findings = [
    finding({ id: "kept", suggestion }),
    finding({ id: "no-lines", location: FILE, suggestion }),
    finding({ id: "secret", suggestion: `key = "ghp_${"a".repeat(36)}"` }),
  ];
  const { report_path } = await repo.retain(result(findings), "--goal", "g");
  const { authority, annex, page } = repo.record(report_path);
  expect([annex.suggestions, "suggestion" in authority.findings[0]]).toEqual([{ kept: suggestion }, false]);
  expect(page).toContain("  ````text\n  \tconst tries = 5;\n  ```\n  <b>\n  ````");
  expect((await repo.run("check")).json.findings.flatMap((one) => one.suggestion ?? [])).toEqual([
    suggestion,
  ]);
});

test("a terminal gets live lines, then findings in colour with their code, wrapped; a pipe gets none of that", async () => {
  const worst = finding({
    id: "worst",
    severity: "critical",
    location: "a.js:2",
    impact: `Wrong\u001b[2J ${"in many words ".repeat(12)}`,
    suggestion: "two();",
  });
  const { repo, env } = staffed(
    { spec: raising(finding({ id: "six" }), worst) },
    { lenses: "claude", ...NO_LINTER },
  );
  repo.commit({ "a.js": `one();\nevil\u001b[31m("ghp_${"a".repeat(36)}");\nthree();\nfour();\n` });
  const shown = await cli(repo.dir, ["run", "--preview"], {
    env,
    terminal: { columns: 60, hasColors: () => true },
  });
  expect(stripVTControlCharacters(shown.stderr)).toMatch(
    /^spec +reading +0 s$[\s\S]*^spec +done +\d+ s {2}2 points raised$/m,
  );
  expect(shown.stdout).toContain("\u001b[31m");
  const text = stripVTControlCharacters(shown.stdout);
  expect(text).toMatch(/1\. a\.js:2 .*critical[\s\S]*2\. src\/limit\.js:1[\s\S]*^Cost: /m);
  expect(text).toContain(
    '     1 | one();\n   > 2 | evil\\u001b[31m("[masked]");\n     3 | three();\n   Evidence',
  );
  expect(text).toContain("Wrong\\u001b[2J");
  expect(text.split("\n").filter((line) => line.length > 60)).toEqual([]);

  const colourless = await cli(repo.dir, ["run", "--preview"], { env, terminal: { hasColors: () => false } });
  const piped = await cli(repo.dir, ["run"], { env });
  expect(colourless.stdout + piped.stdout + piped.stderr).not.toContain("\u001b");
  expect(piped.stdout).toMatch(
    /(?:in many words ){11}[\s\S]*In place of those lines:\n {3}\+ two\(\);[\s\S]*this run paid nothing/,
  );
});

test("the lines of a file that exists to hold secrets are not shown", async () => {
  const findings = [finding({ id: "env", location: ".env:1" }), finding({ id: "six" })];
  const { run } = staffed({ spec: raising(...findings) }, NO_LINTER, { ".env": "DSN=x9Kq2mZ7pLw4\n" });
  expect(Object.keys((await run()).json.code)).toEqual(["six"]);
});

test("a bug that the hunt and a lens put in the same words is one finding", async () => {
  const { run } = staffed(
    { spec: raising(finding()), advisory: raising(finding()) },
    { lenses: "claude", ...NO_LINTER },
  );
  expect((await run()).json.findings).toHaveLength(1);
});
