import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { identifyFindings } from "../../../src/records/five-lens/result.js";
import { readReviewResult } from "../../../src/review/input/read.js";
import { parseSettings } from "../../../src/settings/settings.js";
import { parseJson } from "../../../src/util/json.js";
import { finding, result } from "../../support/repo.js";

const CLEAN = result([finding({ evidence: "Two\nlines, and\n```\na fence\n```" })], {
  summary: "One finding.",
});
const JSON_TEXT = JSON.stringify(CLEAN, null, 2);
const FENCE = "```";

const read = async (input) => (await readReviewResult({ result: input })).value;
const fenced = (text, tag = "json") => `${FENCE}${tag}\n${text}\n${FENCE}`;
const SAMPLE = fenced("if (count <= max) { allow({ findings: [] }); }", "js");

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
    ["a sentence before it", `Here is the result:\n\n${JSON_TEXT}`],
    ["a sentence on its line", `[Done] Result: ${JSON.stringify(CLEAN)}.`],
    ["a heading that is one of its keys", `Findings:\n- One.\n\n${JSON_TEXT}`],
    ["a comment above it", `// mine\n${JSON_TEXT}`],
    [
      "thinking that holds a draft",
      `<thinking>\n${fenced(JSON.stringify(result()))}\n</thinking>\n${JSON_TEXT}`,
    ],
    ["thinking before YAML", `<think>Hm: {"a"</think>\n${stringify(CLEAN)}`],
    ["tags around it", `<answer>\n${JSON_TEXT}\n</answer>`],
    [
      "code samples before it",
      `${SAMPLE}\n${fenced('{"retries": 3}')}\n${fenced("npm test", "")}\n${fenced(JSON_TEXT)}`,
    ],
    ["an unclosed brace in the prose", `The line {"a": 1 lacks a brace.\n\n${JSON_TEXT}`],
    ["a fence in a list item", `1. Result:\n\n${fenced(JSON_TEXT).replace(/^/gm, "   ")}`],
    ["a fence of another language", fenced(JSON_TEXT, "javascript")],
    ["a null reason for giving up", { ...CLEAN, could_not_review: null }],
    ["Claude Code's wrapper", { type: "result", subtype: "success", result: fenced(JSON_TEXT) }],
    [
      "a line of log above a wrapper",
      `Loaded credentials.\n${JSON.stringify({ session_id: "s", response: JSON_TEXT })}`,
    ],
    [
      "a line of log below a wrapper",
      `${JSON.stringify([{ type: "result", result: JSON_TEXT }], null, 1)}\nUpdate available!`,
    ],
    ["Gemini's wrapper", { session_id: "s", response: `Done.\n${JSON_TEXT}`, stats: {} }],
    ["YAML in a fence", `${FENCE}yaml\n${stringify(CLEAN)}${FENCE}`],
    [
      "keywords in another case",
      JSON_TEXT.replace('"high"', '"High"')
        .replace('"clean"', '"CLEAN"')
        .replaceAll('"spec"', '"Spec"')
        .replace("skill_adherence", "Skill Adherence"),
    ],
  ])("%s gives the same result", async (_name, input) => {
    expect(await read(input)).toEqual(CLEAN);
  });

  test.each([
    [`${JSON_TEXT}\n\nI could not open\nthe file.`, "I could not open the file."],
    [`${fenced(JSON_TEXT)}\n${fenced("a = 1", "py")}`, "```py a = 1 ```"],
    [`${JSON_TEXT} My key is ghp_${"a".repeat(36)}`, expect.not.stringContaining("aaaaaaaa")],
    [{ type: "result", structured_output: CLEAN, result: "I skipped a file." }, "I skipped a file."],
    [`${JSON.stringify({ type: "result", result: JSON_TEXT })}\nOne file is unread.`, "One file is unread."],
  ])("text after the answer is a warning %#", async (input, shown) => {
    const { value, warnings } = await readReviewResult({ result: input });
    expect([
      value,
      warnings.map((text) => text.replace(/^The reviewer wrote (?:after|beside) its answer: /, "")),
    ]).toEqual([CLEAN, [shown]]);
  });

  const spoken = (text) => JSON.stringify({ type: "item.completed", item: { type: "agent_message", text } });
  const denial = { tool_name: "Read", tool_input: { file_path: "a.js" } };
  const stream = (...events) => events.map((event) => JSON.stringify(event)).join("\n");
  const claudeSays = (...content) => ({ type: "assistant", message: { content } });
  const [words, looks] = [
    { type: "text", text: "Do not merge." },
    { type: "tool_use", name: "Read" },
  ];
  const answers = { type: "tool_use", name: "StructuredOutput" };
  const passing = { type: "result", structured_output: result(), result: JSON.stringify(result()) };
  const codex = (...lines) =>
    [...lines, spoken(JSON.stringify(result())), '{"type":"turn.completed"}'].join("\n");
  const gemini = (content) => ({ type: "message", role: "assistant", content });

  test.each([
    [codex(spoken(JSON_TEXT)), "more findings in an earlier answer"],
    [codex(spoken("Do not merge.")), "Do not merge."],
    [{ ...passing, result: JSON_TEXT }, "more findings in an earlier answer"],
    [stream(claudeSays(looks), claudeSays(words, answers), passing), "Do not merge."],
    [stream(claudeSays(answers), claudeSays(words), passing), "Do not merge."],
  ])("a wrapper cannot hide why a clean answer is in doubt %#", async (input, cause) => {
    expect(await problemsOf(input)).toContain(cause);
  });

  test.each([
    [stream(claudeSays(words, looks), claudeSays(answers), passing)],
    [codex(spoken("Do not merge."), stream({ type: "item.completed", item: { type: "command_execution" } }))],
    [
      stream(gemini("Do not merge."), { type: "tool_result" }, gemini(JSON.stringify(result())), {
        type: "result",
        status: "success",
      }),
    ],
  ])("what was said before the last look at the checkout is kept %#", async (input) => {
    expect((await readReviewResult({ result: input })).remarks).toEqual([
      "The reviewer wrote earlier: Do not merge.",
    ]);
  });

  test("a tool call that was refused is a warning", async () => {
    expect(
      (await readReviewResult({ result: { ...passing, permission_denials: [denial] } })).warnings,
    ).toEqual(['The reviewer was refused by its agent: Read {"file_path":"a.js"}']);
  });

  test("all that stands before the answer is kept, and a tag around it is nothing", async () => {
    const before = `<think>I cannot read this.</think>\n${SAMPLE}\nHere:`;
    expect((await readReviewResult({ result: `${before}\n${JSON_TEXT}` })).remarks).toEqual([
      `The reviewer wrote before its answer: ${before}`,
    ]);
    expect((await readReviewResult({ result: `<a>\n${JSON.stringify(result())}\n</a>\n` })).remarks).toEqual(
      [],
    );
  });

  test.each([
    [
      "two blocks",
      `${fenced(JSON_TEXT)}\n${fenced(JSON.stringify(result()))}`,
      "holds 2 answers, on lines 1, ",
    ],
    ["a block and a bare answer", `${fenced(JSON_TEXT)}\nOr: ${JSON.stringify(result())}`, "2 answers"],
    ["a broken answer and a sound one", `{'findings': []}\n\n${JSON_TEXT}`, "2 answers"],
    ["a second answer that is cut off", `${JSON_TEXT}\nNo, wait:\n{"lens_out`, "2 answers"],
    ["YAML and JSON", `${stringify(CLEAN)}\n${JSON.stringify(result())}`, "an answer in YAML, and another"],
    [
      "a bracket that comes too early",
      `${JSON.stringify(result())}, ${JSON.stringify(finding())}]}`,
      "after its last closing bracket",
    ],
    ["cut-off JSON after prose", `Here:\n${JSON_TEXT.slice(0, -20)}`, "cut off"],
    ["cut-off thinking", `<thinking>\n${JSON_TEXT}`, "thinking on line 1 is never closed"],
    ["thinking alone", `<thinking>\n${JSON_TEXT}\n</thinking>`, "no answer after it"],
    [
      "a trailing comma",
      `Hi\n${JSON_TEXT.replace('"findings"\n', '"findings",\n')}`,
      "line 8 has a trailing comma before }",
    ],
    ["single quotes", JSON_TEXT.replaceAll('"', "'"), "line 2 has single quotes"],
    ["a no-break space", JSON_TEXT.replace("  ", "\u00a0"), "no-break space"],
    ["too many pieces", `x\n${"{\n\n".repeat(1e6)}`, "limit of 10000 code blocks"],
    [
      "a finding outside the answer",
      `${fenced(JSON.stringify(finding()))}\n${JSON.stringify(result())}`,
      "2 answers",
    ],
    [
      "an answer as a program's literal",
      `${fenced("{ findings: [{ a: 1 }] }", "js")}\n${JSON_TEXT}`,
      "2 answers",
    ],
    ["a service's error", { type: "error", error: { message: "Overloaded" } }, "Overloaded"],
    ["no outcomes", { findings: [] }, "says clean or findings for each of standards, skill_adherence"],
    ["curly quotes", JSON_TEXT.replace('"high"', "“high”"), "curly quotes"],
    ["a key with no quotes", JSON_TEXT.replace('"findings":', "findings:"), "put every key in double quotes"],
    ["Python's None", JSON_TEXT.replace('"One finding."', "None"), "Python's None"],
    ["a line break in a text", JSON_TEXT.replace("Two\\n", "Two\n"), "a line break or a tab inside a text"],
    ["a lone backslash", JSON_TEXT.replace("Two", "\\d+"), "has \\d in a text"],
    ["a quote in a text", JSON_TEXT.replace("Two", 'a "b" c'), "a quote inside a text"],
    ["Markdown", "# Review\n\n**File:** `a.js`\n\nVerdict: no.", "is Markdown"],
    ["Markdown with code", `# Review\n\n${SAMPLE}\n\nRequest changes.`, "is Markdown"],
    [
      "a reason for giving up",
      { ...CLEAN, could_not_review: "No access." },
      "could not do the work: No access.",
    ],
    ["an agent's error", { type: "result", is_error: true, result: "Not logged in" }, "Not logged in"],
    ["a comment in JSON", JSON_TEXT.replace("{\n", "{\n  // mine\n"), "has a comment"],
    ["a deal review", "negotiation_id: lease", "add --gate deal"],
    ["a product review", "combined_verdict: continue", "add --gate product"],
    ["cut-off JSON", JSON_TEXT.slice(0, -20), "cut off"],
    [
      "a fence inside a text",
      fenced(JSON_TEXT.replace("Two\\n", "Two\n```js\na\n```\n")),
      "a line break or a tab inside a text",
    ],
    ["a pattern that YAML takes for an alias", "findings:\n- *.md\n", "starts with * or ! in quotes"],
    ["one that it takes for a tag", "findings:\n- !docs/\n", "starts with * or ! in quotes"],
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
    ["too many YAML values", `findings:\n${"- 1\n".repeat(500_001)}`, "500000 values"],
    ["too many bytes", " ".repeat(10 * 1024 * 1024 + 1), "10 MiB"],
    ["deep JSON", "[".repeat(1e6), "nested deeper"],
    ["deep YAML", `a: ${"[".repeat(1e6)}`, "nested deeper"],
    ["an alias that contains itself", "a: &a [*a]", "alias"],
  ])("%s is refused, with its cause", async (_name, input, cause) => {
    expect(await problemsOf(input)).toContain(cause);
  });

  test("a credential is masked, however long it is", async () => {
    const { findings } = await read(result([finding({ evidence: `sk-ant-${"a".repeat(9e6)}` })]));
    expect(findings[0].evidence.slice(0, 8)).toBe("[masked]");
  });

  test("prose about a credential is no credential", async () => {
    const evidence =
      "The ghp_ token, risk-assessment-and-mitigation-plan-for-q3 and postgres://user:password@db are logged.";
    expect((await read(result([finding({ evidence })]))).findings[0].evidence).toBe(evidence);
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
  expect((await read(yaml)).findings).toMatchObject([
    { impact: "Order #42 is charged twice", action: "Charge once" },
  ]);
});

