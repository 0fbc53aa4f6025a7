import { isRegularFile, type TreeFile, TreeReader } from "../git/tree.js";
import type { Verdict } from "../judge/verdict.js";
import { judgingSettings } from "../ledger/read/agreed-settings.js";
import type { EncodedRecord } from "../ledger/write/pending.js";
import { blockingAt, type Finding, isBlocking, parseLocation, pathsMeantBy } from "../record/findings.js";
import { labelOf } from "../record/record.js";
import { SETTINGS_FILE } from "../settings/settings.js";
import { count, shorten, someOf } from "../support/text.js";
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

/** Findings that cite no place in the snapshot, and critical ones that do not block. */
export async function findingWarnings(view: TargetView, findings: Finding[]): Promise<string[]> {
  const blocks = blockingAt(
    (await judgingSettings(view.ledger, view.delivery?.base.commit)).blocking_severity,
  );
  const harmless = findings
    .filter((finding) => finding.severity === "critical" && !blocks(finding))
    .map(({ id }) => id);
  const critical = `Critical, but not routed to block: ${someOf(harmless)}. To make every critical finding block, set "blocking_severity": "critical" in ${SETTINGS_FILE}.`;
  return [...(harmless.length > 0 ? [critical] : []), ...(await misplaced(view, findings, locator(view)))];
}

/** What a report's verdict does to earlier blockers without a repair: those that it drops, and those that it cannot close. */
export function blockerWarnings(
  { open_findings, closed_findings }: Verdict,
  { path }: EncodedRecord,
  own: readonly Finding[],
): string[] {
  // Other words give a finding another id, but it has not gone while its lens blocks at the same place.
  const placeOf = ({ lens, location }: Finding): string => JSON.stringify([lens, parseLocation(location)]);
  const places = new Set(own.filter(isBlocking).map(placeOf));
  const ids = new Set(own.map(({ id }) => id));
  const dropped = closed_findings.filter(
    (one) =>
      one.closed_by === path && (one.state === "dropped" || one.reason !== null) && !places.has(placeOf(one)),
  );
  return [
    ...dropped.map(({ id, review_ordinal: ordinal, file, impact, state }) => {
      const fate = ids.has(id)
        ? "no longer blocks"
        : state === "dropped"
          ? "has vanished"
          : "is said to be resolved";
      const label = labelOf({ kind: "review-report", ordinal });
      return `The blocking finding ${id} of ${label} ${fate}, although ${file ?? "the reviewed files"} did not change: ${shorten(impact, 200)}`;
    }),
    ...open_findings
      .filter((one) => !own.some((mine) => mine.id === one.id && mine.return_route === one.return_route))
      .map(
        ({ id, impact }) =>
          `The blocking finding ${id} stays open, since this review saw no change that could fix it: ${shorten(impact, 200)}`,
      ),
  ];
}
