import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { readReviewResult } from "../../../src/document/read.js";
import { identifyFindings } from "../../../src/kinds/five-lens/result.js";
import { finding, result } from "../../support/repo.js";

const CLEAN = result([finding({ evidence: "Two\nlines, and\n```\na fence\n```" })], {
  summary: "One finding.",
});
const JSON_TEXT = JSON.stringify(CLEAN, null, 2);
const FENCE = "```";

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

test("in YAML, #42 is part of a text, and a comment is not", async () => {
  const yaml = stringify(result([finding({ impact: "IMPACT", action: "ACTION" })]))
    .replace("IMPACT", "Order #42 is charged twice")
    .replace("ACTION", "Charge once # for now");
  expect((await readReviewResult({ result: yaml })).findings).toMatchObject([
    { impact: "Order #42 is charged twice", action: "Charge once" },
  ]);
});
