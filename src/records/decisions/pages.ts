import approvalTemplate from "../../../templates/pages/approval.md?raw";
import closeoutTemplate from "../../../templates/pages/closeout.md?raw";
import overrideTemplate from "../../../templates/pages/override.md?raw";
import { bullets, code, fillTemplate, inline, joinBlocks, paragraph } from "../../util/markdown.js";
import { count } from "../../util/text.js";
import { describeValidation } from "../five-lens/page.js";
import type { Explanation } from "../kind.js";
import { listSection, textList } from "../page-parts.js";
import type { Annex, Grant } from "../schema.js";
import type { Approval, Closeout, Override } from "./schema.js";

// The pages of the records that close a delivery out, approve content, or override another record.

export const CLOSEOUT_WORDS: Explanation = {
  meaning: "The fix after the last review passed focused validation. No reviewer has seen that fix.",
  advice: "Hand the work off.",
};

export const APPROVAL_WORDS: Explanation = {
  meaning: "A person accepts this content as it is. It used no review.",
  advice: "The work may go on. Any further change needs a review, or another approval.",
};

export function closeoutPage(
  goal: string,
  { report_sha256, validation }: Closeout,
  { fixed = [], left_out: leftOut = [], unreviewed_lines: lines }: Partial<Annex>,
): string {
  const facts = [
    ...fixed.map(({ id, path }) => `The fix of ${code(id)} is said to be in ${code(path)}`),
    ...leftOut.map(({ path }) => `It does not cover ${code(path)}, which is no part of the fix`),
    ...(lines === undefined ? [] : [`No reviewer has seen ${count(lines, "changed line")}`]),
  ];
  const values = {
    ...CLOSEOUT_WORDS,
    goal: inline(goal),
    validation: describeValidation(validation),
    report_sha256,
    facts: bullets(facts, ""),
  };
  return fillTemplate(closeoutTemplate, values);
}

export function approvalPage(goal: string, { owner, rationale }: Approval): string {
  const values = { goal: inline(goal), owner: inline(owner), rationale: paragraph(rationale) };
  return fillTemplate(approvalTemplate, { ...APPROVAL_WORDS, ...values });
}

const EFFECTS: Record<Override["form"], string> = {
  accept: "The work may go on despite that verdict.",
  stands: "Of the reports that claim one run, that one stands. The others are kept, and set aside.",
  withdraw: "That record is no longer evidence. If it used a review, the review stays used.",
};

const DECISIONS: Record<string, string> = {
  false_positive: "Those findings are false positives.",
  closed: "Those findings no longer apply.",
};

function effectOf({ form, findings }: Override, decision = ""): string {
  return DECISIONS[decision] ?? (findings.length > 0 ? "Those findings do not block." : EFFECTS[form]);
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

export function explainOverride(override: Override, { decision = "", grant }: Partial<Annex>): Explanation {
  if (grant)
    return {
      meaning: `A person has allowed bounded work despite a verdict, until ${grant.expires_at}. After that it authorises nothing.`,
      advice: "Keep to its scope. If a condition for reversing it comes true, withdraw this override.",
    };
  const about = override.findings.length > 0 ? "some findings of a review" : "an earlier record";
  return {
    meaning: `A person has decided on ${about}. ${effectOf(override, decision)}`,
    advice: "Nothing, unless a condition for reversing it comes true. Then withdraw this override.",
  };
}

export function overridePage(
  subject: string,
  override: Override,
  { decision, grant }: Partial<Annex>,
): string {
  const terms = grant ? grantTerms(grant) : [];
  return fillTemplate(overrideTemplate, {
    subject: inline(subject),
    form: override.form,
    effect: effectOf(override, decision),
    owner: inline(override.owner),
    record: code(override.record_name),
    verdict: inline(override.verdict),
    findings: override.findings.map(code).join(", ") || "none named",
    record_sha256: override.record_sha256,
    rationale: paragraph(override.rationale),
    terms: joinBlocks(terms.map(([title, entries]) => listSection(title, entries))),
    reverse_if: textList(override.reverse_if),
    evidence: textList(override.evidence),
  });
}
