import type { FilePatch } from "../../git/patch.js";
import type { RunMetadata } from "./kept-answers.js";
import type { Material } from "./material.js";
import type { ReviewerRequest } from "./request.js";

export interface Fitting {
  /** The most bytes that the whole request may have. */
  limit: number;
  sizeOf(value: unknown): number;
  /** The lists that may be moved out of the request. */
  movable: readonly ListKey[];
  /** Leaves a text in the reviewer's checkout, and gives its path there. */
  attach(name: string, text: string): string;
}

export const LIST_KEYS = [
  "changed_sources",
  "not_shown",
  "renamed",
  "files",
  "sources",
  "previous_findings",
  "open_findings",
  "decided_findings",
  "other_findings",
  "changed_since_previous",
  "skill_claims",
  "computed_findings",
  "candidates",
  "remarks",
] as const;

type NotInPatch = ReviewerRequest["not_shown"];
type ListKey = (typeof LIST_KEYS)[number];

/** For the names of the lists that are moved after the patch is chosen. */
const SPARE_BYTES = 2_000;

/** Moves the longest lists to files until the request is no larger than `limit`. */
function moveLists(request: ReviewerRequest, limit: number, { sizeOf, movable, attach }: Fitting): void {
  const sizes = movable.map((key) => ({ key, size: sizeOf(request[key] ?? null) }));
  for (const { key } of sizes.sort((left, right) => right.size - left.size)) {
    if (sizeOf(request) <= limit) return;
    if (!request[key]?.length) continue;
    const file = attach(`${request.role}-${key}.json`, JSON.stringify(request[key], null, 1));
    request.in_files = { ...request.in_files, [key]: file };
    request[key] = [];
  }
}

/** Adds as much of the change as fits, in whole files. Whatever does not fit is named, and left in the checkout. */
export function fitRequest(
  request: ReviewerRequest,
  material: Material,
  fitting: Fitting,
): Pick<RunMetadata, "notShown" | "tooLarge"> {
  const { limit, sizeOf, attach } = fitting;
  moveLists(request, limit / 2, fitting);
  let room = limit - sizeOf(request) - SPARE_BYTES;
  const tooLarge = material.source.filter(({ text, gap }) => gap === "size" || sizeOf(text) > room);
  const take = (size: number): boolean => {
    if (size > room) return false;
    room -= size;
    return true;
  };
  const shown = new Set<FilePatch>();
  // The smallest go first, so that one huge file cannot crowd out the rest.
  const show = (patches: readonly FilePatch[]): void => {
    const sized = patches.map((patch) => ({ patch, size: sizeOf(patch.text) }));
    for (const { patch, size } of sized.sort((left, right) => left.size - right.size))
      if (take(size)) shown.add(patch);
  };

  const hasPatch = request.base_commit !== null;
  const { source, minor, since } = material;
  if (hasPatch) show(source);
  if (since !== null && take(sizeOf(since))) request.patch_since_previous = since;
  else if (since !== null)
    request.in_files = { ...request.in_files, patch_since_previous: attach("since-previous.diff", since) };
  if (hasPatch) show(minor);

  const all = [...source, ...minor];
  const notShown = all.flatMap((patch, index): NotInPatch => {
    const { path, text, gap } = patch;
    if (gap) return hasPatch || gap !== "size" ? [{ path, reason: gap, patch_file: null }] : [];
    if (!hasPatch || shown.has(patch)) return [];
    return [{ path, reason: "size", patch_file: attach(`${index + 1}.diff`, text) }];
  });
  request.not_shown = notShown;
  request.patch_truncated = notShown.some(({ reason }) => reason === "size");
  if (hasPatch) request.patch = all.map((patch) => (shown.has(patch) ? patch.text : "")).join("");
  moveLists(request, limit, fitting);
  return {
    notShown: notShown.map(({ path, reason }) => ({ path, reason })),
    tooLarge: tooLarge.map(({ path }) => path),
  };
}
