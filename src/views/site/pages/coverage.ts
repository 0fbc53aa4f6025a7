import { type ReleaseCoverage, totalsOf } from "../../../audit/coverage/coverage.js";
import { closingPurpose } from "../../../audit/coverage/words.js";
import type { CoverageStatus } from "../../../gate/history/gaps.js";
import { mention, spell } from "../../../util/commands/spell.js";
import { describeProblems, type ReviewReportError } from "../../../util/errors.js";
import { capitalised, count } from "../../../util/text.js";
import { stackedBar } from "../charts.js";
import { page, type SiteFrame } from "../frame.js";
import { html, type Markup, type Part } from "../html.js";
import { STATUSES, siteFolders } from "../lists/files.js";
import { counted, listHref } from "../lists/list.js";
import {
  amount,
  codeText,
  facts,
  figureTable,
  foldedList,
  message,
  notice,
  plainList,
  section,
} from "../parts.js";
import type { SiteRelease } from "../release.js";
import { FIRST_STEP } from "./first-step.js";

const MEANINGS: Record<CoverageStatus, string> = {
  gap: "Some change to it did not pass review.",
  covered: "Every change to it since the starting point passed review.",
  ignored: "It changed, and some change needed no review, as with the ledger's own files.",
  unchanged: "It is as it was at the starting point, whose content is taken as given.",
};
const IN_ORDER = Object.keys(MEANINGS) as CoverageStatus[];
const MOST_CLOSINGS = 3;
/** How many files `closingPurpose` names. */
const FILES_IN_PURPOSE = 3;

function titleOf(status: CoverageStatus): string {
  return capitalised(STATUSES[status].title);
}

function folderTable(coverage: ReleaseCoverage): Markup {
  const row = (name: Part, files: ReleaseCoverage["files"], within: Record<string, string>): Part[] => {
    const totals = totalsOf(files);
    const parts = IN_ORDER.map((status) => ({
      name: status,
      title: STATUSES[status].title,
      size: totals[status],
      href: listHref("files", { ...within, status }),
    }));
    return [
      name,
      stackedBar(parts, files.length),
      ...IN_ORDER.map((status) => counted(totals[status], "files", { ...within, status })),
      counted(totals.late, "files", { ...within, late: "yes" }),
      counted(files.length, "files", within),
    ];
  };
  return figureTable(
    ["Folder", "Share", ...IN_ORDER.map(titleOf), "Late", "Files"],
    [
      ...siteFolders(coverage).map(([folder, files]) =>
        row(folder === "." ? "The top folder" : html`<code>${folder}/</code>`, files, { folder }),
      ),
      row("All", coverage.files, { shipped: "yes" }),
    ],
  );
}

function closingList({ closings }: ReleaseCoverage): Markup {
  const items = closings.map((closing) => {
    const { files, command } = closing;
    const all = html`<details class="rest"><summary>All ${amount(files.length)} files</summary>${plainList(files.map(codeText))}</details>`;
    return html`${closingPurpose(closing)}:<pre><code>${command}</code></pre>${files.length > FILES_IN_PURPOSE && all}`;
  });
  return html`<div class="card">${foldedList(items, MOST_CLOSINGS)}</div>
    ${closings.some(({ command }) => / [A-Z]{3,}(?: |$)/.test(command)) && html`<p class="faint aside">A word in capitals is for you to fill in. KEY is the file of a signer's key.</p>`}`;
}

