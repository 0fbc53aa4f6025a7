import type { Verdict } from "../../gate/rules/record-verdict.js";
import { isRegularFile, type TreeFile, TreeReader } from "../../git/tree.js";
import type { EncodedRecord } from "../../ledger/write/pending.js";
import { type Finding, parseLocation, pathsMeantBy } from "../../records/findings.js";
import { labelOf } from "../../records/record.js";
import { count, shorten } from "../../util/text.js";
import type { TargetView } from "../target/view.js";

const MOST_MISPLACED = 50;

type Locate = (finding: Finding) => Promise<TreeFile | null>;

function locator({ capture: { content } }: TargetView): Locate {
  const trees = new TreeReader(content.repo.objects);
  return async ({ location }) => {
    const [whole = "", first = ""] = pathsMeantBy(location);
    return (await trees.find(content.tree, whole)) ?? trees.find(content.tree, first);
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

/** Findings that cite no place in the snapshot. */
export function findingWarnings(view: TargetView, findings: Finding[]): Promise<string[]> {
  return misplaced(view, findings, locator(view));
}

/**
 * What a report's verdict does to earlier blockers without a repair: those that it closes, and those that it cannot.
 * It names them by id alone, so that withdrawing their report withdraws their words.
 */
export function blockerWarnings(
  { open_findings, closed_findings }: Verdict,
  { path }: EncodedRecord,
  own: readonly Finding[],
): string[] {
  const ids = new Set(own.map(({ id }) => id));
  const closed = closed_findings.filter(
    ({ closed_by, state, reason }) => closed_by === path && (state === "dropped" || reason !== null),
  );
  return [
    ...closed.map(({ id, review_ordinal: ordinal, file }) => {
      const outcome = ids.has(id) ? "no longer blocks" : "is said to be resolved";
      const label = labelOf({ kind: "review-report", ordinal });
      return `The blocking finding ${id} of ${label} ${outcome}, although ${file ?? "the reviewed files"} did not change.`;
    }),
    ...open_findings
      .filter((one) => !own.some((mine) => mine.id === one.id && mine.return_route === one.return_route))
      .map(
        ({ id }) =>
          `The blocking finding ${id} stays open, since this review saw no change that could fix it.`,
      ),
  ];
}
