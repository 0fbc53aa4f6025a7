import type { CoveredFile, Gap, ReleaseCoverage } from "../../../audit/coverage/coverage.js";
import { byFolder } from "../../../audit/coverage/folders.js";
import { vouchersOf } from "../../../audit/coverage/words.js";
import type { CoverageStatus } from "../../../gate/history/gaps.js";
import { shorten, shortHash, words } from "../../../util/text.js";
import { html, type Markup } from "../html.js";
import type { RecordLinks } from "../links.js";
import { badge, plainList, type Tone } from "../parts.js";
import { asChoices, type ListRow, type ListSpec, searchText } from "./list.js";

export const STATUS_TONES: Record<CoverageStatus, Tone> = {
  gap: "bad",
  covered: "good",
  ignored: "quiet",
  unchanged: "quiet",
};

const MOST_FOLDERS = 60;
const MOST_SHOWN = 5;

export const FILE_LIST: ListSpec = {
  name: "files",
  tab: "coverage",
  title: "Files",
  lead: "Each file of the commit that the coverage page is about, with the reviews that cover it or the changes that none does.",
  nouns: ["file", "files"],
  order: "gaps first",
  columns: ["File", "Status", "Why"],
  placeholder: "Search by name",
  filters: [
    {
      name: "status",
      label: "Status",
      known: asChoices([...Object.keys(STATUS_TONES), "deleted with a gap"]),
    },
    { name: "folder", label: "Folder" },
    { name: "late", label: "Reviewed late", known: asChoices(["yes", "no"]) },
    { name: "gap", label: "Has a gap", known: asChoices(["yes", "no"]), isExtra: true },
    { name: "shipped", label: "In the commit", known: asChoices(["yes", "no"]), isExtra: true },
  ],
};

export function siteFolders({ files }: ReleaseCoverage): [string, CoveredFile[]][] {
  return byFolder(files, MOST_FOLDERS);
}

export function gapLine({ status, commit, date, author, subject }: Gap): Markup {
  // A site may have more readers than the repository, so it gives out no address.
  const name = author.replace(/ <[^<]*>$/, "");
  return html`${words(status)}: <code>${shortHash(commit)}</code> ${shorten(subject, 80)}
    <span class="faint">by ${shorten(name, 60)}, ${date.slice(0, 10)}</span>`;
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
        ? gaps.slice(-MOST_SHOWN).map(gapLine)
        : records.slice(-MOST_SHOWN).map((one) => links.to(one));
    const earlier = (gaps.length || records.length) - reasons.length;
    const text = folder === null ? "deleted with a gap" : status;
    return {
      cells: html`<th scope="row"><code>${path}</code></th>
        <td class="tight">${badge({ text, tone: STATUS_TONES[status] })}${late && badge({ text: "late", tone: "note" })}</td>
        <td class="wide">${plainList([...reasons.reverse(), ...(earlier > 0 ? [`and ${earlier} earlier`] : [])])}${records.length > 0 && html`<span class="faint">${who}</span>`}</td>`,
      values: {
        status: text,
        folder: folder ?? [],
        late: late ? "yes" : "no",
        gap: status === "gap" ? "yes" : "no",
        shipped: folder === null ? "no" : "yes",
      },
      text: searchText(path),
    };
  };
  const shipped = siteFolders(coverage).flatMap(([folder, files]) => files.map((file) => ({ file, folder })));
  const rank = ({ file }: (typeof shipped)[number]): number => Object.keys(STATUS_TONES).indexOf(file.status);
  return [
    ...coverage.deleted.map((file) => row(file, null)),
    ...shipped.sort((left, right) => rank(left) - rank(right)).map(({ file, folder }) => row(file, folder)),
  ];
}
