import findingTemplate from "../../../templates/pages/finding.md?raw";
import template from "../../../templates/pages/report.md?raw";
import { MAX_REVIEWS } from "../../util/limits.js";
import {
  bullets,
  code,
  codeBlock,
  fillTemplate,
  inline,
  LINE_BREAK,
  paragraph,
  table,
  warningParagraphs,
} from "../../util/markdown.js";
import { capitalised, count, shorten } from "../../util/text.js";
import type { ReviewEvidence } from "../evidence.js";
import {
  type Finding,
  isBlocking,
  LENS_TITLES,
  LENSES,
  type Lens,
  lensesOf,
  lensTitles,
  type Route,
  type Routing,
  SEVERITIES,
  STEERING,
  type Validation,
} from "../findings.js";
import { folded } from "../folds.js";
import { markdownSection } from "../page-parts.js";
import { PlaceLinks } from "../place-links.js";
import { describeFindings } from "../record.js";
import { reviewedSection } from "../reviewed-section.js";
import type { Annex, ReportAuthority } from "../schema.js";
import type { Snapshot } from "../snapshot.js";
import { blockingIn, termsOf } from "../terms.js";
import { evidenceSections } from "./evidence-page.js";
import { findingsFrom } from "./same-fault.js";

const FIRST_STEP: Record<Routing["primary"], string> = {
  human_steering_required: "A person must decide how the work goes on.",
  debugging: "Fix the blockers. Where the cause is not known yet, find it first.",
  implementation: "Fix the blockers.",
  debt_follow_up: "Nothing blocks. The findings can be fixed later.",
  docs_ingest: "Nothing blocks. Bring the docs up to date with the findings.",
  closeout: "Nothing to fix.",
};

/** What a finding's route adds to whether it blocks. */
const ROUTE_NOTES: Partial<Record<Route, string>> = {
  debugging: "its cause is not known yet",
  docs_ingest: "for the docs",
};

const QUESTIONS: Record<Lens, string> = {
  standards: "Does it keep the project's rules?",
  skill_adherence: "Does it follow the skills that apply?",
  architecture: "Does it fit the design?",
  simplify: "Could it be simpler?",
  spec: "Does it do what was asked?",
};

const WHERE_RUN: Record<Validation["isolation"], string> = {
  "proven-no-write": "which changed no reviewed file",
  "disposable-checkout": "in a temporary checkout",
  "disposable-snapshot": "in a temporary copy",
};

/** What to do about a report, in words. */
export function nextStep(
  { routing, findings, review_ordinal: ordinal }: ReportAuthority,
  annex: Annex | null,
): string {
  const blocks = blockingIn(termsOf(annex));
  const isBlocked = findings.some(blocks);
  const steps = [FIRST_STEP[isBlocked && !findings.some(isBlocking) ? "implementation" : routing.primary]];
  if (ordinal !== null && isBlocked && routing.primary !== STEERING) {
    steps.push(
      ordinal < MAX_REVIEWS
        ? `Then review ${ordinal + 1} of ${MAX_REVIEWS} is due.`
        : "This was the last review, so a test run must then pass, or a person must decide.",
    );
  }
  const canWait = routing.secondary_architecture_follow_up && !findings.every(blocks);
  if (canWait) steps.push("The other findings can wait.");
  return steps.join(" ");
}

/** Blocking findings first, then by severity. */
export function byUrgency<T extends Finding>(findings: readonly T[], blocks: (finding: T) => boolean): T[] {
  const rank = (finding: T): number =>
    (blocks(finding) ? 0 : SEVERITIES.length) + SEVERITIES.indexOf(finding.severity);
  return findings.toSorted((left, right) => rank(left) - rank(right));
}

