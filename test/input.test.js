import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { readReviewResult } from "../src/document/read.js";
import { identifyFindings } from "../src/kinds/five-lens/result.js";
import { cli, finding, problemPaths, Repo, result, scratch } from "./support/repo.js";

const GOAL = ["--goal", "g"];
const CLEAN = result([finding({ evidence: "Two\nlines, and\n```\na fence\n```" })], {
  summary: "One finding.",
});
const JSON_TEXT = JSON.stringify(CLEAN, null, 2);
const FENCE = "```";
const TOKEN = `ghp_${"a1B2".repeat(9)}`;

async function problemsOf(input) {
  const error = await readReviewResult({ result: input }).catch((thrown) => thrown);
  expect(error.code).toBe("invalid_input");
  return error.problems.map(({ path, message }) => `${path} ${message}`).join("\n");
}

describe("a result as people and models save it", () => {
  test.each([
    ["CRLF", JSON_TEXT.replaceAll("\n", "\r\n")],
    ["a byte-order mark", Buffer.from(`\ufeff${JSON_TEXT}`)],
    ["YAML", stringify(CLEAN)],
    ["YAML with CRLF", `---\n${stringify(CLEAN)}`.replaceAll("\n", "\r\n")],
    [
      "a fence with a sentence before it",
      `Here is my review:\n\n${FENCE}json\n${JSON_TEXT}\n${FENCE}\nI hope it helps.`,
    ],
    ["YAML in a fence", `${FENCE}yaml\n${stringify(CLEAN)}${FENCE}`],
    [
      "keywords in another case",
      JSON_TEXT.replace('"high"', '"High"')
        .replace('"clean"', '"CLEAN"')
        .replaceAll('"spec"', '"Spec"')
        .replace("skill_adherence", "Skill Adherence"),
    ],
  ])("%s gives the same result", async (_name, input) => {
    expect(await readReviewResult({ result: input })).toEqual(CLEAN);
  });

  test.each([
    ["two blocks", `${FENCE}\n${JSON_TEXT}\n${FENCE}\n${FENCE}\n{}\n${FENCE}`, "2 code blocks"],
    ["a comment above JSON", `// mine\n${JSON_TEXT}`, "has a comment"],
    ["a comment in JSON", JSON_TEXT.replace("{\n", "{\n  // mine\n"), "has a comment"],
    ["a deal review", "negotiation_id: lease", "add --gate deal"],
    ["a product review", "combined_verdict: continue", "add --gate product"],
    ["cut-off JSON", JSON_TEXT.slice(0, -20), "cut off"],
    ["an unclosed fence", `${FENCE}json\n${JSON_TEXT}`, "never closed"],
    [
      "a repeated key",
      JSON_TEXT.replace('"severity"', '"severity": "low", "sev\\u0065rity"'),
      "findings[0].severity is given more than once",
    ],
    ["a repeated YAML key", `${stringify(CLEAN)}findings: []\n`, "findings is given more than once"],
    ["a key repeated in another case", { ...CLEAN, Findings: [] }, "findings is given more than once"],
    ["two YAML documents", `${stringify(CLEAN)}---\n${stringify(CLEAN)}`, "more than one"],
    ["empty output", " \n", "is empty"],
    ["prose", "Looks good to me", "must be an object"],
    [
      "an unknown keyword",
      result([finding({ severity: "major" })]),
      'findings[0].severity is "major"; allowed: critical, high, medium, low',
    ],
    ["UTF-16", Buffer.from(`\ufeff${JSON_TEXT}`, "utf16le"), "UTF-8"],
    ["too many findings", result(Array(10_001).fill(finding())), "the limit is 10000"],
    ["too many JSON values", `[${"1,".repeat(500_000)}1]`, "500000 values"],
    ["too many YAML values", "- 1\n".repeat(500_001), "500000 values"],
    ["a very long credential", result([finding({ evidence: `sk-ant-${"a".repeat(9e6)}` })]), "credential"],
    ["too many bytes", " ".repeat(10 * 1024 * 1024 + 1), "10 MiB"],
    ["deep JSON", "[".repeat(1e6), "nested deeper"],
    ["deep YAML", `a: ${"[".repeat(1e6)}`, "nested deeper"],
    ["an alias that contains itself", "a: &a [*a]", "alias"],
  ])("%s is refused, with its cause", async (_name, input, cause) => {
    expect(await problemsOf(input)).toContain(cause);
  });

  test("prose about a credential is no credential", async () => {
    const evidence =
      "The ghp_ token, risk-assessment-and-mitigation-plan-for-q3 and postgres://user:password@db are logged.";
    expect((await readReviewResult({ result: result([finding({ evidence })]) })).findings[0].evidence).toBe(
      evidence,
    );
  });

  test("a derived id survives a moved line, and twins get a suffix", () => {
    const [first, twin, other] = identifyFindings([
      finding(),
      finding({ location: "src/limit.js:9" }),
      finding({ location: "b.js:1" }),
    ]);
    expect(identifyFindings([finding({ location: "src/limit.js:40-44" })])[0].id).toBe(first.id);
    expect(twin.id).toBe(`${first.id}-2`);
    expect(other.id).not.toContain(first.id);
  });
});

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
        "findings[0].evidence",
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

test("in YAML, #42 is part of a text, and a comment is not", async () => {
  const yaml = stringify(result([finding({ impact: "IMPACT", action: "ACTION" })]))
    .replace("IMPACT", "Order #42 is charged twice")
    .replace("ACTION", "Charge once # for now");
  expect((await readReviewResult({ result: yaml })).findings).toMatchObject([
    { impact: "Order #42 is charged twice", action: "Charge once" },
  ]);
});

test("settings under a YAML name are refused, not passed over", async () => {
  const repo = Repo.withChange().put({ ".review-report.yml": "dir: audits\n" });
  expect(problemPaths(await repo.write(result(), ...GOAL))).toEqual([".review-report.yml"]);
});
