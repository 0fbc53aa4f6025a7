// The files that tools write and nobody reviews. A target leaves out exactly those that the gate ignores,
// and each counts for what it holds, not for its name.

import type { FileChange } from "../../git/diff.js";
import { readObjects } from "../../git/objects.js";
import type { Repository } from "../../git/repository.js";
import { ABSENT_MODE, FILE_MODE } from "../../git/tree.js";
import { allKinds } from "../../records/registry.js";
import {
  FORMATTER_GUARD,
  isFormatterGuard,
  isNavigationPath,
  isRecordOrSignature,
  isRecordPath,
} from "../../settings/layout.js";
import { readableSettingsAt } from "../../settings/policy.js";
import { namesPeople } from "../../settings/rules.js";
import type { Settings } from "../../settings/settings.js";
import { looseText } from "../../util/input.js";
import type { Ledger } from "../ledger.js";
import { usersPartOf } from "../write/navigation.js";
import type { DeliveryRules } from "./delivery.js";
import { isRuleFile } from "./rule-files.js";
import { sourceChoice, usualSpecs } from "./sources.js";

export interface OwnFileRules {
  /** The base's settings. */
  agreed: Settings;
  /** The change's own. What they alone call a list or a log must differ in nothing but our lines. */
  proposed: Settings;
  /** Other lists, which likewise must differ in nothing but our lines. */
  lists: ReadonlySet<string>;
  handoffs: ReadonlySet<string>;
  /** Governing sources, besides the usual ones and those in the settings. */
  sources: readonly string[];
}

const HANDOFF_SIGN = /^#+ .*hand-?off|delivery_goal_identity|^```review-report-state/im;

export function isPlainFile({ new_mode }: FileChange): boolean {
  return new_mode === FILE_MODE || new_mode === ABSENT_MODE;
}

function isSource(path: string, { agreed, sources }: OwnFileRules): boolean {
  return isRuleFile(path) || [...usualSpecs([path]), ...(agreed.sources ?? []), ...sources].includes(path);
}

/** The test that a file's two sides must pass, if its name could be one of ours. A side is null when it is absent. */
function testFor(
  path: string,
  rules: OwnFileRules,
): ((before: Buffer | null, after: Buffer | null) => boolean) | null {
  const { agreed, proposed } = rules;
  if (isFormatterGuard(proposed, path))
    return (...sides) => sides.every((side) => !side || side.toString() === FORMATTER_GUARD.text);
  if (isNavigationPath(proposed, path) || isNavigationPath(agreed, path) || rules.lists.has(path))
    return (...sides) => new Set(sides.map((side) => usersPartOf(path, side ?? Buffer.alloc(0)))).size === 1;
  const isWhereRecordsGo = isRecordPath(agreed, path) || isRecordPath(proposed, path);
  const isOfKind = allKinds()
    .map((kind) => kind.workFileTest?.(path, isWhereRecordsGo))
    .find(Boolean);
  // Anyone can write such a file, with any words in it.
  if (isOfKind && !namesPeople(agreed)) return (before, after) => isOfKind(looseText(after ?? before));
  if (rules.handoffs.has(path) && /\.(?:md|mdx|markdown)$/i.test(path) && !isSource(path, rules))
    return (...sides) => sides.every((side) => !side || HANDOFF_SIGN.test(looseText(side)));
  return null;
}

/** Navigation, the log, handoffs, and the files of other review kinds. Records are not among them. */
export async function ownFiles(
  repo: Repository,
  changes: readonly FileChange[],
  rules: OwnFileRules,
): Promise<Set<string>> {
  const own = new Set<string>();
  for (const { path, old_id, new_id } of changes.filter(isPlainFile)) {
    if (isNavigationPath(rules.agreed, path) && !namesPeople(rules.agreed)) own.add(path);
    const test = own.has(path) ? null : testFor(path, rules);
    const [before, after] = test ? await readObjects(repo.objects, [old_id, new_id]) : [];
    if (test?.(before?.bytes ?? null, after?.bytes ?? null)) own.add(path);
  }
  return own;
}

export function deliveryRules({ repo, settings }: Ledger): DeliveryRules {
  return {
    // A branch may add to the usual sources, but cannot drop one, nor alter a list that the base has.
    async sources({ sources: named }, { commit }) {
      const agreed = commit ? await readableSettingsAt(repo, commit) : settings;
      const added = agreed.sources ? [] : (settings.sources ?? []);
      return sourceChoice(agreed.sources, [...named, ...added]);
    },
    async leftOut(view, changes, { handoff, sources, worktree, excluded }, base) {
      const agreed = await readableSettingsAt(repo, base.commit);
      const rules = {
        agreed,
        proposed: settings,
        lists: new Set([]),
        handoffs: new Set([handoff ?? ""]),
        sources,
      };
      const leftOut = await ownFiles(view, changes, rules);
      for (const { path, old_mode } of changes) {
        const isRecord = isRecordOrSignature(settings, path) || isRecordOrSignature(agreed, path);
        // `--worktree` would pick up the files that carry the review itself.
        const isCarrier =
          worktree && old_mode === ABSENT_MODE && (path === handoff || excluded.includes(path));
        if (isRecord || isCarrier) leftOut.add(path);
      }
      return leftOut;
    },
  };
}
