// The source that `--with-code` publishes: each reviewed file as the review saw it, read by the ids in its manifest.

import { type Hunk, lineHunks } from "../../git/line-hunks.js";
import { readObjects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { ABSENT_MODE, SUBMODULE_MODE } from "../../git/tree.js";
import { pathsMeantBy } from "../../records/findings.js";
import { changeInWords } from "../../records/snapshot.js";
import { type Masker, maskerOf, secretsIn } from "../../util/credentials.js";
import { groupBy } from "../../util/groups.js";
import { inMiB } from "../../util/limits.js";
import type { SiteFinding, SiteRecord } from "./lineage.js";

export interface ReviewedFile {
  path: string;
  change: string;
  /** Those that cite it. */
  findings: SiteFinding[];
  /** Its two sides, or why they are not shown. */
  diff: { before: string[]; after: string[]; hunks: Hunk[] } | { gap: string };
}

/** A side that the file does not have is null. */
interface Planned extends Omit<ReviewedFile, "diff"> {
  ids: [before: string | null, after: string | null];
  gap?: string;
}

const BYTES_PER_REVIEW = 2 * 1024 * 1024;
export const FILES_PER_REVIEW = 500;
const NO_ROOM = `A page draws on at most ${inMiB(BYTES_PER_REVIEW)} of source, and has no room for this one.`;

/** The files that findings cite come first, and so get the room. */
function plan({ annex, findings }: SiteRecord): Planned[] {
  const manifest = annex?.manifest ?? [];
  const paths = new Set(manifest.map(({ path }) => path));
  const byFile = groupBy(findings, ({ location }) => pathsMeantBy(location).find((path) => paths.has(path)));
  const files = manifest.map((entry): Planned => {
    const cited = { path: entry.path, findings: byFile.get(entry.path) ?? [] };
    if ("sha256" in entry) return { ...cited, change: "reviewed whole", ids: [null, entry.id] };
    const { old_mode, old_id, new_mode, new_id } = entry;
    return {
      ...cited,
      change: changeInWords(entry),
      ids: [old_mode === ABSENT_MODE ? null : old_id, new_mode === ABSENT_MODE ? null : new_id],
      gap: [old_mode, new_mode].includes(SUBMODULE_MODE)
        ? "It is a submodule, whose files are not shown."
        : undefined,
    };
  });
  const isUncited = (file: Planned): number => Number(file.findings.length === 0);
  return files.sort((left, right) => isUncited(left) - isUncited(right)).slice(0, FILES_PER_REVIEW);
}

function idsIn(files: readonly Planned[]): string[] {
  return [...new Set(files.flatMap(({ ids, gap }) => (gap ? [] : ids.filter((id) => id !== null))))];
}

function linesOf(text: string): string[] {
  return text === "" ? [] : text.replace(/\r?\n$/, "").split(/\r?\n/);
}

/** The files of several reviews, with one Git process for all their diffs. */
export async function readReviewedCode(
  repo: Repository,
  reviews: readonly SiteRecord[],
): Promise<Map<SiteRecord, ReviewedFile[]>> {
  const plans = reviews.map((record) => ({ record, files: plan(record) }));
  const all = plans.flatMap(({ files }) => files);
  const described = await repo.objects.describe(idsIn(all));
  const sizes = new Map(
    described.flatMap((found) => (found?.type === "blob" ? [[found.id, found.size]] : [])),
  );
  for (const { files } of plans) {
    let room = BYTES_PER_REVIEW;
    for (const file of files.filter(({ gap }) => !gap)) {
      const size = idsIn([file]).reduce((sum, id) => sum + (sizes.get(id) ?? Number.NaN), 0);
      if (Number.isNaN(size))
        file.gap =
          "This clone lacks the reviewed text, as after a squash, a rebase or a review of uncommitted work.";
      else if (size > room) file.gap = NO_ROOM;
      else room -= size;
    }
  }

  const texts = new Map(
    (await readObjects(repo.objects, idsIn(all))).map((found) => [found?.id, found?.bytes]),
  );
  const textOf = (id: string | null): Buffer => (id && texts.get(id)) || Buffer.alloc(0);
  const sidesOf = ({ ids: [before, after] }: Planned): [Buffer, Buffer] => [textOf(before), textOf(after)];
  for (const file of all)
    if (!file.gap && sidesOf(file).some((text) => text.includes(0))) file.gap = "It is binary.";
  const shown = all.filter(({ gap }) => !gap);
  const found = await lineHunks(repo, shown.map(sidesOf));
  const hunks = new Map(shown.map((file, at) => [file, found[at] ?? []]));
  const secretsOf = (file: Planned): string[] =>
    file.gap ? [] : sidesOf(file).flatMap((text) => secretsIn(file.path, text.toString()));
  const withDiff = (file: Planned, mask: Masker): ReviewedFile => {
    const { path, change, findings, gap } = file;
    if (gap) return { path, change, findings, diff: { gap } };
    const [before = [], after = []] = sidesOf(file).map((text) => linesOf(mask(text.toString())));
    return { path, change, findings, diff: { before, after, hunks: hunks.get(file) ?? [] } };
  };
  return new Map(
    plans.map(({ record, files }) => {
      const mask = maskerOf(files.flatMap(secretsOf));
      return [record, files.map((file) => withDiff(file, mask))];
    }),
  );
}
