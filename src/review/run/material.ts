import type { FilePair } from "../../git/compare-files.js";
import { treesOf } from "../../git/compare-files.js";
import type { FilePatch } from "../../git/patch.js";
import { filePatches, withRenames } from "../../git/patch.js";
import { SUBMODULE_MODE } from "../../git/tree.js";
import type { ValidEntry } from "../../ledger/lineage.js";
import type { RoleAccount } from "../../records/evidence.js";
import { evidenceOf } from "../../records/evidence.js";
import type { ReportRecord } from "../../records/record.js";
import { snapshotOf } from "../../records/record.js";
import { exemptionMatcher } from "../../settings/patterns.js";
import { readableSettingsAt } from "../../settings/policy.js";
import { parsePreset } from "../../settings/reviewers.js";
import type { Masker } from "../../util/credentials.js";
import { masked, maskerOf } from "../../util/credentials.js";
import { LIMITS } from "../../util/limits.js";
import { changesIn, pairsSince } from "../target/changes.js";
import { driftSince } from "../target/freshness.js";
import type { JudgedGoal } from "../target/judged.js";
import { lastReviewOf } from "../target/judged.js";
import { targetSecrets } from "../target/secrets.js";
import type { TargetView } from "../target/view.js";
import { machineMade } from "../write/left-out.js";
import { commitMessages } from "./intent.js";
import type { ReviewRules } from "./rules.js";
import { readRules } from "./rules.js";

/** Changes for a reviewer to read. */
export interface Reading {
  /** Those that need a review. */
  source: FilePatch[];
  /** Lock files, generated files, and those that the base's `unreviewed_ok` lists. */
  minor: FilePatch[];
}

/** All that reviewers could be shown of a target, before it is split to anyone's limit. No secret is in it. */
export interface Material {
  whole: Reading;
  /** What the author has changed since the last review; null before the first. */
  since: FilePatch[] | null;
  /** What no agent has read yet, if agents read the last report's change. `after` is that report's SHA-256. */
  rest: (Reading & { after: string }) | null;
  rules: ReviewRules;
  commitMessages: string[];
  submodules: Set<string>;
  /** Masks the change's own secrets too, wherever they are repeated. */
  mask: Masker;
}

export function patchesIn({ source, minor }: Reading): FilePatch[] {
  return [...source, ...minor];
}

/**
 * Whether agents have hunted through all of a report's change, for it or for the reports that it built on.
 * A result that was handed in must not come to pass for their work.
 */
function wasReadByAgents({ record }: Report, reports: readonly Report[]): boolean {
  const { answered_by = [], read_since } = evidenceOf(record);
  const isHunt = ({ role, agent }: RoleAccount): boolean =>
    (role === "advisory" || role === "all_lenses") && parsePreset(agent) !== null;
  const earlier = reports.find(({ sha256 }) => sha256 === read_since);
  return (
    answered_by.some(isHunt) && (!read_since || (earlier !== undefined && wasReadByAgents(earlier, reports)))
  );
}

/** What has changed since a report, and the whole change of each file that it, or a patch since, does not show. */
function unreadSince(
  { record }: Report,
  whole: readonly FilePatch[],
  since: readonly FilePatch[],
): FilePatch[] {
  const gaps = [...whole, ...since].filter(({ gap }) => gap);
  const unshown = new Set([...record.terms.notShown, ...gaps].map(({ path }) => path));
  const again = whole.filter(({ path }) => unshown.has(path));
  const isShownWhole = new Set(again.map(({ path }) => path));
  return [...since.filter(({ path, gap }) => !gap && !isShownWhole.has(path)), ...again];
}

type Report = ValidEntry<ReportRecord>;

export async function gatherMaterial(view: TargetView, judged: JudgedGoal): Promise<Material> {
  const { ledger, capture, delivery } = view;
  const read = async (pairs: readonly FilePair[]): Promise<{ plain: FilePatch[]; shown: FilePatch[] }> => {
    const trees = await treesOf(capture.content.repo, pairs);
    const plain = pairs.length > 0 ? await filePatches(trees, LIMITS.recordBytes) : [];
    return { plain, shown: await withRenames(trees, plain) };
  };
  const changes = await changesIn(capture.content, capture.snapshot);
  const previous = lastReviewOf(judged);
  const all = await read(changes);
  const later = previous && (await read((await pairsSince(view, previous.record)).pairs));
  const mask = maskerOf(await targetSecrets(view, all.plain));
  const since = later?.shown.map((patch) => ({ ...patch, text: mask(patch.text) })) ?? null;

  const isExempt = exemptionMatcher(await readableSettingsAt(ledger.repo, delivery?.base.commit ?? null));
  const made = await machineMade(view, changes);
  const isMinor = ({ path, from = path }: FilePatch): boolean =>
    [path, from].every((one) => isExempt(one) || made.has(one));
  const sorted = (patches: readonly FilePatch[]): Reading => ({
    source: patches.filter((patch) => !isMinor(patch)),
    minor: patches.filter(isMinor),
  });

  const restOf = async (report: Report, changed: readonly FilePatch[]): Promise<Material["rest"]> => {
    const reports = [judged.lineage, ...judged.family].flatMap((lineage) => lineage.reports);
    // Under other rules, lines that passed may not pass again.
    const frozen = snapshotOf(report.record);
    const { files, sources, bounds } = await view.driftSince(frozen);
    const isRebounded = bounds && (capture.request.bounds ?? report.record.terms.request.bounds) !== null;
    if (sources.length > 0 || isRebounded || !wasReadByAgents(report, reports)) return null;
    // What has come in from a branch beneath is not new, but these agents have not read it.
    if ((await driftSince(frozen, capture)).files.length > files.length) return null;
    const unread = unreadSince(report, all.shown, changed);
    return unread.length > 0 ? { ...sorted(unread), after: report.sha256 } : null;
  };

  const { changed, texts, hasSkills } = await readRules(view);
  const maskedTexts = new Map([...texts].map(([path, text]) => [path, mask(text)]));
  return {
    whole: sorted(all.shown),
    since,
    rest: delivery && previous && since ? await restOf(previous, since) : null,
    rules: { changed: masked(changed, mask), texts: maskedTexts, hasSkills },
    commitMessages: masked(await commitMessages(view), mask),
    submodules: new Set(
      changes.filter(({ new_mode }) => new_mode === SUBMODULE_MODE).map(({ path }) => path),
    ),
    mask,
  };
}
