import { isRegularFile, type TreeFile, TreeReader } from "../git/tree.js";
import { resolveVerdict } from "../judge/verdict.js";
import { computedFindingIds } from "../record/evidence.js";
import { type Finding, isBlocking, parseLocation } from "../record/findings.js";
import { labelOf, snapshotOf } from "../record/record.js";
import { driftedPaths } from "../snapshot/freshness.js";
import { count, shorten } from "../support/text.js";
import type { TargetView } from "../target/view.js";

const MOST_MISPLACED = 50;

type Locate = (finding: Finding) => Promise<TreeFile | null>;

function locator({ capture: { content } }: TargetView): Locate {
  const trees = new TreeReader(content.repo.objects);
  return async ({ location }) => {
    const { file } = parseLocation(location);
    // A file may be followed by a remark or by more files.
    const [first = ""] = file.split(/[,;:#]| \(| in /);
    return (await trees.find(content.tree, file.replace(/\/$/, ""))) ?? trees.find(content.tree, first);
  };
}

function lineCount(bytes: Buffer): number {
  let lines = 0;
  for (let at = 0; at < bytes.length; lines++) at = bytes.indexOf(10, at) + 1 || bytes.length;
  return lines;
}

async function misplaced({ capture }: TargetView, findings: Finding[], locate: Locate): Promise<string[]> {
  const files = await Promise.all(findings.map(locate));
  const lengths = new Map<string, number>();
  const blobs = new Set(files.flatMap((file) => (file && isRegularFile(file.mode) ? [file.id] : [])));
  await capture.content.repo.objects.readEach([...blobs], (object) => {
    if (object?.bytes) lengths.set(object.id, lineCount(object.bytes));
  });
  // A file that the change deletes is in the scope, though not in the tree.
  const scope = new Set(capture.snapshot.normalized_target.inclusive_scope);
  const warnings = findings.flatMap(({ id, location }, index) => {
    const { file: path, line } = parseLocation(location);
    const file = files[index];
    const cites = `The finding ${id} cites ${shorten(location, 200)}`;
    const isProse = line === null && /^[\p{L} ]+ \p{L}+$/u.test(path);
    if (!file) return scope.has(path) || isProse ? [] : [`${cites}, but the snapshot has no such file.`];
    const length = file.path === path ? lengths.get(file.id) : undefined;
    return line === null || length === undefined || (line >= 1 && line <= Math.max(length, 1))
      ? []
      : [`${cites}, but that file has ${count(length, "line")} in the snapshot.`];
  });
  const rest = warnings.splice(MOST_MISPLACED).length;
  if (rest > 0) warnings.push(`And ${rest} more findings cite places that are not in the snapshot.`);
  return warnings;
}

async function vanished(view: TargetView, findings: readonly Finding[], locate: Locate): Promise<string[]> {
  const previous = view.lineage.reports.at(-1);
  if (!previous) return [];
  // Other words give a finding another id, but it has not gone while its lens blocks at the same place.
  const placeOf = ({ lens, location }: Finding): string => JSON.stringify([lens, parseLocation(location)]);
  const before = new Set(previous.record.authority.findings.map(({ id }) => id));
  const blockers = findings.filter(isBlocking);
  const standing = new Set(
    blockers.flatMap((one) => (before.has(one.id) ? [one.id] : [one.id, placeOf(one)])),
  );
  const computed = computedFindingIds(previous.record);
  const open = resolveVerdict(previous, view.lineage).open_findings;
  const gone = open.filter(
    (one) => !computed.has(one.id) && !standing.has(one.id) && !standing.has(placeOf(one)),
  );
  if (gone.length === 0) return [];

  const drift = await view.driftSince(snapshotOf(previous.record));
  const changed = new Set(driftedPaths(drift));
  const files = await Promise.all(gone.map(locate));
  const present = new Set(findings.map(({ id }) => id));
  return gone.flatMap(({ id, impact }, index) => {
    const file = files[index];
    if (!file || !isRegularFile(file.mode) || changed.has(file.path)) return [];
    const fate = present.has(id) ? "no longer blocks" : "has vanished";
    return [
      `The blocking finding ${id} of ${labelOf(previous.record)} ${fate}, although ${file.path} did not change: ${shorten(impact, 200)}`,
    ];
  });
}

/** Findings that cite no place in the snapshot, and blocking ones that went away without a repair. */
export async function findingWarnings(view: TargetView, findings: Finding[]): Promise<string[]> {
  const locate = locator(view);
  return (await Promise.all([vanished(view, findings, locate), misplaced(view, findings, locate)])).flat();
}
