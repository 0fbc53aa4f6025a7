import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { concludeContract } from "../../../src/kinds/contract/kind.js";
import { checkAnswer } from "../../../src/kinds/contract/rules/answer.js";
import { conclude, retainedResult } from "../../../src/kinds/contract/rules/conclude.js";
import { fragmentsOf, parseContract } from "../../../src/kinds/contract/rules/contract.js";
import { readConventions } from "../../../src/kinds/contract/rules/conventions.js";
import { encodeFindingsFile, noPrior, readPrior } from "../../../src/kinds/contract/rules/findings-file.js";
import { fingerprintOf } from "../../../src/kinds/contract/rules/fingerprint.js";
import { applyDecisions, mergeFindings } from "../../../src/kinds/contract/rules/merge.js";
import { findingsPage } from "../../../src/kinds/contract/rules/page.js";
import { planVerify } from "../../../src/kinds/contract/rules/plan.js";
import { stampContract } from "../../../src/kinds/contract/rules/stamp.js";
import { validateContract } from "../../../src/kinds/contract/rules/validation.js";
import { behavior, CONTRACT, criticFinding, edited, withFields } from "../../support/contract.js";

const parse = (text) => parseContract(Buffer.from(text), "c.md", "hint");
const settings = (conventions) => readConventions({ conventions }, "repos.yml", "hint");
const check = (text, conventions) => validateContract(parse(text), settings(conventions));
const found = (text, conventions) =>
  check(text, conventions).deterministicFindings.map(
    ({ id, severity, fragmentRef }) => `${id} ${severity} ${fragmentRef}`,
  );
const key = (text) => fingerprintOf(parse(text)).content;
const change = (from, to) => edited(CONTRACT, from, to);
const BUDGET = /- perfBudget:\n.*\n.*\n/;
const STATES = /- commsStates:\n(?: {4}.*\n)+/;
const EVENT = /- instrumentation:\n.*\n.*\n/;

function problemsOf(work) {
  try {
    work();
  } catch (error) {
    expect(error.code).toBe("invalid_input");
    return error.problems.map(({ path, message }) => `${path} ${message}`).join("\n");
  }
  throw new Error("It was not refused.");
}

test("a heading in a terminal's colours is refused by its cause", () => {
  expect(problemsOf(() => parse(change("### B2", "\u001b[32m### B2")))).toContain("colour code");
});

describe("criteria in a table", () => {
  const withTable = (...rows) => change(/- AC1.*gone\.\n/s, `${rows.join("\n")}\n`);
  const [first, second] = [
    ["an article,", "the reader pins it,", "it is first in the list."],
    ["a pinned article,", "the reader unpins it,", "it is gone."],
  ];
  const sentence = ([given, when, then]) => `Given ${given} when ${when} then ${then}`;

  test.each([
    [
      "| ID | Behavior | Criterion |",
      "|---|---|---|",
      `| AC1 | B1 | ${sentence(first)} |`,
      `| AC2 | B2 | ${sentence(second)} |`,
    ],
    [
      "**Behaviour** | Acceptance criterion | #",
      ":-- | :-: | --:",
      `\`B1\` | ${sentence(first)} | **ac-1**`,
      `b2 | ${sentence(second)} | AC 2`,
    ],
    [
      "|ID|Covers|Given|when|then|",
      "|-|-|-|-|-|",
      `|AC1|B1|${first.join("|")}|`,
      "||||||",
      "",
      `|AC2|B2|${second.join("|")}|`,
    ],
    ["| Criterion |", "| --- |", `| AC1 (B1): ${sentence(first)} |`, "", `1. AC2 (B2): ${sentence(second)}`],
  ])("%s reads as the list does", (...rows) => {
    expect(parse(withTable(...rows)).criteria).toEqual(parse(CONTRACT).criteria);
  });

  test("a row with no id is refused by its line", () => {
    for (const id of ["AC1", "1"]) {
      const text = withTable(
        "| ID | Behavior | Criterion |",
        "|-|-|-|",
        `| ${id} | B1 | One |`,
        "| | B2 | Two |",
      );
      const line = text.split("\n").indexOf("| | B2 | Two |") + 1;
      expect(problemsOf(() => parse(text))).toContain(`c.md:${line} this row of the criteria has no id`);
    }
  });

  test("a bar that would hide the end of a row is refused, and an escaped one is text", () => {
    const withText = (text) =>
      withTable("| ID | Behavior | Criterion |", "|-|-|-|", `| AC1 | B1 | ${text} |`);
    expect(problemsOf(() => parse(withText("Pinned | unpinned")))).toContain("more cells than its header");
    expect(parse(withText("Pinned \\| unpinned")).criteria).toMatchObject([{ text: "Pinned | unpinned" }]);
  });

  test("another column does not fill an empty criterion", () => {
    const rows = ["| AC1 | B1 | | High |", "| AC2 | B2 | Two | Low |"];
    const text = withTable("| ID | Behavior | Criterion | Priority |", "|-|-|-|-|", ...rows);
    expect(parse(text).criteria).toMatchObject([{ text: "" }, { text: "Two (Priority: Low)" }]);
  });

  test.each([
    ["Expected result | Priority", " | High", ""],
    ["Expected result | Priority", "TBD | High", "TBD"],
    ["Criterion | Priority", "TBD | High", "TBD"],
    ["Given | When", "TBD | TBD", "TBD"],
    ["Expected result | Priority", "It is first | High", "(Expected result: It is first) (Priority: High)"],
  ])("under the titles %s, the cells %s are the text %j", (titles, cells, text) => {
    const table = withTable(`| ID | Behavior | ${titles} |`, "|-|-|-|-|", `| AC1 | B1 | ${cells} |`);
    expect(parse(table).criteria).toMatchObject([{ text }]);
  });

  test("a table of examples stays part of its criterion", () => {
    const text = change("it is gone.\n", "it is gone.\n\n  | Pins | Left |\n  |-|-|\n  | 2 | 1 |\n");
    expect(parse(text).criteria).toMatchObject([
      { id: "AC1" },
      { text: expect.stringContaining("| 2 | 1 |") },
    ]);
  });
});

