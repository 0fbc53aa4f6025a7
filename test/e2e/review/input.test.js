import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { cli, finding, problemPaths, Repo, result, scratch } from "../../support/repo.js";

const GOAL = ["--goal", "g"];
const CLEAN = result([finding({ evidence: "Two\nlines, and\n```\na fence\n```" })], {
  summary: "One finding.",
});
const TOKEN = `ghp_${"a1B2".repeat(9)}`;

describe("bad input to the command", () => {
  test("every problem is named at once, nothing is written, and no credential is echoed", async () => {
    const repo = Repo.withChange();
    const before = repo.fingerprint();
    const bad = {
      lens_outcomes: { standards: "findings", architecture: "clean", simplify: "clean", spec: "clean" },
      findings: [
        finding({ id: "a", evidence: `It logs ${TOKEN}.` }),
        finding({ id: "a", severity: TOKEN, impact: " " }),
      ],
      score: 9,
    };
    const refusal = await repo.write(bad, ...GOAL, "--base", "nowhere", "--ref", "a..b");
    expect(refusal).toMatchObject({ code: 2, json: { error: { code: "invalid_input" } } });
    expect(new Set(problemPaths(refusal))).toEqual(
      new Set([
        "lens_outcomes.skill_adherence",
        "lens_outcomes.standards",
        "lens_outcomes.spec",
        "findings[1].id",
        "findings[1].severity",
        "findings[1].impact",
        "score",
        "--base",
        "--ref",
      ]),
    );
    expect(refusal.stdout).not.toContain(TOKEN);
    expect(repo.fingerprint()).toEqual(before);
  });

  test.each([
    [["--file", "../outside"], "--file"],
    [["--file", "escape"], "--file"],
    [["--file", ".git/config"], "--file"],
    [[...GOAL, "--source", "/etc/hostname"], "--source"],
    [[...GOAL, "--scope", "../.."], "--scope"],
    [[...GOAL, "--base=--output=x"], "--base"],
    [[...GOAL, "--handoff", "src/limit.js"], "--handoff"],
    [[...GOAL, "--file", "src"], "--goal"],
    [["--goal", TOKEN], "--goal"],
    [["--goal", " "], "--goal"],
    [[], "target"],
    [[...GOAL, "--frobnicate"], "usage"],
  ])("%j is refused as %s", async (flags, path) => {
    const repo = Repo.withChange();
    symlinkSync(scratch(), repo.path("escape"));
    const refusal = await repo.write(result(), ...flags);
    expect([refusal.code, problemPaths(refusal), repo.anchors()]).toEqual([2, [path], []]);
  });

  test.each([
    [{ dir: "../out" }, "dir"],
    [{ dir: ".git/hooks" }, "dir"],
    [{ log: "/tmp/log.md" }, "log"],
    [{ log: "src/limit.js" }, "log"],
    [{ sources: ["a/../../b"] }, "sources[0]"],
    [{ folder: "x" }, "folder"],
    [{ dir: "escape/reports" }, "escape"],
  ])("the setting %j is refused", async (settings, path) => {
    const repo = Repo.withChange({ settings });
    symlinkSync(scratch(), repo.path("escape"));
    const refusal = await repo.write(result(), ...GOAL);
    expect([refusal.code, problemPaths(refusal), repo.anchors()]).toEqual([2, [path], []]);
  });

  test("lint needs no repository: 0 when valid, 1 when not, 2 when unreadable", async () => {
    const folder = new Repo(scratch()).put({ "good.yaml": stringify(CLEAN), "bad.json": "{}" });
    const codes = await Promise.all(
      ["good.yaml", "bad.json", "missing.json"].map(async (file) => (await folder.run("lint", file)).code),
    );
    expect(codes).toEqual([0, 1, 2]);
    expect(await cli(folder.dir, ["list", "--json"])).toMatchObject({
      code: 2,
      json: { error: { code: "not_a_repository" } },
    });
  });

  test("schema prints what a result must hold", async () => {
    const { json } = await cli(scratch(), ["schema", "result", "--json"]);
    expect(json.required).toEqual(["lens_outcomes", "findings"]);
    expect(json.properties.findings.items.properties.severity.enum).toEqual([
      "critical",
      "high",
      "medium",
      "low",
    ]);
  });
});

test("settings under a YAML name are refused, not passed over", async () => {
  const repo = Repo.withChange().put({ ".review-report.yml": "dir: audits\n" });
  expect(problemPaths(await repo.write(result(), ...GOAL))).toEqual([".review-report.yml"]);
});
