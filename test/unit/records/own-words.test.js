import { expect, test } from "vitest";
import { ownWordsIn } from "../../../src/records/decisions/own-words.js";
import { overridePage } from "../../../src/records/decisions/pages.js";
import { decisionProblems } from "../../../src/review/decisions/human-decision.js";

const AT_HOST = { host_user: { login: "lead", role: "write" } };

test("what an earlier build filled in for a press of a button is not passed on", () => {
  const stored = { rationale: "Took the approval back.", reverse_if: ["They approve again."] };
  expect(ownWordsIn(stored, AT_HOST)).toEqual({ rationale: "", reverse_if: [] });
  expect(ownWordsIn({ rationale: "Pressed Approve." }, AT_HOST)).toEqual({ rationale: "" });
});

test("the same words stay where a person must have typed them", () => {
  const typed = { rationale: "Pressed Approve.", reverse_if: ["The finding turns out to be true."] };
  expect(ownWordsIn(typed, {})).toBe(typed);
});

test("only a press of a host's button needs no reason", () => {
  const said = { owner: "Lead", rationale: "" };
  expect(decisionProblems({ ...said, onBehalfOf: AT_HOST.host_user })).toEqual([]);
  expect(decisionProblems(said)).toMatchObject([{ path: "--rationale" }]);
});

test("a page has no heading for what the person did not give", () => {
  const about = { record_name: "r.md", record_sha256: "0".repeat(64), verdict: "approved", findings: [] };
  const said = { form: "withdraw", owner: "@lead", rationale: "", reverse_if: [], evidence: [] };
  expect(overridePage("g", { ...about, ...said }, {})).not.toMatch(/^## |condition/m);
});
