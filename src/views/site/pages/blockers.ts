import type { JudgedFinding } from "../../../gate/rules/judged-finding.js";
import { byUrgency } from "../../../records/five-lens/page.js";
import { shorten } from "../../../util/text.js";
import { html, type Part } from "../html.js";
import { amount, findingHref, phrase, plainList, severityMark } from "../parts.js";

/** The worst few of some open blockers, each linked to its review. */
export function blockerList(blockers: readonly JudgedFinding[], most: number, root = ""): Part {
  const shown = byUrgency(blockers, () => true).slice(0, most);
  const rest = blockers.length - shown.length;
  return plainList([
    ...shown.map(
      ({ severity, record_sha256, id, impact, location }) =>
        html`${severityMark(severity)}<a href="${root}${findingHref(record_sha256, id)}">${phrase(shorten(impact, 200))}</a>
          <code class="faint">${shorten(location, 120)}</code>`,
    ),
    ...(rest > 0 ? [html`<span class="faint">and ${amount(rest)} more</span>`] : []),
  ]);
}