function findingSection(finding: Finding, index: number, isBlocker: boolean, links: PlaceLinks): string {
  const title = shorten(finding.impact.split("\n")[0] ?? "", 120);
  const route = ROUTE_NOTES[finding.return_route];
  return fillTemplate(findingTemplate, {
    number: String(index + 1),
    title: inline(title),
    weight: isBlocker ? `Blocker, ${finding.severity}` : `${capitalised(finding.severity)}, does not block`,
    lens: lensTitles(finding),
    route: route ? ` · ${route}` : "",
    id: finding.id,
    location: links.to(finding.location),
    impact: title === finding.impact ? "" : `- **Impact:** ${paragraph(finding.impact, "  ")}\n`,
    evidence: paragraph(finding.evidence, "  "),
    action: paragraph(finding.action, "  "),
    suggestion:
      finding.suggestion === undefined
        ? ""
        : `\n- **In place of those lines:**\n${codeBlock(finding.suggestion, "text", "  ")}`,
  });
}

export function describeValidation(check: Validation): string {
  return `**${capitalised(check.outcome)}:** ${code(check.command)}, ${WHERE_RUN[check.isolation]}${LINE_BREAK}  ${paragraph(check.evidence, "  ")}`;
}

function lensTable(findings: readonly Finding[], annex: Annex): string {
  const notes = annex.lens_notes;
  const rows = LENSES.map((lens) => {
    const row = [
      `${LENS_TITLES[lens]}: ${QUESTIONS[lens]}`,
      describeFindings(
        findings.filter((finding) => lensesOf(finding).includes(lens)),
        blockingIn(termsOf(annex)),
      ),
    ];
    return notes ? [...row, inline(notes[lens]?.replace(/\s+/g, " ") ?? "")] : row;
  });
  return table(notes ? ["Question", "Outcome", "Notes"] : ["Question", "Outcome"], rows);
}

function verdictLine(findings: readonly Finding[], blocks: (finding: Finding) => boolean): string {
  if (findings.length === 0) return "**Verdict: clean.** No findings.";
  return `**Verdict: ${findings.some(blocks) ? "blocked" : "not blocked"}.** ${describeFindings(findings, blocks)}.`;
}

/** The page for people: the verdict and the findings, then the rest in folds. */
export function reportPage(
  authority: ReportAuthority,
  annex: Annex,
  snapshot: Snapshot,
  evidence: ReviewEvidence = {},
  ledgerRef: string | null = null,
): string {
  const { review_ordinal: ordinal, validation } = authority;
  const findings = findingsFrom(authority.findings, annex.suggestions);
  const blocks = blockingIn(termsOf(annex));
  const links = new PlaceLinks(snapshot, ledgerRef);
  const listed = byUrgency(findings, blocks).map((one, index) =>
    findingSection(one, index, blocks(one), links),
  );
  const resolved = (annex.resolved ?? []).map(
    ({ id, goal, note }) => `${code(id)} of ${inline(goal)}: ${paragraph(note, "  ")}`,
  );
  const failed = validation.filter(({ outcome }) => outcome === "failed").length;
  const folds = folded(
    markdownSection(`${count(resolved.length, "earlier finding")} now fixed`, bullets(resolved, "")),
    markdownSection("The five questions", lensTable(findings, annex)),
    markdownSection(
      count(validation.length, "test run") + (failed > 0 ? `, ${failed} failed` : ""),
      bullets(validation.map(describeValidation), ""),
    ),
    ...evidenceSections(evidence, (location) => links.to(location)),
  );
  return fillTemplate(template, {
    title: `${ordinal === null ? "Review" : `Review ${ordinal} of ${MAX_REVIEWS}`}: ${inline(annex.subject)}`,
    verdict: verdictLine(findings, blocks),
    next_step: nextStep(authority, annex),
    summary: paragraph(annex.summary ?? ""),
    warnings: bullets(warningParagraphs(annex.warnings ?? []), ""),
    findings: markdownSection("Findings", listed.join("\n").trim()),
    folds,
    reviewed: reviewedSection(authority, snapshot, annex, links.footnote()),
  });
}
