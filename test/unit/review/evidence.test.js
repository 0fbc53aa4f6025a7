import { describe, expect, test } from "vitest";
import { readCandidates } from "../../../src/review/candidates/advisory.js";
import { disposeOfCandidates } from "../../../src/review/candidates/candidates.js";
import { FileIndex } from "../../../src/review/skills/citations.js";
import { checkSkillEvidence } from "../../../src/review/skills/evidence.js";
import { at, HEADER, notesOf, planOf, sarif } from "../../support/evidence.js";

const readAll = (document) => readCandidates(document, "file", ["/home/repo", "C:\\repo"]);
const read = (document) => readAll(document).candidates;

describe("candidates", () => {
  test.each([
    [{ uri: "./src/a%20b%C3%A9.js" }, "src/a bé.js:1"],
    [{ uri: "100%.js" }, "100%.js:1"],
    [{ uri: "file:///home/repo/src/a.js" }, "src/a.js:1"],
    [{ uri: "file:///c%3A/repo/src/a.js" }, "src/a.js:1"],
    [{ uri: "src\\a.js" }, "src/a.js:1"],
    [{ uri: "/home/repository/a.js" }, "/home/repository/a.js:1"],
    [{ uri: "a.js", uriBaseId: "%SRCROOT%" }, "a.js:1"],
    [{ uri: "a.js", uriBaseId: "HERE" }, "lib/a.js:1"],
    [{ uri: "a.js", uriBaseId: "SRC" }, "src/a.js:1"],
    [{ index: 0 }, "src/listed.js:1"],
    [{}, null],
  ])("the SARIF location %j is %s", (artifact, location) => {
    const run = {
      originalUriBaseIds: {
        HERE: { uri: "file:///home/repo/lib/" },
        SRC: { uri: "src/", uriBaseId: "CI" },
        CI: { uri: "file:///builds/7/" },
      },
      artifacts: [{ location: { uri: "listed.js", uriBaseId: "SRC" } }],
      results: [at(artifact)],
    };
    expect(read(sarif(run))[0].location).toBe(location);
  });

  test("a place beside the title, and a critical severity, are kept", () => {
    const flat = { title: "T", body: "", priority: "P2", file_path: "src/a.js", line: 3 };
    expect(read({ findings: [flat] })[0].location).toBe("src/a.js:3");
    const critical = { ...at({}), level: "error", properties: { severity: "critical" } };
    expect(read(sarif({ results: [critical] }))[0].severity).toBe("critical");
  });

  test("braces in a SARIF message are unescaped, unless the tool did not escape them", () => {
    const results = [at({}, "Use {{x}}"), at({}, "Use {a: {b}}")];
    expect(read(sarif({ results })).map(({ title }) => title)).toEqual(["Use {x}", "Use {a: {b}}"]);
  });

  test("SARIF rules give levels and messages, and results that find nothing are left out", () => {
    const rule = {
      id: "R1",
      defaultConfiguration: { level: "error" },
      messageStrings: { m: { text: "{0} in {{x}}" } },
    };
    const extensions = [{ name: "pack", rules: [{ id: "X1", properties: { "security-severity": "9.8" } }] }];
    const twin = { ruleId: "R1/sub", message: { text: "Twin" } };
    const candidates = read(
      sarif(
        {
          tool: { driver: { name: "one", rules: [rule] }, extensions },
          results: [
            { ruleIndex: 0, message: { id: "m", arguments: ["Leak"] } },
            { rule: { index: 0, toolComponent: { index: 0 } }, message: { text: "Injection" } },
            twin,
            twin,
            { kind: "pass", message: { text: "Fine" } },
            { baselineState: "absent", message: { text: "Gone" } },
          ],
        },
        { results: [{ message: { text: "Quiet" }, suppressions: [{ justification: "Known" }] }] },
      ),
    );
    expect(
      candidates.map(({ source, rule, severity, title, body }) => [source, rule, severity, title, body]),
    ).toEqual([
      ["one", "R1", "high", "Leak in {x}", ""],
      ["one", "X1", "critical", "Injection", ""],
      ["one", "R1/sub", "high", "Twin", ""],
      ["one", "R1/sub", "high", "Twin", ""],
      ["scan", undefined, "medium", "Quiet", "Suppressed: Known"],
    ]);
    expect(new Set(candidates.map(({ id }) => id)).size).toBe(5);
  });

  test.each([
    [[{ kind: "inSource" }], "no justification given"],
    [[{ status: "accepted", justification: "On purpose." }], "On purpose."],
    [[{ status: "accepted" }, { status: "underReview" }], undefined],
    [[{ status: "rejected" }], undefined],
    [[], undefined],
  ])("the suppressions %j excuse a result with: %s", (suppressions, reason) => {
    const [candidate] = read(sarif({ results: [{ message: { text: "Quiet" }, suppressions }] }));
    expect(candidate.suppressed).toBe(reason);
    expect(disposeOfCandidates([candidate], [], []).problems).toHaveLength(reason ? 0 : 1);
  });

  test("a file that the tool could not read is named, whether or not the tool finished", () => {
    const note = {
      ...at({ uri: "file:///home/repo/src/bad.js" }),
      level: "error",
      message: { text: "Parsing error" },
    };
    const log = (invocation) => sarif({ results: [], invocations: [invocation] });
    expect(() => read(log({ executionSuccessful: false, toolConfigurationNotifications: [note] }))).toThrow(
      expect.objectContaining({
        problems: [
          expect.objectContaining({ message: expect.stringContaining("src/bad.js (Parsing error)") }),
        ],
      }),
    );
    const chatter = { level: "note", message: { text: "Started" } };
    expect(
      readAll(log({ executionSuccessful: true, toolExecutionNotifications: [chatter, note] })).warnings,
    ).toEqual(["scan may not have analysed everything. Its log says: src/bad.js (Parsing error)"]);
  });

  test.each([
    [sarif({}), "runs[0].results"],
    [
      sarif({ results: [], invocations: [{ executionSuccessful: false }] }),
      "runs[0].invocations[0].executionSuccessful",
    ],
    [{ ...sarif({ results: [] }), version: "1.0.0" }, "version"],
    [{ version: "2.1.0", runs: [] }, "runs"],
    [{ findings: [{ title: "T", body: "", priority: "P4" }] }, "findings[0].priority"],
    [{}, "findings"],
  ])("%j is refused at %s", (document, path) => {
    expect(() => read(document)).toThrow(
      expect.objectContaining({ problems: [expect.objectContaining({ path })] }),
    );
  });
});