describe("a file that is no model's answer holds its document and nothing else", () => {
  const settings = '{ "dir": "audit" }';
  const refusalOf = (text) => parseSettings(Buffer.from(text)).catch((thrown) => thrown.problems[0].message);

  test.each([settings, `\ufeff${settings}\r\n`, "# Ours\ndir: audit\n"])("%j is read", async (text) => {
    expect((await parseSettings(Buffer.from(text))).dir).toBe("audit");
  });

  test.each([
    [fenced(settings), "has a code fence on line 1"],
    [`Our settings:\n\n${fenced(settings)}\n`, "has a code fence on line 3"],
    [`${settings}\nThat is all.`, "line 2 has That after its last closing bracket"],
    [`// Ours\n${settings}`, "line 1 has a comment"],
  ])("%j is refused", async (text, cause) => {
    expect(await refusalOf(text)).toContain(cause);
  });
});

test("JSON that ends anywhere before its last bracket is said to be cut off", () => {
  const whole = '{"a": [1, -2.5e+3, true, {"b": "x\\n\\u00e9"}], "c": {}}';
  const causes = [...whole].map((_, end) => parseJson(whole.slice(0, end)).problems[0].message);
  expect([...new Set(causes)]).toEqual(["is cut off: the JSON ends before its last closing bracket"]);
});
