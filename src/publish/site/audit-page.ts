import type { AuditProblem, AuditResult } from "../../audit/result.js";
import type { Member } from "../../ledger/lineage.js";
import { parseRecordName } from "../../record/name.js";
import { fileName } from "../../support/paths.js";
import { count } from "../../support/text.js";
import { page } from "./frame.js";
import { html, type Markup } from "./html.js";
import { amount, notice, problemText, prose, section } from "./parts.js";

export interface RecordAudit {
  problems: AuditProblem[];
  warnings: string[];
  /** A warning about many records names only a few, so any of the others may be about this one too. */
  hasOtherWarnings: boolean;
}

type Mentions = Pick<RecordAudit, "problems" | "warnings">;

/** A record's file name outlives a move of its folder. A cycle's is not unique, so it goes by its path. */
function keyOf(path: string): string {
  return parseRecordName(path) ? fileName(path) : path;
}

/** Finds what an audit says of one record, or of its anchors. */
export function auditByRecord(audit: AuditResult): (member: Member) => RecordAudit {
  const byName = new Map<string, Mentions>();
  const about = (name: string): Mentions => {
    const found = byName.get(name) ?? { problems: [], warnings: [] };
    byName.set(name, found);
    return found;
  };
  for (const problem of audit.problems) about(keyOf(problem.path)).problems.push(problem);
  for (const warning of audit.warnings)
    for (const path of new Set(warning.match(/[^\s`]+\.md\b/g))) about(keyOf(path)).warnings.push(warning);
  return ({ path, anchors }) => {
    const found = [keyOf(path), ...anchors.map(({ ref }) => ref)].flatMap((name) => byName.get(name) ?? []);
    const warnings = found.flatMap((mentions) => mentions.warnings);
    return {
      problems: found.flatMap(({ problems }) => problems),
      warnings,
      hasOtherWarnings: audit.warnings.length > warnings.length,
    };
  };
}

/** `links` gives the page of each record that has a problem. */
export function auditPage(
  site: string,
  audit: AuditResult,
  links: ReadonlyMap<AuditProblem, string>,
): string {
  const problemItem = (problem: AuditProblem): Markup => {
    const [link, path] = [links.get(problem), html`<code>${problem.path}</code>`];
    return html`<li>${link ? html`<a href="${link}">${path}</a>` : path}<p>${problemText(problem)}</p></li>`;
  };
  const headline = audit.ok ? "Audit passed." : `Audit failed: ${count(audit.problems.length, "problem")}.`;
  const warnings = audit.warnings.map((warning) => html`<li>${prose(warning)}</li>`);
  return page({ site, title: "Audit", root: "" }, [
    html`<h1>Audit</h1>
      <p class="lead">What <code>review-report audit</code> found when this site was made.</p>`,
    notice(audit.ok ? "good" : "bad", headline, `Records checked: ${amount(audit.records)}.`),
    !audit.ok && section("Problems", html`<ul class="card rows">${audit.problems.map(problemItem)}</ul>`),
    warnings.length > 0 && section("Warnings", html`<ul class="card rows">${warnings}</ul>`),
  ]);
}