function verdict({ ok, files, deleted, totals, since }: ReleaseCoverage, { sinceName }: SiteRelease): Markup {
  const start = since === null ? "the first commit" : (sinceName ?? "the starting point");
  const unseen = files.filter((file) => file.unseen).length;
  const remarks = [
    totals.gap > 0 &&
      counted(
        totals.gap,
        "files",
        { shipped: "yes", status: "gap" },
        `of ${count(files.length, "file")} with a gap`,
      ),
    ok && `No gap in ${count(files.length, "file")}`,
    deleted.length > 0 && counted(deleted.length, "files", { shipped: "no" }, "deleted with a gap"),
    totals.late > 0 && `${amount(totals.late)} reviewed late`,
    unseen > 0 && `${amount(unseen)} not shown to the reviewers, as with a binary file`,
  ].filter(Boolean);
  return notice(
    ok ? "good" : "bad",
    ok
      ? `Every change since ${start} passed review, or needed none.`
      : `Not every change since ${start} passed review.`,
    [remarks.map((remark, at) => [at > 0 && ", ", remark]), "."],
  );
}

function answer(coverage: ReleaseCoverage, release: SiteRelease): Part {
  const { ok, warnings, commit, since, since_source } = coverage;
  const { name, sinceName, asked } = release;
  const legend = IN_ORDER.map(
    (status) => html`<li class="${status}"><strong>${titleOf(status)}.</strong> ${MEANINGS[status]}</li>`,
  );
  const named = (text: string | null, hash: string): Part => [text && `${text}, `, "commit ", codeText(hash)];
  return [
    verdict(coverage, release),
    !ok && section("To close the gaps", closingList(coverage)),
    // The flags that they name are that command's.
    warnings.map((warning) =>
      notice("note", html`<code>${spell("coverage")}</code> warns:`, message(warning)),
    ),
    section("By folder", [
      folderTable(coverage),
      html`<ul class="legend key">${legend}<li><strong>Late.</strong> A change to it was reviewed only after it had landed.</li></ul>`,
    ]),
    section(
      "What was checked",
      html`<div class="card">${facts([
        ["The files of", named(name, commit)],
        [
          "Starting point",
          [
            since === null ? "The start of history" : named(sinceName, since),
            since_source === "first_record" && ", just before the ledger's first report",
          ],
        ],
        ["Check it yourself", codeText(spell("coverage", asked))],
      ])}</div>`,
    ),
  ];
}

/** The refusal's own hint is for `coverage`, so where a flag is the way on, this gives the one for `site`. */
function unknown(
  { message: text, problems, hint }: ReviewReportError,
  release: SiteRelease,
  nothing: string,
): Markup {
  const again = mention("site", { out: "review-site", at: release.asked.at, since: nothing });
  const ownWords = (): [why: string, step: string] | undefined => {
    if (release.commit === null)
      return ["No commit is checked out.", "Check one out, and make this site again."];
    if (!problems.some(({ path }) => path === "--since")) return undefined;
    return [
      `No review is older than ${release.name ?? "this commit"}, so there is no starting point.`,
      `Take in all of history with ${again}, or give an earlier release as its --since.`,
    ];
  };
  const [why, step] = ownWords() ?? [problems.length > 0 ? describeProblems(problems) : text, hint];
  return notice(
    "note",
    "The coverage is unknown.",
    facts([
      ["Why", message(why)],
      ["What to do", message(step)],
    ]),
  );
}

/** `nothing` is the id of the empty tree. */
export function coveragePage(
  site: SiteFrame,
  release: SiteRelease,
  isEmpty: boolean,
  nothing: string,
): string {
  const { answer: coverage, name } = release;
  const title = (name ?? site.release) ? `Coverage of ${name ?? site.release}` : "Coverage";
  const body = (): Part => {
    if ("files" in coverage) return answer(coverage, release);
    return isEmpty && coverage.code === "invalid_input" ? FIRST_STEP : unknown(coverage, release, nothing);
  };
  return page(site, { title, tab: "coverage" }, [
    html`<h1>${title}</h1><p class="lead">Was every change to ${(name ?? site.release) ? "its files" : "the checked-out files"} reviewed?
      ${site.release !== null && `This page and its list of files are of ${site.release}. The other pages are of today.`}</p>`,
    site.auditProblems > 0 &&
      notice(
        "bad",
        "Mend the audit's problems first.",
        "This answer may rest on altered reports, and so differ from the other pages.",
      ),
    body(),
  ]);
}