describe("skill evidence", () => {
  const changed = ["src/new.ts", "app/(shop)/[id]/page.tsx", "docs/a b.md", "s/IMPLEMENTATION-NOTES.md"];
  const index = new FileIndex([
    ...changed,
    "src/old.ts",
    "lib/renew.ts",
    "test/a.js",
    ".agents/skills/tdd/lint.mjs",
  ]);
  const check = (notes, plan = planOf({ T1: ["tdd"] })) =>
    checkSkillEvidence(
      { notesPath: "s/IMPLEMENTATION-NOTES.md", notes, planPath: "s/PLAN.md", plan },
      { index, changed: new Set(changed) },
    );
  const results = (...args) =>
    check(...args).claims.map(({ claim }) => `${claim.task} ${claim.skill} ${claim.result}`);

  test.each([
    ["applied", "`src/new.ts` and `src/old.ts`", "to_verify"],
    ["Applied", "`new.ts:14`, unlike old.ts", "to_verify"],
    ["applied", "`old.ts`, `a || b`, `new.ts`", "to_verify"],
    ["applied", "`old.ts`, `app/(shop)/[id]/page.tsx`", "to_verify"],
    ["applied", "`old.ts`, `docs/a b.md`", "to_verify"],
    ["applied", "`old.ts` and all of `src/`", "to_verify"],
    ["applied", "`old.ts` and `src/*.ts`", "to_verify"],
    ["applied", "`Schema.decode`, `test` task, `encode`/`decode`, `ghost.ts`", "to_verify"],
    ["applied", "`lint.mjs` is clean", "to_verify"],
    ["loaded", "`src/old.ts`", "to_verify"],
    ["**Not applicable**", "No logic changed", "to_verify"],
    ["`applied`", "`src/old.ts:3-9` uses `Schema.decode`", "contradicted"],
    ["applied", "In renew.ts.", "contradicted"],
    ["applied", "[here](../src/old.ts#L3), as IMPLEMENTATION-NOTES.md says", "contradicted"],
    ["applied", "`npx vitest run test/a.js`", "contradicted"],
    ["applied in part", "`src/new.ts`", "unknown_status"],
    ["", "`src/new.ts`", "unknown_status"],
    ["not_applicable", "n/a", "no_reason"],
    ["✅ Applied", "`src/old.ts`", "contradicted"],
    ["N/A", "No logic changed", "to_verify"],
    ["applied", "docs/a b.md, per old.ts", "to_verify"],
  ])("%s with %s is %s", (status, how, expected) => {
    expect(results(notesOf(`| T1 | tdd | ${status} | ${how} |`))).toEqual([`T1 tdd ${expected}`]);
  });

  test("each planned task and skill needs exactly one row, however the cells are typed", () => {
    const rows =
      "| t1: A task | `TDD`, $types and seams | loaded | |\n\n| | | | |\n| T2–T3 | tdd | loaded | |\n| T1 | tdd | loaded | |";
    const plan = `${planOf({ T1: ["tdd", "types"], T2: ["tdd"], T3: ["tdd"], T10: ["tdd"] })}\n\`\`\`\n${planOf({ T4: ["tdd"] })}\n\`\`\``;
    expect(results(notesOf(rows), plan)).toEqual([
      "T1 tdd to_verify",
      "T1 types to_verify",
      "T1 seams extra",
      "T2 tdd to_verify",
      "T3 tdd to_verify",
      "T1 tdd repeated",
      "T10 tdd missing",
    ]);
    expect(check(notesOf(rows), plan).claims[5].claim.location).toBe("s/IMPLEMENTATION-NOTES.md:11");
  });

  const ROW = "| T1 | tdd | applied | `old.ts` |";
  test.each([
    ["a shorter heading, and no line end after the last row", `## Skill evidence\n\n${HEADER}\n${ROW}`],
    ["a comment between rows", notesOf(`| | | | |\n<!-- later -->\n${ROW}`)],
    [
      "a title row",
      notesOf(`| Task | Skill | Status | How/where |\n${ROW}`, "| Skills used | | | |\n|-|-|-|-|"),
    ],
    ["a Notes column", notesOf(`| 1 ${ROW}`, "| # | Task | Skill | Status | Notes |\n|-|-|-|-|-|")],
    ["a task named only in the row above", notesOf(`| T1 | - | | |\n${ROW.replace("T1", "")}`)],
    ["a task in words", notesOf(ROW.replace("T1", "Task 1"))],
  ])("notes with %s are read", (_name, notes) => {
    expect(results(notes)).toEqual(["T1 tdd contradicted"]);
  });

  test.each([
    "### T1: A task\n\n- **implementation_skill_guidance**: `tdd`, `types`\n",
    "### T1: A task\n\n- **implementation_skill_guidance**:\n  - `tdd`\n    - `no-skill` is a remark\n  - `types`: why\n",
    planOf({ "Task 1": ["tdd", "types"] }),
  ])("the plan %j is read", (plan) => {
    expect(results("# Notes\n", plan)).toEqual(["T1 tdd missing", "T1 types missing"]);
  });

  test("guidance under no task is a warning", () => {
    expect(check("# Notes\n", planOf({ "First step": ["tdd"] })).warnings).toEqual([
      expect.stringContaining("so it was not checked: line 4"),
    ]);
  });

  test("no-break spaces are spaces, and a table past the limit is refused", () => {
    const pasted = (text) => text.replaceAll(" ", "\u00a0");
    expect(results(pasted(notesOf("| T1 | tdd | loaded | |")), pasted(planOf({ T1: ["tdd"] })))).toEqual([
      "T1 tdd to_verify",
    ]);
    expect(() => check(notesOf("| T1-T200 | tdd | loaded | |\n".repeat(51)))).toThrow(
      expect.objectContaining({
        problems: [{ path: "s/IMPLEMENTATION-NOTES.md", message: expect.stringContaining("limit") }],
      }),
    );
  });

  test("a fifth column holds the reason", () => {
    const header = "| Task | Skill | Status | How/where | Not-applicable reason |\n|-|-|-|-|-|";
    const rows =
      "| T1 | tdd | not_applicable | | Only text changed |\n| T2 | tdd | not_applicable | `old.ts` | - |";
    expect(results(notesOf(rows, header), planOf({ T1: ["tdd"], T2: ["tdd"] }))).toEqual([
      "T1 tdd to_verify",
      "T2 tdd no_reason",
    ]);
  });

  test("a table that cannot be read, or a missing plan, is said and never passed over", () => {
    const broken = check(notesOf("| T1 | tdd |", "| Task | Skill |\n| --- | --- |"));
    expect(broken.claims[0].claim.result).toBe("missing");
    expect(broken.warnings).toEqual([expect.stringContaining("has no table with the columns")]);
    expect(check(notesOf("| T1 | tdd | loaded | |"), null).warnings).toEqual([
      expect.stringContaining("no s/PLAN.md"),
    ]);
  });
});
