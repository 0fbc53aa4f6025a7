/**
 * One fault is one finding, whichever lenses raised it.
 *
 * The format says that a lens has findings exactly when one names it. So if Standards and Spec both raise `limit`, the
 * report stores it as `limit`, and again under Spec as `limit.spec`. Reading takes the copy back into `also_in`. A copy
 * differs in nothing else, so it cannot hide anything.
 */

import { foldText, sortedJson } from "../../util/text.js";
import {
  type Finding,
  LENSES,
  type Lens,
  lensesOf,
  ROUTES,
  SEVERITIES,
  type StoredFinding,
} from "../findings.js";

/** The finding, as raised by these lenses too. */
export function raisedAlsoIn(finding: Finding, lenses: readonly (Lens | null)[]): Finding {
  const all = [...lensesOf(finding), ...lenses];
  const others = LENSES.filter((lens) => lens !== finding.lens && all.includes(lens));
  const { also_in: _before, ...rest } = finding;
  return others.length > 0 ? { ...rest, also_in: others } : rest;
}

function copyFor(finding: StoredFinding, lens: Lens): StoredFinding {
  return { ...finding, id: `${finding.id}.${lens}`, lens };
}

/** What the authority block holds of these findings. */
export function storedFindings(findings: readonly Finding[]): StoredFinding[] {
  const taken = new Set(findings.map(({ id }) => id));
  return findings.flatMap(({ also_in = [], suggestion: _inAnnex, ...stored }) => [
    stored,
    ...also_in.map((lens) => copyFor(stored, lens)).filter(({ id }) => !taken.has(id)),
  ]);
}

/** The other way. `suggestions` is the annex's, by finding id. */
export function findingsFrom(stored: StoredFinding[], suggestions: unknown): Finding[] {
  const mayBeCopy = ({ id, lens }: StoredFinding): boolean => id.endsWith(`.${lens}`);
  if (!suggestions && !stored.some(mayBeCopy)) return stored;
  const suggested = new Map(Object.entries(suggestions ?? {}));
  const byId = new Map<string, Finding>();
  for (const finding of stored) {
    const first = mayBeCopy(finding) ? byId.get(finding.id.slice(0, -finding.lens.length - 1)) : undefined;
    const copies = first && storedFindings([raisedAlsoIn(first, [finding.lens])]).map(sortedJson);
    const suggestion = suggested.get(finding.id);
    if (first && copies?.includes(sortedJson(finding)))
      byId.set(first.id, raisedAlsoIn(first, [finding.lens]));
    else byId.set(finding.id, typeof suggestion === "string" ? { ...finding, suggestion } : finding);
  }
  return [...byId.values()];
}

function firstOf<T>(order: readonly T[], left: T, right: T): T {
  return order.indexOf(left) <= order.indexOf(right) ? left : right;
}

/**
 * Makes one finding of those that several lenses have put at one place in the same words, at the worst severity and route.
 * An id in `fixed` is never given up. `into` says what became of the others.
 */
export function mergeSameFaults(
  findings: readonly Finding[],
  fixed: ReadonlySet<string>,
  isRaisedApart: (id: string) => boolean = () => false,
): { merged: Finding[]; into: Map<string, string> } {
  const byId = new Map(findings.map((finding) => [finding.id, finding]));
  const firstIds = new Map<string, string>();
  const into = new Map<string, string>();
  for (const finding of findings.toSorted((a, b) => Number(fixed.has(b.id)) - Number(fixed.has(a.id)))) {
    const words = `${finding.location}\n${foldText(finding.impact)}`;
    const first = byId.get(firstIds.get(words) ?? "");
    if (!first) firstIds.set(words, finding.id);
    if (!first || fixed.has(finding.id)) continue;
    // Two alike from one writer under one lens are meant as two.
    if (lensesOf(first).includes(finding.lens) && !isRaisedApart(finding.id)) continue;
    const suggestion = first.suggestion ?? finding.suggestion;
    byId.set(first.id, {
      ...raisedAlsoIn(first, lensesOf(finding)),
      severity: firstOf(SEVERITIES, first.severity, finding.severity),
      return_route: firstOf<Finding["return_route"]>(ROUTES, first.return_route, finding.return_route),
      ...(suggestion === undefined ? {} : { suggestion }),
    });
    byId.delete(finding.id);
    into.set(finding.id, first.id);
  }
  return { merged: [...byId.values()], into };
}
