// The approvals that a change has, and those that it still needs.

import { capitalised, count, nameWords } from "../../../util/text.js";
import type { RuleApprovals } from "../approvals.js";
import { html, type Markup, type Part } from "../html.js";
import type { SiteLineage } from "../lineage.js";
import { codeText, facts, foldedList, pill, plainList, section } from "../parts.js";

const MOST_FILES = 5;

export function neededWords({ count: wanted, more, from }: RuleApprovals): string {
  return `${count(more, more < wanted ? "more approval" : "approval")} by ${from}`;
}

/** For pages one folder down. */
export function approvalSection({ approvals, records, successors }: SiteLineage): Part {
  if (!approvals || successors.length > 0) return null;
  const linked = (text: string, path: string | undefined): Part => {
    const id = records.find((record) => record.path === path)?.id;
    return id ? html`<a href="../records/${id}.html">${text}</a>` : text;
  };
  const approver = (name: string): Part =>
    linked(
      name,
      records.findLast((one) => one.verified_by === name && approvals.counted.has(one.path))?.path,
    );
  const ofRule = (wanted: RuleApprovals): Markup => {
    const { rule, count: all, more, people, files } = wanted;
    return html`<li><p>${pill(`${all - more} of ${count(all, "approval")}`, more > 0 ? "note" : "good")}
      <a href="../rules.html">${capitalised(rule)}</a></p>${facts([
        ["Still needs", more > 0 && neededWords(wanted)],
        ["Approved by", plainList(people.map(approver)) || "Nobody"],
        ["For", foldedList(files.map(codeText), MOST_FILES)],
      ])}</li>`;
  };
  const others = approvals.others.map(({ path, claimed_by, verified_by, reason }) => [
    linked(nameWords(claimed_by, verified_by), path),
    html`<span class="faint"> ${reason}</span>`,
  ]);
  return section(
    "Approvals",
    html`<ul class="card rows">${approvals.rules.map(ofRule)}${others.length > 0 && html`<li>${facts([["Not counted", plainList(others)]])}</li>`}</ul>
      <p class="faint aside">For the version that was last reviewed or approved, by ${approvals.isMerged ? "the rules of its day" : "today's rules"}.</p>`,
    "approvals",
  );
}
