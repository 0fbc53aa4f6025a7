import { lstatSync } from "node:fs";
import { join, posix } from "node:path";
import type { Placement } from "../records/encode.js";
import { recordName, slugFor } from "../records/name.js";
import type { RecordKind } from "../records/record.js";
import { layoutOf } from "../records/registry.js";
import { signedPath } from "../records/signature.js";
import type { FileLayout } from "../records/storage.js";
import { LEDGER_FILES } from "../records/storage.js";
import { stampToDate, toStamp } from "../records/time.js";
import { type Problem, requireNoProblems } from "../util/errors.js";
import { unlessMissing } from "../util/files.js";
import { fileName, isInFolder } from "../util/paths.js";
import {
  DEFAULT_SETTINGS,
  REVIEW_PHASE_LAYOUT,
  SETTINGS_FILE,
  type Settings,
  SPARE_DIR,
  USUAL_LISTS,
} from "./settings.js";

/** Where a layout's files are looked for. The usual folders always count, so that changing `dir` resets no count. */
export function recordFolders(settings: Settings, { folderSetting }: FileLayout): string[] {
  const usual = folderSetting === "dir" ? [DEFAULT_SETTINGS.dir, SPARE_DIR, REVIEW_PHASE_LAYOUT.dir] : [];
  return [...new Set([String(settings[folderSetting as keyof Settings]), ...usual])];
}

export function isRecordPath(settings: Settings, path: string): boolean {
  const layout = layoutOf(path);
  return (
    path.endsWith(".md") &&
    layout.read(path) !== null &&
    recordFolders(settings, layout).some((folder) => layout.liesIn(path, folder))
  );
}

/** Indexes count even when `navigation` is `none`, since `reindex` still builds them. */
export function isNavigationPath(settings: Settings, path: string): boolean {
  if (path === (settings.log ?? USUAL_LISTS.log)) return true;
  if (!isInFolder(path, settings.dir)) return false;
  const names =
    settings.navigation === "meta" ? /^(?:\d{4}-\d\d\/)?meta\.json$/ : /^(?:\d{4}-\d\d\/)?index\.md$/;
  return names.test(path.slice(settings.dir.length + 1));
}

/** The nearest settings are the ones that Prettier takes, and these make it pass over the records beside them. */
export const FORMATTER_GUARD = {
  name: ".prettierrc",
  text: "# Keeps Prettier from the records of review-report, whose bytes must not change.\nrequirePragma: true\n",
};

/** By its name alone. A month's folder holds nothing but records, so no file of the user's loses its settings. */
export function isFormatterGuard(settings: Settings, path: string): boolean {
  const folder = new RegExp(`^(.+)/\\d{4}-\\d\\d/\\${FORMATTER_GUARD.name}$`).exec(path)?.[1];
  return folder !== undefined && recordFolders(settings, LEDGER_FILES).includes(folder);
}

/** Record files, and those that come with them. Writing one never makes a review stale. */
export function isLedgerPath(settings: Settings, path: string): boolean {
  return (
    isRecordPath(settings, signedPath(path) ?? path) ||
    isNavigationPath(settings, path) ||
    isFormatterGuard(settings, path)
  );
}

/** The files that list a record: its folder's, then the one that lists the months. */
export function navigationPaths(settings: Settings, recordPath: string): string[] {
  const folder = posix.dirname(recordPath);
  if (settings.navigation === "none") return [];
  if (settings.navigation === "meta") return [`${folder}/meta.json`];
  return [...new Set([`${folder}/index.md`, `${settings.dir}/index.md`])];
}

export interface NewRecord {
  kind: RecordKind;
  subject: string;
  lineage: string;
  snapshotHash: string;
  now: Date;
  /** The paths of the lineage's other records. */
  taken: readonly string[];
  /** A formatter with settings of its own could rewrite it. */
  needsGuard?: boolean;
}

/** Names a new record. Two records of one snapshot in one second would share a name, so the later waits a second. */
export function placeRecord(settings: Settings, naming: NewRecord): Placement {
  const slug = slugFor(settings.slug, naming.subject, naming.lineage);
  const reviewedAt = toStamp(naming.now);
  const name = recordName(slug, reviewedAt, naming.snapshotHash, naming.kind);
  if (naming.taken.some((path) => fileName(path) === name))
    return placeRecord(settings, { ...naming, now: new Date(naming.now.getTime() + 1000) });
  const month = settings.shard === "month" ? stampToDate(reviewedAt).slice(0, 7) : "";
  const path = posix.join(settings.dir, month, name);
  const guard = naming.needsGuard && month ? posix.join(settings.dir, month, FORMATTER_GUARD.name) : [];
  const allowedPaths = [path, ...navigationPaths(settings, path), settings.log ?? [], guard].flat();
  return { slug, domain: settings.domain, reviewedAt, allowedPaths: [...new Set(allowedPaths)] };
}

/** Refuses paths that could only be written through a link, or over something of another type. */
export function requireWritable(root: string, files: readonly { path: string }[]): void {
  const problems = new Map<string, Problem>();
  for (const { path } of files) {
    const segments = path.split("/");
    for (let depth = 1; depth <= segments.length; depth++) {
      const part = segments.slice(0, depth).join("/");
      const found = unlessMissing(() => lstatSync(join(root, part), { throwIfNoEntry: false }), undefined);
      if (!found) break;
      const [fits, wanted] = part === path ? [found.isFile(), "a file"] : [found.isDirectory(), "a folder"];
      if (fits) continue;
      const link = "is a symbolic link, which could lead out of the repository";
      problems.set(part, { path: part, message: found.isSymbolicLink() ? link : `must be ${wanted}` });
      break;
    }
  }
  const hint = `Move it aside with \`git mv\`, or set another \`dir\` or \`log\` in ${SETTINGS_FILE}.`;
  requireNoProblems([...problems.values()], hint);
}

/** Whether a path is that of a record which this tool alone writes. No target takes such a file in. */
export function isOwnRecordPath(settings: Settings, path: string): boolean {
  return !layoutOf(path).isShared && isRecordPath(settings, path);
}

/** The same, or the signature of a record of any kind. */
export function isRecordOrSignature(settings: Settings, path: string): boolean {
  const signed = signedPath(path);
  return signed === null ? isOwnRecordPath(settings, path) : isRecordPath(settings, signed);
}
