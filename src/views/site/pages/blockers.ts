import type { JudgedFinding } from "../../../gate/rules/judged-finding.js";
import { byUrgency } from "../../../records/five-lens/page.js";
import { shorten } from "../../../util/text.js";
import { html, type Part } from "../html.js";
import { findingHref, foldedList, phrase, severityMark } from "../parts.js";

/** Open blockers, the worst first, each linked to its review. */
export function blockerList(blockers: readonly JudgedFinding[], most: number, root = ""): Part {
  const items = byUrgency(blockers, () => true).map(
    ({ severity, record_sha256, id, impact, location }) =>
      html`${severityMark(severity)}<a href="${root}${findingHref(record_sha256, id)}">${phrase(shorten(impact, 200))}</a>
        <code class="faint">${shorten(location, 120)}</code>`,
  );
  return foldedList(items, most);
}
