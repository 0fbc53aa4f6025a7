import { posix } from "node:path";
import { parseRecordName } from "../../records/name.js";
import { headlineOf, type LedgerRecord, labelOf } from "../../records/record.js";
import { layoutOf } from "../../records/registry.js";
import { signaturePath } from "../../records/signature.js";
import { stampToText } from "../../records/time.js";
import { FORMATTER_GUARD, isFormatterGuard, navigationPaths } from "../../settings/layout.js";
import type { Settings } from "../../settings/settings.js";
import { invalidValue } from "../../util/errors.js";
import { groupBy } from "../../util/groups.js";
import { utf8Text } from "../../util/input.js";
import { inline, linkPath } from "../../util/markdown.js";
import { compareUtf8, fileName } from "../../util/paths.js";
import { asLatin1, isObject, jsonIn, jsonLike, shorten, sortedJson } from "../../util/text.js";
import type { EncodedRecord } from "./pending.js";

/**
 * A change to one file. It is a function, since it is applied to the committed, the staged and the
 * work-tree copy alike, and applying it twice changes nothing more.
 */
export interface FileEdit {
  path: string;
  /** A record is ours alone. Any other file may hold the user's own text. */
  isRecord?: boolean;
  apply(old: Buffer | null): Buffer;
}

export interface NavigationEntry {
  path: string;
  /** A line of Markdown, around a link to the record. */
  line(link: string): string;
}

export function navigationEntry(path: string, record: LedgerRecord): NavigationEntry {
  const text = `${inline(shorten(record.subject, 100))}, ${labelOf(record)}`;
  const [time, headline] = [stampToText(record.reviewedAt), inline(shorten(headlineOf(record), 100))];
  return { path, line: (link) => `- ${time} · [${text}](${link}) · ${headline}` };
}

const RECORD_LINE = new RegExp(
  asLatin1(String.raw`^- \d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC · \[.*[^\\]\]\((\S+\.md)\) · `),
);
const MONTH_LINE = /^- \[\d{4}-\d\d\]\((\d{4}-\d\d\/index\.md)\)\s*$/;

interface List {
  heading: string;
  /** Matches our own lines, and captures the link that identifies one. */
  ours: RegExp;
  limit?: number;
  /** Drop our lines that are not among the new ones. */
  replace: boolean;
}

/** Puts lines into a list in time order, and leaves all other text where it is. */
function editList(path: string, list: List, added: readonly string[]): FileEdit {
  const apply = (old: Buffer | null): Buffer => {
    const text = old?.length ? old.toString("latin1") : `${list.heading}\n`;
    const lineEnd = text.includes("\r\n") ? "\r" : "";
    const lines = text.split("\n");
    if (lines.at(-1) === "") lines.pop();
    else lines.push(`${lines.pop()}${lineEnd}`);

    const linkOf = (line: string): string | undefined => list.ours.exec(line)?.[1];
    const links = lines.map(linkOf);
    const byLink = new Map(list.replace ? [] : lines.map((line, index) => [links[index], line]));
    byLink.delete(undefined);
    for (const line of added.map(asLatin1)) byLink.set(linkOf(line), line + lineEnd);
    // A stable sort by time alone keeps records of one second in the order they came.
    const byTime = (left: string, right: string): number =>
      compareUtf8(left.slice(0, 21), right.slice(0, 21));
    const ours = [...byLink.values()].sort(byTime).slice(-(list.limit ?? byLink.size));

    // Our lines fill the places that ours had, from the end, so that notes between them stay put.
    const places = links.flatMap((link, index) => (link === undefined ? [] : [index]));
    const gap = lines.at(-1)?.trim() && ours.length > 0 ? [lineEnd] : [];
    if (places.length === 0) return Buffer.from([...lines, ...gap, ...ours, ""].join("\n"), "latin1");
    const spare = Math.max(places.length - ours.length, 0);
    let next = 0;
    const merged = lines.flatMap((line, index) => {
      if (links[index] === undefined) return [line];
      const slot = next++ - spare;
      return slot < 0 ? [] : ours.slice(slot, index === places.at(-1) ? undefined : slot + 1);
    });
    return Buffer.from([...merged, ""].join("\n"), "latin1");
  };
  return { path, apply };
}

