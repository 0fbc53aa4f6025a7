// Whose reviews and decisions count, by the policy that is in force today.

import { requirementsOf } from "../../../gate/explain.js";
import { samplePath } from "../../../settings/patterns.js";
import { isSameName } from "../../../settings/people.js";
import type { Policy } from "../../../settings/policy.js";
import { namesPeople } from "../../../settings/rules.js";
import { SETTINGS_FILE } from "../../../settings/settings.js";
import type { Signer } from "../../../settings/signers.js";
import { mention } from "../../../util/commands/spell.js";
import { describeProblems } from "../../../util/errors.js";
import { groupBy } from "../../../util/groups.js";
import { capitalised } from "../../../util/text.js";
import { rowsWith } from "../charts.js";
import { page, type SiteFrame } from "../frame.js";
import { html, type Markup, type Part } from "../html.js";
import { counted, type ListRow } from "../lists/list.js";
import { codeText, day, facts, figureTable, message, notice, pill, plainList, section } from "../parts.js";

const COLUMNS = {
  reviewed_by: "Reviewed by",
  decided_by: "Decided by",
  approvals: "Approvals",
  blocking_severity: "Always blocks",
};

/** What the gate requires of one file, with the keys that other rules fill in. */
function requirementCells(policy: Policy, path: string): string[] {
  const requires = requirementsOf(policy, path);
  return Object.keys(COLUMNS).map((column) => {
    const said = requires
      .filter(({ key }) => key === column)
      .map(({ value }) => value)
      .join("; and ");
    return column === "blocking_severity" && said !== "critical" ? `${said} or worse` : said;
  });
}

function ruleTable(policy: Policy): Markup {
  const { rules } = policy.settings;
  const ofRules = rules.flatMap(({ paths }, at) => {
    const [left, taken] = [true, false].map((wanted) =>
      paths.filter((path) => path.startsWith("!") === wanted),
    );
    // A later rule may take some of a rule's paths and leave the others.
    const alike = groupBy(taken ?? [], (pattern) => requirementCells(policy, samplePath(pattern)).join("\n"));
    return [...alike.values()].map((patterns): Part[] => [
      [
        plainList(patterns.map((pattern) => (pattern === "*" ? "All files" : codeText(pattern)))),
        plainList(left?.map((pattern) => html`but not ${codeText(pattern.slice(1))}`)),
        html`<span class="faint">Rule ${at + 1}</span>`,
      ],
      ...requirementCells(policy, samplePath(patterns[0] ?? "")),
    ]);
  });
  const rest = [
    rules.length > 0 ? "Any other file" : "All files",
    ...requirementCells(policy, samplePath("*")),
  ];
  const own = ["The gate's own files", ...requirementCells(policy, SETTINGS_FILE)];
  const hasAll = rules.some(({ paths }) => paths.length === 1 && paths[0] === "*");
  return html`<div class="worded">${figureTable(
    ["Files", ...Object.values(COLUMNS)],
    [...ofRules, ...(hasAll ? [] : [rest]), ...(rules.length > 0 ? [own] : [])],
  )}</div>`;
}

function validity(signer: Signer, { keys }: Policy, now: Date): Part {
  const date = (word: string, time: number): Part =>
    Number.isFinite(time) && html` ${word} ${day(new Date(time).toISOString())}`;
  const state = keys.includes(signer)
    ? pill("in force", "good")
    : pill(signer.from > now.getTime() ? "not yet in force" : "expired", "quiet");
  return [state, date("from", signer.from), date("until", signer.until)];
}

function signerTable(policy: Policy, records: readonly ListRow[], now: Date): Markup {
  const rows = policy.allKeys.map((signer): Part[] => {
    const [name = "", ...others] = signer.names;
    const isHost = policy.settings.host_signers.some((host) =>
      signer.names.some((one) => isSameName(one, host)),
    );
    return [
      [
        name,
        others.length > 0 && html`<p class="faint">also ${others.join(", ")}</p>`,
        isHost && html`<p class="faint">signs for what people do in pull requests</p>`,
      ],
      validity(signer, policy, now),
      counted(rowsWith(records, { signer: name }).length, "records", { signer: name }),
      codeText(signer.key),
    ];
  });
  return html`<div class="worded">${figureTable(["Signer", "Key", "Has signed", "Fingerprint"], rows)}</div>`;
}

function verdict({ settings, problems }: Policy): Markup {
  if (problems.length > 0)
    return notice(
      "bad",
      "The rules are broken, so no change can pass the gate.",
      message(`${capitalised(describeProblems(problems, problems.length))}. See ${mention("doctor")}.`),
    );
  if (settings.allowed_signers === null)
    return notice(
      "note",
      "Nobody has to sign.",
      "The gate believes whoever can commit, so every name on this site is self-reported.",
    );
  return notice(
    "good",
    "Only signed reviews and decisions count.",
    namesPeople(settings)
      ? "One that is unsigned, or whose signer these rules do not allow, is kept and marked “does not count”."
      : "Any signer below may sign. The gate also takes a signature on a report's commit, which this site does not show.",
  );
}

function exemptions({ settings: { unreviewed_ok, exempt } }: Policy): Part {
  const paths = (patterns: readonly string[]): Part => plainList(patterns.map(codeText));
  const rows = exempt.map(({ author, paths: own }): [string, Part] => [
    `In commits by ${author}`,
    paths(own),
  ]);
  return (
    unreviewed_ok.length + exempt.length > 0 &&
    section(
      "Files that need no review",
      html`<div class="card">${facts([["In any commit", paths(unreviewed_ok)], ...rows])}</div>`,
    )
  );
}

/** `base` names the branch whose settings these are. */
export function rulesPage(
  site: SiteFrame,
  policy: Policy,
  base: string | undefined,
  records: readonly ListRow[],
): string {
  return page(site, { title: "Rules", tab: "rules" }, [
    html`<h1>Rules and signers</h1><p class="lead">Whose reviews and decisions count at the gate today${base && `, by the settings on ${base}`}.
      Earlier work goes by the rules of its own day.</p>`,
    verdict(policy),
    section("What each file needs", [
      ruleTable(policy),
      policy.settings.rules.length > 1 &&
        html`<p class="faint aside">Where two rules match a file, the later one wins. The gate's own files, such as these settings, must meet them all.</p>`,
    ]),
    policy.allKeys.length > 0 && section("Signers", signerTable(policy, records, site.madeAt)),
    exemptions(policy),
  ]);
}
