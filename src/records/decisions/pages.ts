import approvalTemplate from "../../../templates/pages/approval.md?raw";
import closeoutTemplate from "../../../templates/pages/closeout.md?raw";
import overrideTemplate from "../../../templates/pages/override.md?raw";
import { bullets, code, fillTemplate, inline, joinBlocks, paragraph } from "../../util/markdown.js";
import { count, words } from "../../util/text.js";
import { describeValidation } from "../five-lens/page.js";
import { folded } from "../folds.js";
import type { Explanation } from "../kind.js";
import { listSection, markdownSection } from "../page-parts.js";
import type { Annex, Grant } from "../schema.js";
import type { Approval, Closeout, Override } from "./schema.js";

// The pages of the records that hold a test run after the last fix, an approval, or a decision.

export const CLOSEOUT_WORDS: Explanation = {
  meaning: "The tests passed on the fix after the last review. No reviewer has seen that fix.",
  advice: "Nothing to fix. The work may go on.",
};

export const APPROVAL_WORDS: Explanation = {
  meaning: "A person has approved this change as it is. That used no review.",
  advice: "The work may go on. Any further edit needs a review, or another approval.",
};

export function closeoutPage(
  goal: string,
  { report_sha256, validation }: Closeout,
  { fixed = [], left_out: leftOut = [], unreviewed_lines: lines }: Partial<Annex>,
): string {
  const facts = [
    describeValidation(validation),
    ...fixed.map(({ id, path }) => `The fix of ${code(id)} is said to be in ${code(path)}`),
    ...leftOut.map(({ path }) => `It does not cover ${code(path)}, which is no part of the fix`),
    ...(lines === undefined ? [] : [`No reviewer has seen ${count(lines, "changed line")}`]),
  ];
  const values = {
    ...CLOSEOUT_WORDS,
    goal: inline(goal),
    facts: bullets(facts),
    folds: folded(
      markdownSection("The review that it follows", `Review 3, whose SHA-256 is ${code(report_sha256)}`),
    ),
  };
  return fillTemplate(closeoutTemplate, values);
}

function reasonSection(rationale: string): string {
  return markdownSection("Their reason", paragraph(rationale));
}

export function approvalPage(goal: string, { owner, rationale }: Approval): string {
  const values = { goal: inline(goal), owner: inline(owner), reason: reasonSection(rationale) };
  return fillTemplate(approvalTemplate, { ...APPROVAL_WORDS, ...values });
}

const EFFECTS: Record<Override["form"], string> = {
  accept: "A person has decided that the work may go on despite a report's verdict.",
  stands: "Two or more reports claim to be the same review, and a person has chosen the one that counts.",
  withdraw:
    "A person has withdrawn a report or a decision, so it no longer counts. A review that it used stays used.",
};

const ON_FINDINGS: Record<string, string> = {
  accepted: "A person has accepted these findings, so they do not block.",
  false_positive: "A person has dismissed these findings as wrong.",
  closed: "A person has closed these findings as no longer applying.",
};

const LAPSES = "That lapses if a later review raises one again on changed lines, or as more severe.";

function outcomeOf({ form }: Override, decision = "accepted"): string {
  if (form !== "accept") return form === "stands" ? "this report counts" : "withdrawn";
  return decision === "false_positive" ? "dismissed" : inline(words(decision));
}

/** An override's terms, under the titles that every view gives them. */
export function grantTerms(grant: Grant): [title: string, entries: string[]][] {
  return [
    ["Expires", [grant.expires_at]],
    ["May do", grant.may_do],
    ["Must not do", grant.must_not_do],
    ["Must ask", grant.must_ask],
    ["Renewal requires", grant.renewal_requires],
  ];
}

export function explainOverride(
  { form, findings, reverse_if }: Override,
  { decision = "accepted", grant }: Partial<Annex>,
): Explanation {
  const reversal = "If one of its conditions comes true, withdraw this decision.";
  if (grant)
    return {
      meaning: `A person has allowed some work despite a verdict, until ${grant.expires_at}. After that it allows nothing.`,
      advice: `Keep to what it allows. ${reversal}`,
    };
  const onFindings = findings.length > 0 && ON_FINDINGS[decision];
  return {
    meaning: onFindings ? `${onFindings} ${LAPSES}` : EFFECTS[form],
    advice: reverse_if.length > 0 ? `Nothing now. ${reversal}` : "Nothing.",
  };
}

export function overridePage(subject: string, override: Override, notes: Partial<Annex>): string {
  const terms = notes.grant ? grantTerms(notes.grant) : [];
  const { owner, findings } = override;
  const about = [
    `File: ${code(override.record_name)}`,
    `Its verdict, which is unchanged: ${inline(words(override.verdict))}`,
    `Its SHA-256: ${code(override.record_sha256)}`,
  ];
  return fillTemplate(overrideTemplate, {
    ...explainOverride(override, notes),
    subject: inline(subject),
    outcome: outcomeOf(override, notes.decision),
    facts: bullets([
      ...(findings.length > 0 ? [`Findings: ${findings.map(code).join(", ")}`] : []),
      `Decided by (the name as it was given): ${inline(owner)}`,
    ]),
    said: joinBlocks([
      reasonSection(override.rationale),
      ...terms.map(([title, entries]) => listSection(title, entries)),
      listSection("They would reverse this if", override.reverse_if),
      listSection("Their evidence", override.evidence),
    ]),
    folds: folded(markdownSection("What it decides about", bullets(about))),
  });
}
