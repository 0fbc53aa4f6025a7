import { type ReleaseCoverage, totalsOf } from "../../../audit/coverage/coverage.js";
import { baselineLine, closingPurpose, coverageSummary } from "../../../audit/coverage/words.js";
import type { CoverageStatus } from "../../../gate/history/gaps.js";
import { spell } from "../../../util/commands/spell.js";
import { describeProblems, type ReviewReportError } from "../../../util/errors.js";
import { capitalised } from "../../../util/text.js";
import { stackedBar } from "../charts.js";
import { page, type SiteFrame } from "../frame.js";
import { html, type Markup, type Part } from "../html.js";
import { siteFolders } from "../lists/files.js";
import { counted, listHref } from "../lists/list.js";
import { amount, facts, figureTable, message, notice, section } from "../parts.js";

const MEANINGS: Record<CoverageStatus, string> = {
  gap: "Some change to it did not pass review.",
  covered: "Every change to it since the baseline passed review.",
  ignored: "It changed, and some change needed no review, as with the ledger's own files.",
  unchanged: "It is as it was at the baseline, the commit whose content is taken as given.",
};
const STATUSES = Object.keys(MEANINGS) as CoverageStatus[];
const MOST_CLOSINGS = 20;

function folderTable(coverage: ReleaseCoverage): Markup {
  const row = (name: Part, files: ReleaseCoverage["files"], within: Record<string, string>): Part[] => {
    const totals = totalsOf(files);
    const parts = STATUSES.map((status) => ({
      name: status,
      title: status,
      size: totals[status],
      href: listHref("files", { ...within, status }),
    }));
    return [
      name,
      stackedBar(parts, files.length),
      ...STATUSES.map((status) => counted(totals[status], "files", { ...within, status })),
      counted(totals.late, "files", { ...within, late: "yes" }),
      counted(files.length, "files", within),
    ];
  };
  return figureTable(
    ["Folder", "Share", ...STATUSES.map(capitalised), "Late", "Files"],
    [
      ...siteFolders(coverage).map(([folder, files]) =>
        row(folder === "." ? "The top folder" : html`<code>${folder}/</code>`, files, { folder }),
      ),
      row("All", coverage.files, { shipped: "yes" }),
    ],
  );
}

function closingList({ closings }: ReleaseCoverage): Markup {
  const rest = closings.length - MOST_CLOSINGS;
  const items = closings
    .slice(0, MOST_CLOSINGS)
    .map((closing) => html`<li>${closingPurpose(closing)}:<pre><code>${closing.command}</code></pre></li>`);
  return html`<ul class="card rows">${items}${rest > 0 && html`<li>And ${amount(rest)} more, which <code>${spell("coverage", { json: true })}</code> lists.</li>`}</ul>`;
}

function answer(coverage: ReleaseCoverage): Part {
  const { ok, deleted, warnings } = coverage;
  const legend = STATUSES.map(
    (status) => html`<li class="${status}"><strong>${capitalised(status)}.</strong> ${MEANINGS[status]}</li>`,
  );
  return [
    notice(ok ? "good" : "bad", `${capitalised(coverageSummary(coverage))}.`, [
      `${baselineLine(coverage)}. `,
      deleted.length > 0 && counted(deleted.length, "files", { shipped: "no" }, "deleted with a gap"),
    ]),
    warnings.map((warning) => notice("note", "Warning.", message(warning))),
    section("By folder", [
      folderTable(coverage),
      html`<ul class="legend key">${legend}<li><strong>Late.</strong> A change to it was reviewed only after it had landed.</li></ul>`,
    ]),
    !ok && section("To close the gaps", closingList(coverage)),
  ];
}

export function coveragePage(site: SiteFrame, coverage: ReleaseCoverage | ReviewReportError): string {
  const unknown = ({ message: text, problems, hint }: ReviewReportError): Markup =>
    notice(
      "note",
      "The coverage is unknown.",
      facts([
        ["Why", message(problems.length > 0 ? describeProblems(problems) : text)],
        ["What to do", message(hint)],
      ]),
    );
  return page(site, { title: "Coverage", tab: "coverage" }, [
    html`<h1>Coverage</h1><p class="lead">Was every change to the files of this commit reviewed?
      This is the answer of <code>${spell("coverage")}</code>.</p>`,
    site.auditProblems > 0 &&
      notice(
        "bad",
        "Mend the audit's problems first.",
        "This answer may rest on altered records, and so differ from the other pages.",
      ),
    "files" in coverage ? answer(coverage) : unknown(coverage),
  ]);
}
