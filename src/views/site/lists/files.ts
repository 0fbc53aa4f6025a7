import type { CoveredFile, Gap, ReleaseCoverage } from "../../../audit/coverage/coverage.js";
import { byFolder } from "../../../audit/coverage/folders.js";
import { vouchersOf } from "../../../audit/coverage/words.js";
import type { CoverageStatus } from "../../../gate/history/gaps.js";
import { STATUS_WORDS } from "../../../gate/words.js";
import { shorten, shortHash } from "../../../util/text.js";
import { html, type Markup, type Part } from "../html.js";
import type { RecordLinks } from "../links.js";
import { day, foldedList, pill, type Tone } from "../parts.js";
import type { SiteRelease } from "../release.js";
import { asChoices, byText, type ListRow, type ListSpec, PATH_FILTER, searchText } from "./list.js";

export const STATUSES: Record<CoverageStatus, { title: string; tone: Tone }> = {
  gap: { title: "gap", tone: "bad" },
  covered: { title: "covered", tone: "good" },
  ignored: { title: STATUS_WORDS.ignored, tone: "quiet" },
  unchanged: { title: "unchanged", tone: "quiet" },
};

const DELETED = "deleted with a gap";
const MOST_FOLDERS = 60;
const MOST_SHOWN = 5;

export function fileList({ name }: SiteRelease): ListSpec {
  const titles = Object.entries(STATUSES).map(([status, { title }]) => [status, title]);
  return {
    name: "files",
    tab: "coverage",
    title: name === null ? "Files" : `Files of ${name}`,
    lead: "Each file that the coverage page counts, with the reviews that cover it or the commits that none does.",
    nouns: ["file", "files"],
    order: "gaps first",
    columns: [
      byText("File", "file"),
      { title: "Status", sort: ["status", "Worst status first", "Best status first"] },
      { title: "Why", sort: ["gaps", "Fewest gaps first", "Most gaps first"] },
    ],
    placeholder: "Search by name",
    filters: [
      { name: "status", label: "Status", known: { ...Object.fromEntries(titles), [DELETED]: DELETED } },
      PATH_FILTER,
      { name: "late", label: "Reviewed late", known: asChoices(["yes", "no"]) },
      { name: "folder", label: "Counted under the folder", isExtra: true },
      { name: "gap", label: "Has a gap", known: asChoices(["yes", "no"]), isExtra: true },
      { name: "shipped", label: "In the commit", known: asChoices(["yes", "no"]), isExtra: true },
    ],
  };
}

export function siteFolders({ files }: ReleaseCoverage): [string, CoveredFile[]][] {
  return byFolder(files, MOST_FOLDERS);
}

function gapLine({ status, commit, date, author, subject }: Gap): Markup {
  // A site may have more readers than the repository, so it gives out no address.
  const name = author.replace(/ <[^<]*>$/, "");
  return html`${STATUS_WORDS[status]}: ${shorten(subject, 80)}
    <span class="faint">by ${shorten(name, 60)}, ${day(date)} <code>${shortHash(commit)}</code></span>`;
}

/** The newest first. */
export function gapList(gaps: readonly Gap[], shown: number): Part {
  return foldedList(gaps.toReversed().map(gapLine), shown, "earlier");
}

function rankOf({ status }: CoveredFile): number {
  return Object.keys(STATUSES).indexOf(status);
}

export function fileRows(coverage: ReleaseCoverage, links: RecordLinks): ListRow[] {
  const byPath = new Map(coverage.records.map((record) => [record.path, record]));
  const row = (file: CoveredFile, folder: string | null): ListRow => {
    const { path, status, late, records, gaps } = file;
    const { reviewers, people } = vouchersOf(file, byPath);
    const who = [
      reviewers.length > 0 && `Reviews: ${reviewers.join(", ")}.`,
      people.length > 0 && ` Approvals and decisions: ${people.join(", ")}.`,
    ];
    const reasons =
      gaps.length > 0
        ? gapList(gaps, MOST_SHOWN)
        : foldedList(
            records.toReversed().map((one) => links.to(one)),
            MOST_SHOWN,
            "earlier",
          );
    const { title, tone } = STATUSES[status];
    return {
      cells: html`<th scope="row"><code>${path}</code></th>
        <td class="tight">${pill(folder === null ? DELETED : title, tone)}${late && pill("late", "note")}</td>
        <td class="wide">${reasons}${records.length > 0 && html`<span class="faint">${who}</span>`}</td>`,
      values: {
        status: folder === null ? DELETED : status,
        file: path,
        folder: folder ?? [],
        late: late ? "yes" : "no",
        gap: status === "gap" ? "yes" : "no",
        shipped: folder === null ? "no" : "yes",
      },
      ranks: { file: path, status: rankOf(file), gaps: gaps.length },
      text: searchText(path),
    };
  };
  const shipped = siteFolders(coverage).flatMap(([folder, files]) => files.map((file) => ({ file, folder })));
  return [
    ...coverage.deleted.map((file) => row(file, null)),
    ...shipped
      .sort((left, right) => rankOf(left.file) - rankOf(right.file))
      .map(({ file, folder }) => row(file, folder)),
  ];
}