function editMeta(path: string, records: readonly NavigationEntry[]): FileEdit {
  const names = records.map((record) => fileName(record.path).replace(/\.md$/, ""));
  const apply = (old: Buffer | null): Buffer => {
    const text = old ? (utf8Text(old) ?? "") : "{}\n";
    const meta = jsonIn(text);
    const pages: unknown = isObject(meta) ? (meta.pages ?? []) : undefined;
    if (!isObject(meta) || !Array.isArray(pages)) {
      const message = "must be a JSON object, in UTF-8, whose `pages` is a list";
      throw invalidValue(path, message, `Mend ${path} and commit it with \`git commit\`.`);
    }
    const listed = new Set<unknown>(pages);
    const missing = names.filter((name) => !listed.has(name));
    if (old && missing.length === 0) return old;
    return Buffer.from(jsonLike(text, { ...meta, pages: [...pages, ...missing] }));
  };
  return { path, apply };
}

/** What a list or a `meta.json` says, apart from all that we put there. */
export function usersPartOf(path: string, bytes: Buffer): string {
  const meta = fileName(path) === "meta.json" && jsonIn(bytes.length > 0 ? utf8Text(bytes) : "{}");
  if (isObject(meta)) {
    const pages = [meta.pages ?? []].flat().filter((page) => !parseRecordName(`${page}.md`));
    return sortedJson({ ...meta, pages });
  }
  const isOurs = (line: string): boolean =>
    [RECORD_LINE, MONTH_LINE, /^(?:# Reviews(?: in [\d-]+)?|# Review log)?$/].some((ours) => ours.test(line));
  return bytes
    .toString("latin1")
    .split(/\r?\n/)
    .filter((line) => !isOurs(line))
    .join("\n");
}

function linkFrom(file: string, target: string): string {
  return linkPath(posix.relative(`/${posix.dirname(file)}`, `/${target}`));
}

/** The edits that list these records in the navigation and the log. With `replace`, these records and no others. */
export function navigationEdits(
  settings: Settings,
  records: readonly NavigationEntry[],
  replace = false,
): FileEdit[] {
  const entries = records.filter(({ path }) => layoutOf(path).isIndexed);
  const list = (file: string, shape: Omit<List, "replace">, lines: string[]): FileEdit =>
    editList(file, { ...shape, replace }, lines);
  const recordList = (file: string, listed: NavigationEntry[], heading: string, limit?: number): FileEdit => {
    const lines = listed.map((entry) => entry.line(linkFrom(file, entry.path)));
    return list(file, { heading, ours: RECORD_LINE, limit }, lines);
  };

  const edits: FileEdit[] = [];
  const months: string[] = [];
  for (const [file, listed] of groupBy(entries, ({ path }) => navigationPaths(settings, path)[0])) {
    if (!file) continue;
    const folder = posix.relative(`/${settings.dir}`, `/${posix.dirname(file)}`);
    const isMonth = settings.navigation !== "meta" && /^\d{4}-\d\d$/.test(folder);
    if (settings.navigation === "meta") edits.push(editMeta(file, listed));
    else edits.push(recordList(file, listed, isMonth ? `# Reviews in ${folder}` : "# Reviews"));
    if (isMonth) months.push(`- [${folder}](${folder}/index.md)`);
  }
  if (months.length > 0)
    edits.push(list(`${settings.dir}/index.md`, { heading: "# Reviews", ours: MONTH_LINE }, months));
  if (settings.log && entries.length > 0)
    edits.push(recordList(settings.log, entries, "# Review log", settings.log_limit));
  return onePerFile(edits);
}

/** Joins edits of the same file into one. */
export function onePerFile(edits: readonly FileEdit[]): FileEdit[] {
  const joined = new Map<string, FileEdit>();
  for (const edit of edits) {
    const earlier = joined.get(edit.path);
    joined.set(edit.path, earlier ? { ...edit, apply: (old) => edit.apply(earlier.apply(old)) } : edit);
  }
  return [...joined.values()];
}

/** The edits that add a record: its own file, its signature, and whatever lists it within its allowed paths. */
export function editsToAdd(
  settings: Settings,
  { path, bytes, record }: Omit<EncodedRecord, "sha256">,
  signature: Buffer | null,
): FileEdit[] {
  const listings = navigationEdits(settings, [navigationEntry(path, record)]);
  // A list that is itself under review must stay as it was reviewed.
  const { inclusive_scope: reviewed } = record.authority.normalized_target;
  const isOurs = (edit: FileEdit): boolean =>
    record.allowedPaths.includes(edit.path) && !reviewed.includes(edit.path);
  const guards = record.allowedPaths
    .filter((file) => isFormatterGuard(settings, file))
    .map((file): FileEdit => ({ path: file, apply: (old) => old ?? Buffer.from(FORMATTER_GUARD.text) }));
  const signed = signature ? [recordEdit(signaturePath(path), signature)] : [];
  return [recordEdit(path, bytes), ...signed, ...[...listings, ...guards].filter(isOurs)];
}

export function recordEdit(path: string, bytes: Buffer): FileEdit {
  return { path, isRecord: true, apply: () => bytes };
}