describe("reading", () => {
  test.each([
    ["CRLF and a byte-order mark", `\ufeff${CONTRACT.replaceAll("\n", "\r\n")}`],
    ["a space after ---", change(/^---$/gm, "--- ")],
    [
      "an HTML comment",
      change("- perfBudget:", "<!-- check this:\n### B7. Old\n-->\n- perfBudget: <!-- ms -->"),
    ],
    ["* bullets", change(/^- /gm, "* ")],
    ["two-space nesting", change(/^ {4}/gm, "  ")],
    ["no-break spaces", change(/ /g, "\u00a0")],
    ["tabs", change(/^ {4}/gm, "\t")],
    ["nested bullets", change(/^ {4}/gm, "  - ")],
    ["keys under one bullet", change(/^- (instrumentation|perfBudget|commsStates)/gm, "  $1")],
    ["bold and capital keys", edited(change("- platforms: [web]", "- **Platforms:** Web"), "ttiMs", "TtiMs")],
    ["## Acceptance Criteria", change("criteria", "Criteria")],
    ["**AC1**", change(/AC(\d)/g, "**AC$1**")],
    ["**AC1 (B1):**", change(/(AC\d \(B\d\):)/g, "**$1**")],
    ["1. AC1", change(/- AC(\d)/g, "$1. AC$1")],
    ["- [ ] AC1", change(/- AC/g, "- [ ] AC")],
    ["B-2", change(/B2([.)])/g, "B-2$1")],
    ["### Behavior 2:", change("### B2.", "### Behavior 2:")],
    ["sections with one #", change(/^## /gm, "# ")],
    ["square brackets", change("(B1)", "[b1]")],
    ["### B2:", change("### B2.", "### B2:")],
    ["#### B2", change("### B2.", "#### B2 —")],
    ["platforms: web", change("\nplatforms: [web]", "\nplatforms: web")],
    ["reordered keys", change(/( {4}ttiMs.*\n)(.*\n)/, "$2$1").replace(/(id: .*\n)(.*\n)/, "$2$1")],
    ["a re-wrapped criterion", change("it,\n  then it", "it, then\n    it")],
  ])("%s is the same contract", (_name, text) => {
    expect(found(text)).toEqual([]);
    expect(key(text)).toBe(key(CONTRACT));
  });

  test("prose around the fields hides none of them, and is content", () => {
    const text = change(
      "- perfBudget:",
      "Note: this is key: really.\n\n- see the mock-up\n- why: a: b\n- perfBudget:",
    );
    expect(found(text)).toEqual([]);
    expect(parse(text).behaviors[0]).toMatchObject({
      fields: parse(CONTRACT).behaviors[0].fields,
      prose: "Note: this is key: really.\n- see the mock-up\n- why: a: b",
    });
    expect(key(text)).not.toBe(key(CONTRACT));
  });

  test("a heading or a criterion in a code fence is text", () => {
    const { behaviors, criteria } = parse(
      change("## Out of", "```\n### B3. Example\n- AC3 (B3): x\n```\n\n## Out of"),
    );
    expect([...behaviors, ...criteria].map(({ id }) => id)).toEqual(["B1", "B2", "AC1", "AC2"]);
  });

  test.each(
    [
      ["# Title\n", /^c.md:1 there is no frontmatter/],
      ["---\nid: A\n", /^c.md:1 the frontmatter is never closed/],
      [change("title: Reading list", "title: Reading: list"), /^c.md:3 the frontmatter is not valid YAML/],
      [withFields("id: again"), /^c.md:8 id is given more than once/],
      [change('"Pinning"', "Pinning: now"), /^c.md:29 B1's commsStates is not valid YAML/],
      [change("    p95", "   p95"), /^c.md:26 B1's perfBudget is not valid YAML/],
      [
        change("- perfBudget:", "- platforms: [ios]\n- perfBudget:"),
        /^c.md:24 B1 has platforms more than once/,
      ],
      [change("0.9", "high"), /^c.md:9 confidenceScore is "high"/],
      [change("0.9", "90"), /confidenceScore is 90/],
      [withFields("changeType: chore\ntouchesAuth: not yet"), /:8 changeType is "chore".*\n.*:9 touchesAuth/],
      [change("## Behaviors", "```\n## Behaviors"), /^c.md:16 this code block is never closed/],
      [change("## Behaviors", "<!--\n## Behaviors"), /^c.md:16 this comment is never closed/],
      [CONTRACT + "\n".repeat(10_000), /limit of 10000 lines/],
      [CONTRACT + "x".repeat(1 << 20), /larger than the limit of 1 MiB/],
    ].map(([text, cause]) => [cause, text]),
  )("refuses with %s", (cause, text) => {
    expect(problemsOf(() => parse(text))).toMatch(cause);
  });

  test("loose values get their obvious reading", () => {
    expect(check(withFields("touchesAuth: no\nchangeType: bugfix"))).toMatchObject({
      changeType: "bug-fix",
      sizing: { complexity: "small" },
    });
    expect(settings({ maxFixIterations: "2", criticAdvisor: "yes" })).toMatchObject({
      maxFixIterations: 2,
      criticAdvisor: true,
    });
    expect(parse(change("0.9", "85%")).confidenceScore).toBe(0.85);
  });

  test("any damage gives a contract or an input error, and a contract can be stamped", () => {
    const piece = fc.constantFrom(
      "\n",
      "\u00a0",
      "- ",
      ": ",
      "```",
      "<!--",
      "### B1. ",
      "[",
      "{",
      '"',
      "  ",
      "&a ",
      "*a",
      "#",
      "---\n",
      "? ",
      "|\n",
    );
    fc.assert(
      fc.property(fc.array(fc.tuple(fc.nat(CONTRACT.length), piece), { maxLength: 3 }), (edits) => {
        const text = edits.reduce((sum, [at, added]) => sum.slice(0, at) + added + sum.slice(at), CONTRACT);
        let before;
        try {
          before = key(text);
        } catch (error) {
          return error.code === "invalid_input";
        }
        return (
          key(stampContract(text, { status: "verifying", complexity: "small", lockedBy: "a: b" })) === before
        );
      }),
      { numRuns: 300, seed: 7 },
    );
  });
});

describe("deterministic checks", () => {
  test.each([
    [["INS-001 blocker B1"], change(EVENT, "")],
    [[], change(EVENT, "- instrumentation: none\n")],
    [["INS-001 blocker B1"], change("pin_B1", "TBD")],
    [["PERF-001 warning B1"], change(BUDGET, "")],
    [["PERF-001 warning B1"], change(BUDGET, "- perfBudget: TBD\n")],
    [["PERF-001 warning B1", "PERF-002 warning B1"], change(BUDGET, "- perfBudget:\n    ttiMs: fast\n")],
    [["PERF-001 warning B1"], change("900", "-900")],
    [["PERF-001 blocker B1"], withFields("perfBudgetPolicy: required", change(BUDGET, ""))],
    [[], withFields("perfBudgetPolicy: off", change(BUDGET, ""))],
    [["COMMS-001 blocker B1"], change(STATES, "")],
    [["COMMS-001 blocker B1", "COMMS-002 blocker B2"], change(/"Pinned"/g, '" "')],
    [["COMMS-001 blocker B1"], change('"Pinned"', "TBD")],
    [["PP-001 blocker B1"], change("- platforms: [web]\n", "")],
    [["PP-001 warning B1"], edited(change("- platforms: [web]", "- platforms: [server]"), STATES, "")],
    [
      ["PERF-001 warning B1", "PP-001 warning B1"],
      edited(change("- platforms: [web]", "- platforms: [backend]"), /.*p95.*\n/, ""),
    ],
    [["AC-001 blocker B2", "AC-002 blocker AC2"], change("(B2)", "(B9)")],
    [[], change("AC2 (B2): Given", "AC2: For B2, given")],
    [["AC-001 blocker AC2"], change(/(AC2 \(B2\):).*/, "$1")],
    [["DUP-001 blocker B1"], change("## Acceptance", `${behavior("B1")}\n## Acceptance`)],
    [["TBD-001 warning Goal"], change("Readers keep articles for later.", "TODO")],
    [["INS-000 blocker Behaviors"], "---\nid: A\n---\n"],
    [[], "---\ntype: epic\n---\n"],
    [["INS-001 blocker B1"], withFields("changeType: bug-fix", change(EVENT, ""))],
  ])("case %#: %j", (expected, text) => {
    expect(found(text)).toEqual(expected);
  });

  test("the repository's policy applies, and the frontmatter's outranks it", () => {
    expect(found(change(BUDGET, ""), { perfBudget: "required" })).toEqual(["PERF-001 blocker B1"]);
    expect(
      found(withFields("perfBudgetPolicy: maybe", change(BUDGET, "")), { perfBudget: "required" }),
    ).toEqual(["PERF-001 warning B1"]);
  });

  const many = (amount) =>
    `---\nid: A\n---\n${Array.from({ length: amount }, (_, index) => behavior(`B${index + 1}`)).join("")}`;
  test.each([
    ["small", many(3)],
    ["medium", many(4)],
    ["medium", many(8)],
    ["large", many(9)],
    ["medium", change("[web]", "[web, ios]")],
    ["large", change("[web]", "web, ios, android")],
    ...[
      "riskOverride: High",
      "touchesAuth: yes",
      "touchesBilling: true",
      "schemaMigration: adds a column",
    ].map((line) => ["large", withFields(line)]),
  ])("size %#: %s", (complexity, text) => {
    const heavy = complexity === "large" ? "opus" : "sonnet";
    expect(check(text, { criticModels: { scalability: "own" } }).modelPlan).toMatchObject({
      complexity,
      heavyModel: heavy,
      models: {
        minimality: "haiku",
        "edge-cases": "sonnet",
        security: heavy,
        regression: heavy,
        scalability: "own",
      },
    });
  });

  test("readiness follows the blockers, the warnings and the confidence", () => {
    const texts = [change("0.9", "0.8"), change("0.9", "0.79"), change(BUDGET, ""), change(STATES, "")];
    expect(
      texts
        .map((text) => check(text).readiness)
        .map(({ readiness, promotable }) => `${readiness} ${promotable}`),
    ).toEqual(["verified true", "review_needed true", "review_needed true", "not_ready false"]);
  });

  test("malformed settings are named by field", () => {
    expect(problemsOf(() => settings({ perfBudget: "strict", maxFixIterations: "many" }))).toMatch(
      /conventions.perfBudget.*\nconventions.maxFixIterations/,
    );
    expect(problemsOf(() => settings({ criticModels: { secruity: "opus" } }))).toMatch(
      /secruity is not a critic/,
    );
  });
});

describe("a critic's answer", () => {
  const asked = { critic: "security", fragments: fragmentsOf(parse(CONTRACT)) };
  const one = (overrides) => [criticFinding("security", overrides)];

  test.each([
    [[], []],
    [[], one({ fragmentRef: "Out of scope", metadata: { advisorConsulted: true } })],
    [["[0].severity"], one({ severity: "high" })],
    [["[0].severity"], one({ severity: "Blocker" })],
    [["[0].message", "[0].status"], one({ message: " ", status: undefined })],
    [["[0].critic"], one({ critic: "style" })],
    [["[0].critic"], one({ critic: "minimality" })],
    [["[0].fragmentRef"], one({ fragmentRef: "B9" })],
    [["[0].status"], one({ severity: "blocker", status: "acknowledged" })],
    [["[0].status"], one({ status: "resolved" })],
    [["[0].metadata.advisorConsulted"], one({ severity: "blocker", metadata: { advisorConsulted: 1 } })],
    [["[0]"], [null]],
    [[], Array(12).fill(one()[0])],
    [["findings"], Array(13).fill(one()[0])],
    [["findings"], {}],
    [["error"], { findings: [], error: "could not read the contract" }],
    [[], { findings: [], usage: { inputTokens: "lots" } }],
  ])("case %#: %j", (paths, document) => {
    expect(checkAnswer(document, asked).problems.map(({ path }) => path)).toEqual(paths);
  });

  test("merging keeps one of each, at its gravest, under ids of their own", () => {
    const merged = mergeFindings([...one(), ...one({ severity: "blocker" }), ...one({ message: "Other." })]);
    expect(merged.map(({ id, severity }) => `${id} ${severity}`)).toEqual([
      "X-001 blocker",
      "SEC-001 warning",
    ]);
  });

  test("an acknowledged warning reopens when it returns as a blocker", () => {
    const decisions = one({ status: "acknowledged" });
    expect(
      applyDecisions([...one({ id: "SEC-009" }), ...one({ severity: "blocker" })], decisions).map(
        ({ status }) => status,
      ),
    ).toEqual(["acknowledged", "open"]);
  });
});

/** Plans a verify, and concludes it with these answers. */
function verify(text, { after, conventions, answers = {}, ...flags } = {}) {
  const prior = after ? readPrior(JSON.parse(encodeFindingsFile(after.verification, {}))) : noPrior("new");
  const input = { contract: parse(text), conventions: settings(conventions), prior, version: "1", ...flags };
  const plan = planVerify(input);
  const running = plan.steps.filter(({ action }) => action === "run");
  const said = new Map(running.map(({ critic }) => [critic, { findings: answers[critic] ?? [] }]));
  const verification = conclude(input, plan, {
    id: "RL-1",
    answers: said,
    decisions: [],
    time: "now",
    head: null,
  });
  return {
    plan,
    verification,
    ran: running.map(({ critic }) => critic),
    scopes: Object.fromEntries(running.map((step) => [step.critic, step.behaviors.join()])),
  };
}

describe("planning", () => {
  const USUAL = [
    "minimality",
    "comms-completeness",
    "edge-cases",
    "instrumentation",
    "perf-budget",
    "regression",
    "security",
  ];
  const LEAN = ["minimality", "edge-cases", "regression"];
  const BUG = withFields("changeType: bug-fix");
  const first = verify(CONTRACT);

  test.each(
    [
      [USUAL, CONTRACT],
      [[...USUAL, "platform-parity"], change("[web]", "[web, ios]")],
      [
        [...USUAL.filter((name) => name !== "comms-completeness"), "scalability"],
        change(/\[web\]/g, "[server]"),
      ],
      [USUAL.filter((name) => name !== "security"), withFields("cosmetic: true")],
      [USUAL, withFields("cosmetic: true", change("keep articles", "enter a password"))],
      [
        USUAL.filter((name) => name !== "instrumentation"),
        change(new RegExp(EVENT, "g"), "- instrumentation: none\n"),
      ],
      [
        USUAL.filter((name) => name !== "perf-budget"),
        CONTRACT,
        { defaultPerfBudget: { ttiMs: 900, p95LatencyMs: 300 } },
      ],
      [LEAN, BUG],
      [[...LEAN, "security"], withFields("touchesAuth: true", BUG)],
      [[...LEAN, "security"], edited(BUG, "pins it", "leaves the field empty")],
      [[...LEAN, "comms-completeness"], edited(BUG, "unpins an article", "sees no typo")],
      [[...LEAN, "perf-budget"], BUG, { hotPaths: ["Reading list"] }],
    ].map(([critics, text, conventions]) => [critics, text, conventions]),
  )("relevance %#: %j", (critics, text, conventions) => {
    expect(verify(text, { conventions }).ran.toSorted()).toEqual(critics.toSorted());
  });

  test("a bug fix's copy is judged once it changes, and its finding then stays", () => {
    const text = edited(BUG, "No pins in B2", "Nothing");
    const second = verify(text, {
      after: verify(BUG),
      answers: { "comms-completeness": [criticFinding("comms-completeness", { fragmentRef: "B2" })] },
    });
    expect(second.scopes["comms-completeness"]).toBe("B2");
    expect(verify(text, { after: second })).toMatchObject({
      plan: { mode: "cached" },
      verification: { findings: [{ fragmentRef: "B2" }] },
    });
  });

  test.each([
    ["touchesAuth", withFields("touchesAuth: true"), "reason-only"],
    ["the platforms", change("[web]", "[ios]"), "rescan"],
    ["the goal", change("later", "ever"), "reason-only"],
    ["a section of the author's own", `${CONTRACT}\n## Rollout\n\nAll at once.\n`, "reason-only"],
  ])("an edit to %s runs every critic over every behavior", (_name, text, regression) => {
    const { scopes, plan } = verify(text, { after: first });
    expect(scopes).toEqual(first.scopes);
    expect(plan.regression).toBe(regression);
  });

  test("other edits run what they could affect", () => {
    const after = (text, more) => verify(text, { after: first, ...more });
    expect(after(BUG).ran).toEqual(LEAN);
    expect(
      after(change("unpins an article\n", "unpins an article\n\nOnly their own.\n")).scopes,
    ).toMatchObject({ security: "B1,B2", instrumentation: "B2" });
    expect(after(change("pin_B1", "pinned")).plan.regression).toBe("rescan");
    expect(after(CONTRACT, { conventions: { criticModels: { security: "opus" } } }).ran).toEqual([
      "security",
    ]);
    expect(after(CONTRACT, { conventions: { scanDepth: "full" } })).toMatchObject({
      ran: ["regression"],
      plan: { regression: "rescan" },
    });
    expect(after(change("0.9", "0.5"))).toMatchObject({
      ran: [],
      plan: { mode: "incremental", regression: "reuse" },
    });
    expect(after(CONTRACT, { version: "2" }).ran).toEqual(USUAL);
    expect(after(CONTRACT, { force: true, fast: true })).toMatchObject({
      ran: USUAL,
      plan: { mode: "force", regression: "rescan" },
    });
  });

  test("a fast verify hides no edit from the critics that it left out", () => {
    const text = change("No pins in B2", "Nothing");
    const fast = verify(text, { after: first, fast: true });
    expect(fast).toMatchObject({ ran: ["edge-cases", "security"], plan: { regression: "reuse" } });
    expect(verify(text, { after: fast }).scopes).toEqual({
      minimality: "B1,B2",
      regression: "B1,B2",
      "comms-completeness": "B2",
      instrumentation: "B2",
      "perf-budget": "B2",
    });
  });

  test("a fast verify's security blocker outlives the lean set, until that critic clears it", () => {
    const fast = verify(BUG, {
      fast: true,
      answers: { security: [criticFinding("security", { severity: "blocker" })] },
    });
    const full = verify(BUG, { after: fast });
    expect(full.verification.findings).toMatchObject([{ critic: "security", status: "open" }]);
    const text = edited(BUG, "later", "ever");
    const cleared = verify(text, { after: full });
    expect(cleared).toMatchObject({ ran: [...LEAN, "security"], verification: { findings: [] } });
    expect(verify(text, { after: cleared }).plan.mode).toBe("cached");
  });

  test("a localized critic keeps its findings elsewhere, and is asked again about a section", () => {
    const on = (fragmentRef) => criticFinding("instrumentation", { fragmentRef });
    const before = verify(CONTRACT, {
      answers: { instrumentation: ["B1", "AC1", "B2", "AC2", "Goal"].map(on) },
    });
    const { plan, verification } = verify(change("No pins in B2", "Nothing"), { after: before });
    expect(verification.findings.map(({ fragmentRef }) => fragmentRef)).toEqual(["B1", "AC1"]);
    expect(plan.steps.find(({ critic }) => critic === "instrumentation").recheck).toEqual(["AC2", "Goal"]);
  });

  test("stamps are outside the cache key, and leave the rest of the file alone", () => {
    const windows = (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const stamped = stampContract(windows(CONTRACT), {
      status: "verified",
      complexity: "small",
      lockedBy: null,
      verifyFixIterations: 2,
    });
    expect(stamped).toBe(
      windows(
        change("draft #", "verified #")
          .replace("null", "small")
          .replace("0.9\n", "0.9\nverifyFixIterations: 2\n"),
      ),
    );
    expect(verify(stamped, { after: first })).toMatchObject({ ran: [], plan: { mode: "cached" } });
    expect(stampContract("---\n&a id: A\n---\n", { status: "draft" })).toBe(
      "---\n&a id: A\nstatus: draft\n---\n",
    );
    expect(stampContract("---\n{id: A}\n---\n", { status: "draft" })).toBe(
      '---\n{status: "draft", id: A}\n---\n',
    );
    expect(stampContract("---\nstatus:\nlockedBy: # who\n---\n", { status: "draft", lockedBy: "me" })).toBe(
      "---\nstatus: draft\nlockedBy: me # who\n---\n",
    );
  });

  test("our hashes are whole, and contractHash keeps its short form", () => {
    expect(first.verification.fragmentHashes.behaviors.B1).toMatch(/^sha256:[0-9a-f]{64}$/);
    expect(parse("---\nid: A\n---\n").contractHash).toBe("sha256:7190a263a174f490");
  });
});

describe("the outcome", () => {
  const blocker = criticFinding("security", {
    severity: "blocker",
    message: "Anyone can <b>unpin</b>.\n# Yes",
  });
  const { verification } = verify(CONTRACT, {
    answers: { security: [blocker, criticFinding("security", { severity: "info", message: "An aside." })] },
  });

  test("a security blocker makes the change medium", () => {
    expect(verification.verifiedWith.complexity).toBe("medium");
  });

  test("the page lists blockers as text, counts the notes, and has no hash", () => {
    const page = findingsPage(verification, { file: "RL-1.md", handle: "RL-1" });
    expect(page).toContain(
      "1. **Anyone can &lt;b>unpin&lt;/b>. # Yes** Add a criterion for it. _(in behavior B1 · security · X-001)_",
    );
    expect(page).toContain("Security: 1 note");
    expect(page).not.toMatch(/An aside|sha256/);
  });

  test("a record's verdict is computed again from its findings", () => {
    const result = retainedResult(verification);
    expect(concludeContract(result)).toEqual({ verdict: "not_ready", passes: false, subject: "RL-1" });
    expect(concludeContract({ ...result, readiness: "verified", promotable: true })).toHaveProperty(
      "problems",
    );
    expect(concludeContract({ ...result, verifyMode: "fast" })).toHaveProperty("problems");
  });
});

describe("near misses are never passed over", () => {
  test.each(["### B2a. Unpin", "### Unpin"])("fields under %s are refused", (heading) => {
    expect(problemsOf(() => parse(change(/### B2.*/, heading)))).toContain("this field is under no behavior");
  });

  test("a bold behavior and a misspelled risk flag are warnings", () => {
    const text = withFields("touchAuth: true", change("## Acceptance", "**B3. Share**\n\n## Acceptance"));
    expect(parse(text).warnings).toEqual([
      expect.stringContaining("touchAuth has no effect"),
      expect.stringContaining("is not read as a behavior"),
    ]);
  });

  test("an empty event name and a placeholder in curly quotes block", () => {
    expect(found(edited(change("pin_B1", ""), '"Pinning"', "“TBD”"))).toEqual([
      "INS-001 blocker B1",
      "COMMS-001 blocker B1",
    ]);
  });

  test("settings in another spelling apply, and ones that lost their indent are refused", () => {
    const read = (document) => readConventions(document, "repos.yml", "hint");
    expect(read({ Conventions: { perfBudgetPolicy: "required" } }).perfBudget).toBe("required");
    expect(problemsOf(() => read({ conventions: null, perfBudget: "required" }))).toContain(
      "must be indented",
    );
  });
});
