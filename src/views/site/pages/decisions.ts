// People's decisions, and the closeout: on their own pages, and beside what they decide. All for pages one folder down.

import type { JudgedFinding } from "../../../gate/rules/judged-finding.js";
import type { OverrideSummary } from "../../../gate/rules/record-verdict.js";
import { grantTerms } from "../../../records/decisions/pages.js";
import type { Override } from "../../../records/decisions/schema.js";
import type { Validation } from "../../../records/findings.js";
import type { LedgerRecord } from "../../../records/record.js";
import type { Grant } from "../../../records/schema.js";
import { count, nameWords, shorten } from "../../../util/text.js";
import { stateWords } from "../../browse/finding-words.js";
import { html, type Markup, type Part } from "../html.js";
import type { SiteLineage, SiteRecord } from "../lineage.js";
import {
  badge,
  codeText,
  facts,
  findingHref,
  notice,
  phrase,
  pill,
  plainList,
  prose,
  section,
  time,
} from "../parts.js";

type Said = Pick<Override, "rationale" | "reverse_if" | "evidence"> & { grant?: Grant };

const ISOLATION_WORDS: Record<Validation["isolation"], string> = {
  "proven-no-write": "and changed no file",
  "disposable-checkout": "in a throwaway checkout",
  "disposable-snapshot": "in a throwaway copy",
};

export function recordLink({ id, label }: SiteRecord): Markup {
  return html`<a href="../records/${id}.html">${label}</a> `;
}

function reasons({ rationale, reverse_if, evidence, grant }: Said): [string, Part][] {
  const terms = grant ? grantTerms(grant) : [];
  return [
    ["Reason", rationale !== "" && prose(rationale)],
    ...terms.map(([title, entries]): [string, Part] => [title, plainList(entries.map(prose))]),
    ["Undo it if", plainList(reverse_if.map(prose))],
    ["Evidence", plainList(evidence.map(prose))],
  ];
}

function findingLinks(ids: readonly string[], decided: SiteRecord | undefined): Part {
  const byId = new Map(decided?.findings.map((finding) => [finding.id, finding]));
  return plainList(
    ids.map((id) => {
      const finding = byId.get(id);
      if (!decided || !finding) return codeText(id);
      return html`<a href="../${findingHref(decided.sha256, id)}">${phrase(shorten(finding.impact, 200))}</a>`;
    }),
  );
}

export function overrideNotice(
  override: OverrideSummary,
  decided: SiteRecord,
  { records }: SiteLineage,
): Markup {
  // One that is written into the report's own file has no page of its own.
  const own = records.find(({ kind, sha256 }) => kind === "override" && sha256 === override.sha256);
  return notice(
    own?.decision?.holds === false ? "quiet" : "note",
    own ? [recordLink(own), own.badges.map(badge)] : ["Decision ", pill("accepted", "note")],
    facts([
      [
        "Decided by",
        html`${nameWords(override.owner, override.verified_owner)}, ${time(override.decided_at)}`,
      ],
      ["Findings", decided.authority && findingLinks(override.findings, decided)],
      ...reasons(override),
    ]),
  );
}

/** A blocker that a verdict leaves behind with no reviewed change to its file. */
export function closedNotice(finding: JudgedFinding): Markup {
  const { record_sha256, id, impact } = finding;
  const link = html`<a href="../${findingHref(record_sha256, id)}">${phrase(shorten(impact, 300))}</a>`;
  return notice(
    "note",
    "A blocker was closed, though no reviewer saw a fix in its file.",
    html`${link} (${stateWords(finding)})`,
  );
}

export function validationFacts({ command, outcome, isolation, evidence }: Validation): Markup {
  return facts([
    ["Command", codeText(command)],
    ["Outcome", `${outcome}, ${ISOLATION_WORDS[isolation]}`],
    ["Evidence", prose(evidence)],
  ]);
}

/** The body of an override, an approval or a closeout. Undefined for any other kind. */
export function decisionSection(
  record: LedgerRecord,
  signer: string | undefined,
  { records }: SiteLineage,
): Markup | undefined {
  const card = (title: string, ...content: Markup[]): Markup =>
    section(title, html`<div class="card">${content}</div>`);
  const find = (hash: string): SiteRecord | undefined => records.findLast(({ sha256 }) => sha256 === hash);
  const named = (found: SiteRecord | undefined): Part =>
    found ? [recordLink(found), found.badges.map(badge)] : "A report that is not in this clone";
  if (record.kind === "approval")
    return card(
      "The approval",
      facts([
        ["Approved by", nameWords(record.result.owner, signer)],
        ["Reason", record.result.rationale !== "" && prose(record.result.rationale)],
      ]),
    );
  if (record.kind === "override") {
    const { result } = record;
    const decided = find(result.record_sha256);
    return card(
      "The decision",
      facts([
        ["Decides", named(decided)],
        ["Findings", decided?.authority && findingLinks(result.findings, decided)],
        ["Decided by", nameWords(result.owner, signer)],
        ...reasons({ ...result, grant: record.annex.grant }),
      ]),
    );
  }
  if (record.kind !== "closeout") return undefined;
  const { fixed, unreviewed_lines: lines } = record.annex;
  const fixes = facts([
    ["Follows", named(find(record.result.report_sha256))],
    [
      "Fixes",
      plainList(fixed?.map(({ id, path }) => html`${codeText(id)} is said to be fixed in ${codeText(path)}`)),
    ],
    ["No reviewer saw", lines !== undefined && count(lines, "changed line")],
  ]);
  return html`${card("The fix", fixes)}${card("The test run", validationFacts(record.result.validation))}`;
}
