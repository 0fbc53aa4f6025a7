import findingTemplate from "../../../templates/pages/finding.md?raw";
import template from "../../../templates/pages/report.md?raw";
import { MAX_REVIEWS } from "../../util/limits.js";
import {
  bullets,
  code,
  codeBlock,
  fillTemplate,
  inline,
  joinBlocks,
  LINE_BREAK,
  paragraph,
  table,
  warningParagraphs,
} from "../../util/markdown.js";
import { shorten } from "../../util/text.js";
import {
  type Finding,
  isBlocking,
  LENS_TITLES,
  LENSES,
  lensesOf,
  lensTitles,
  type Routing,
  SEVERITIES,
  STEERING,
  type Validation,
} from "../findings.js";
import { describeFindings } from "../record.js";
import { NOT_APPLICABLE, reviewedSection } from "../reviewed-section.js";
import type { Annex, ReportAuthority } from "../schema.js";
import type { Snapshot } from "../snapshot.js";
import { blockingIn, termsOf } from "../terms.js";
import { stampToText } from "../time.js";
import { findingsFrom } from "./same-fault.js";

const FIRST_STEP: Record<Routing["primary"], string> = {
  human_steering_required: "A person must decide how the work goes on.",
  debugging: "Find the cause of the findings routed to debugging, then fix every blocking finding.",
  implementation: "Fix the blocking findings.",
  debt_follow_up: "Nothing blocks. Record the findings as follow-up work.",
  docs_ingest: "Nothing blocks. Bring the docs up to date with the findings.",
  closeout: "Nothing to fix. Close the work out.",
};

/** What to do about a report, in words. */
export function nextStep(
  { routing, findings, review_ordinal: ordinal }: ReportAuthority,
  annex: Annex | null,
): string {
  const isBlocked = findings.some(blockingIn(termsOf(annex ?? null)));
  const steps = [FIRST_STEP[isBlocked && !findings.some(isBlocking) ? "implementation" : routing.primary]];
  if (ordinal !== null && isBlocked && routing.primary !== STEERING) {
    steps.push(
      ordinal < MAX_REVIEWS
        ? `Then review ${ordinal + 1} of ${MAX_REVIEWS} is due.`
        : "This was the last review: the ways on are focused validation of the fix, an override, or an approval.",
    );
  }
  if (routing.secondary_architecture_follow_up) steps.push("The debt findings can wait for follow-up work.");
  return steps.join(" ");
}

/** Blocking findings first, then by severity. */
export function byUrgency<T extends Finding>(findings: readonly T[], blocks: (finding: T) => boolean): T[] {
  const rank = (finding: T): number =>
    (blocks(finding) ? 0 : SEVERITIES.length) + SEVERITIES.indexOf(finding.severity);
  return findings.toSorted((left, right) => rank(left) - rank(right));
}

function findingSection(finding: Finding, index: number, isBlocker: boolean): string {
  const title = shorten(finding.impact.split("\n")[0] ?? "", 120);
  return fillTemplate(findingTemplate, {
    number: String(index + 1),
    title: inline(title),
    severity: finding.severity,
    blocking: isBlocker ? "blocking" : "not blocking",
    lens: lensTitles(finding),
    route: finding.return_route,
    id: finding.id,
    location: code(finding.location),
    impact: title === finding.impact ? "" : `\n- **Impact:** ${paragraph(finding.impact, "  ")}`,
    evidence: paragraph(finding.evidence, "  "),
    action: paragraph(finding.action, "  "),
    suggestion:
      finding.suggestion === undefined
        ? ""
        : `\n- **In place of those lines:**\n\n${codeBlock(finding.suggestion, "text", "  ")}`,
  });
}

export function describeValidation(check: Validation): string {
  return `**${check.outcome}:** ${code(check.command)} (${check.isolation})${LINE_BREAK}  ${paragraph(check.evidence, "  ")}`;
}

function lensTable(findings: readonly Finding[], annex: Annex): string {
  const notes = annex.lens_notes;
  const rows = LENSES.map((lens) => {
    const row = [
      LENS_TITLES[lens],
      describeFindings(
        findings.filter((finding) => lensesOf(finding).includes(lens)),
        blockingIn(termsOf(annex)),
      ),
    ];
    return notes ? [...row, inline(notes[lens]?.replace(/\s+/g, " ") ?? "")] : row;
  });
  return table(notes ? ["Lens", "Outcome", "Notes"] : ["Lens", "Outcome"], rows);
}

function verdictLine(findings: readonly Finding[], blocks: (finding: Finding) => boolean): string {
  if (findings.length === 0) return "**Verdict: clean.** No lens has a finding.";
  return `**Verdict: ${findings.some(blocks) ? "blocked" : "not blocked"}.** ${describeFindings(findings, blocks)}.`;
}

/** The page for people. `sections` is further Markdown that follows the findings. */
export function reportPage(
  authority: ReportAuthority,
  annex: Annex,
  snapshot: Snapshot,
  sections: readonly string[],
): string {
  const { review_ordinal: ordinal, delivery_goal_identity: goal } = authority;
  const findings = findingsFrom(authority.findings, annex.suggestions);
  const blocks = blockingIn(termsOf(annex));
  const resolved = annex.resolved?.map(
    ({ id, goal: of, note }) => `${code(id)} of ${inline(of)}: ${paragraph(note, "  ")}`,
  );
  return fillTemplate(template, {
    title: `${ordinal === null ? "Review" : `Review ${ordinal} of ${MAX_REVIEWS}`}: ${inline(annex.subject)}`,
    verdict: verdictLine(findings, blocks),
    next_step: nextStep(authority, annex),
    summary: paragraph(annex.summary ?? ""),
    warnings: bullets(warningParagraphs(annex.warnings ?? []), ""),
    lenses: lensTable(findings, annex),
    findings:
      byUrgency(findings, blocks)
        .map((one, index) => findingSection(one, index, blocks(one)))
        .join("\n")
        .trim() || "None.",
    sections: joinBlocks([resolved && `## Resolved\n\n${bullets(resolved)}`, ...sections]),
    validation: bullets(authority.validation.map(describeValidation), "No check was recorded."),
    reviewer: annex.reviewer === null ? "not named" : inline(annex.reviewer),
    reviewed_at: stampToText(authority.reviewed_at),
    goal: goal === null ? NOT_APPLICABLE : code(goal),
    ordinal: ordinal === null ? NOT_APPLICABLE : `${ordinal} of ${MAX_REVIEWS}`,
    preceding_repair: String(
      authority.preceding_repair_ordinal ?? (ordinal === null ? NOT_APPLICABLE : "none"),
    ),
    supersedes: annex.supersedes ? `\n- Supersedes: ${annex.supersedes.map(code).join(", ")}` : "",
    reviewed: reviewedSection(authority, snapshot),
  });
}
