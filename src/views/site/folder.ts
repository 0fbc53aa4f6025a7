import { lstatSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { mention } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { listFolder, unlessMissing } from "../../util/files.js";

export const OUT_HINT = `Name a new or empty folder, as in ${mention("site", { out: "review-site" })}.`;

const MARK = ".review-report-site";
const MARK_TEXT = `${mention("site")} made this folder, and may replace its pages.\n`;
const FOLDERS = ["records", "lineages", "assets"];
/** What an earlier run may have written, and this one need not. */
const PASSING_FILE =
  /^(?:(?:records|lineages)\/[0-9a-f]{12,16}(?:-advice)?\.html|\.\/(?:deliveries|findings|records|files)-\d+\.html|assets\/search\.js)$/;

function whyNotOurs(path: string): string | undefined {
  const found = unlessMissing(() => statSync(path), null);
  if (!found) return undefined;
  if (!found.isDirectory()) return "is a file, not a folder";
  const names = readdirSync(path);
  if (names.length > 0 && !names.includes(MARK))
    return `is not empty, and ${mention("site")} did not make it; nothing in it was touched`;
  const foreign = FOLDERS.find((name) => names.includes(name) && !lstatSync(join(path, name)).isDirectory());
  return foreign && `holds a "${foreign}" that is a link or a file, where the site keeps a folder`;
}

/** The folder of a site. Files that others have added to it, such as a `CNAME`, are left alone. */
export class SiteFolder {
  private readonly written = new Set<string>();

  /** Refuses a folder that holds anything, unless it holds an earlier site. Writes nothing yet. */
  constructor(
    readonly path: string,
    typed: string,
  ) {
    const reason = whyNotOurs(path);
    if (reason) throw invalidValue("--out", `${typed} ${reason}`, OUT_HINT);
  }

  /** The mark comes first, so that an interrupted run can be repeated. */
  claim(): void {
    mkdirSync(this.path, { recursive: true });
    this.write(MARK, MARK_TEXT);
    for (const name of FOLDERS) mkdirSync(join(this.path, name), { recursive: true });
  }

  write(name: string, content: string): void {
    const file = join(this.path, name);
    // Writing to a link would change the file that it points to.
    if (lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) rmSync(file);
    writeFileSync(file, content);
    this.written.add(file);
  }

  /** Removes the pages of records that the ledger no longer holds. */
  removeStalePages(): void {
    for (const folder of [".", ...FOLDERS]) {
      for (const name of listFolder(join(this.path, folder))) {
        const file = join(this.path, folder, name);
        if (PASSING_FILE.test(`${folder}/${name}`) && !this.written.has(file)) rmSync(file);
      }
    }
  }
}
