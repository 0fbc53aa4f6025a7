import type { AuditProblem } from "../../../audit/ledger/result.js";
import { mention, spell } from "../../../util/commands/spell.js";
import { capitalised, count, shorten } from "../../../util/text.js";
import type { SiteEvidence, Uncounted } from "../evidence.js";
import { page, type SiteFrame } from "../frame.js";
import { html, type Markup } from "../html.js";
import type { RecordLinks } from "../links.js";
import { amount, badge, message, notice, section } from "../parts.js";

/** The cause, and the way to mend it. */
export function problemCause({ message: text }: AuditProblem): Markup {
  const isPredicate = /^(?:was|is|follows|does|has) /.test(text);
  return message(isPredicate ? `It ${text}` : capitalised(text));
}

export function problemItem(problem: AuditProblem, links: RecordLinks): Markup {
  return html`<li><strong>${links.to(problem.path)}</strong><p>${problemCause(problem)}</p></li>`;
}

export function uncountedWords({ records, branches }: Uncounted): string {
  return `${records} of its reports and decisions ${records === 1 ? "is" : "are"} only in ${branches.join(", ") || "another branch"}, and not counted here.`;
}

/** Everything that this clone is known to lack, the general causes first. */
export function missingItems(
  { blindSpots, uncounted, unfetched }: SiteEvidence,
  links: RecordLinks,
): Markup[] {
  const elsewhere = (one: Uncounted): Markup =>
    html`<li><strong>${shorten(one.subject, 200)}</strong> ${one.isBlocked && badge({ key: "blocked", tone: "bad" })}
      <span class="faint">${uncountedWords(one)}</span></li>`;
  return [
    ...blindSpots.map((text) => html`<li>${message(text)}</li>`),
    ...[...uncounted.values()].map(elsewhere),
    ...unfetched.map(
      ({ path, message: text }) => html`<li><strong>${links.to(path)}</strong> ${text} in this clone.</li>`,
    ),
  ];
}

export function missingAdvice({ uncounted }: SiteEvidence): Markup | false {
  const text = `A report counts once its branch is merged, or once ${mention("sync")} has run in its writer's clone and then here. Make the site again after that.`;
  return uncounted.size > 0 && html`<p class="faint">${message(text)}</p>`;
}

export function auditPage(site: SiteFrame, evidence: SiteEvidence, links: RecordLinks): string {
  const { ok, problems, records, warnings } = evidence.audit;
  const rows = (items: readonly Markup[]): Markup => html`<ul class="card rows">${items}</ul>`;
  const missing = missingItems(evidence, links);
  const told = [
    ...evidence.blindSpots,
    ...evidence.unfetched.map(({ path, message: text }) => `${path} ${text}`),
  ];
  const others = warnings.filter((warning) => !told.some((start) => warning.startsWith(start)));
  const headline = ok ? "Audit passed." : `Audit failed: ${count(problems.length, "problem")}.`;
  return page(site, { title: "Audit", tab: "audit" }, [
    html`<h1>Audit</h1><p class="lead">The audit checks that no report or decision was changed, removed or forged, in any branch of the clone.
      This is what <code>${spell("audit")}</code> found when the site was made.</p>`,
    notice(ok ? "good" : "bad", headline, `Reports and decisions checked: ${amount(records)}.`),
    !ok && section("Problems", rows(problems.map((problem) => problemItem(problem, links))), "problems"),
    missing.length > 0 &&
      section("Evidence that this clone lacks", [rows(missing), missingAdvice(evidence)], "missing"),
    others.length > 0 &&
      section("Warnings", rows(others.map((warning) => html`<li>${message(warning)}</li>`))),
  ]);
}
