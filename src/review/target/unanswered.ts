/**
 * Silence closes a blocker only when its own file has changed in more than white space.
 *
 * Say review 1 blocks `a.js`. If the author then edits `a.js`, and review 2 leaves the blocker out, it is fixed. If
 * the author only adds a blank line or another file, review 2 must raise it again, or name it in `resolved`.
 */

import { isOpenBlocker, type JudgedFinding } from "../../gate/rules/judged-finding.js";
import { readObjects } from "../../git/objects.js";
import { isRegularFile } from "../../git/tree.js";
import { computedFindingIds } from "../../records/evidence.js";
import type { LedgerRecord } from "../../records/record.js";
import { withoutSpace } from "../../util/text.js";
import { pairsSince } from "./changes.js";
import type { JudgedGoal } from "./judged.js";
import type { TargetView } from "./view.js";

interface Edits {
  /** The reviewed files that differ in more than white space, mode and name. */
  real: Set<string>;
  /** Those whose reviewed text is not in this clone. */
  untold: Set<string>;
}

async function editsSince(view: TargetView, review: LedgerRecord): Promise<Edits> {
  const { pairs, whole } = await pairsSince(view, review);
  const { objects } = view.capture.content.repo;
  const textOf = async (mode: string, id: string): Promise<string> => {
    if (!isRegularFile(mode)) return id;
    const [object] = await readObjects(objects, [id]);
    return object?.bytes ? withoutSpace(object.bytes) : id;
  };
  const sides = await Promise.all(
    pairs.map(async ({ path, old_mode, old_id, oldText, new_mode, new_id }) => ({
      path,
      before: oldText ? withoutSpace(oldText) : await textOf(old_mode, old_id),
      after: await textOf(new_mode, new_id),
      isGone: /^0+$/.test(new_id),
    })),
  );
  const reviewed = new Set(review.authority.normalized_target.inclusive_scope);
  const underNewNames = new Set(sides.filter(({ path }) => !reviewed.has(path)).map(({ after }) => after));
  const real = sides.filter(
    ({ path, before, after, isGone }) =>
      reviewed.has(path) &&
      !whole.includes(path) &&
      before !== after &&
      !(isGone && underNewNames.has(before)),
  );
  return { real: new Set(real.map(({ path }) => path)), untold: new Set(whole) };
}

/** Whether a review of this target would read the blocker's file. A narrower one leaves the blocker open. */
export function isInView({ capture, delivery }: TargetView, { file }: JudgedFinding): boolean {
  const isChangedOnBranch = delivery?.changes.some(({ path }) => path === file) ?? false;
  return (
    file === null || !isChangedOnBranch || capture.snapshot.normalized_target.inclusive_scope.includes(file)
  );
}

/**
 * The blockers that no real change to their own file has answered. One that was fixed is among them, as open, when its
 * file is back at the blocked text but for white space.
 */
export async function unansweredBlockers(
  view: TargetView,
  { lineage, family, findings }: JudgedGoal,
): Promise<JudgedFinding[]> {
  const reviews = new Map(
    [lineage, ...family].flatMap(({ reports }) => reports.map(({ sha256, record }) => [sha256, record])),
  );
  const edits = new Map<LedgerRecord, Edits>();
  const unanswered: JudgedFinding[] = [];
  for (const finding of findings) {
    const { id, file, file_unchanged, blocking, state, reason } = finding;
    const review = reviews.get(finding.record_sha256);
    const isOpen = isOpenBlocker(finding);
    const wasFixedInSilence = blocking && state === "fixed" && reason === null && !file_unchanged;
    // A finding that the tool computes needs no answer, since each write computes it again.
    if (!review || computedFindingIds(review).has(id) || !isInView(view, finding)) continue;
    if (!isOpen && !wasFixedInSilence) continue;

    const since = edits.get(review) ?? (await editsSince(view, review));
    edits.set(review, since);
    const has = (files: ReadonlySet<string>): boolean => (file === null ? files.size > 0 : files.has(file));
    const isAnswered = !file_unchanged && (has(since.real) || (!isOpen && has(since.untold)));
    if (!isAnswered) unanswered.push({ ...finding, state: "open", closed_by: null });
  }
  return unanswered;
}
