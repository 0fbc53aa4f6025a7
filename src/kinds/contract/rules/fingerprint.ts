import { sha256 } from "../../../records/identity.js";
import { sortedJson } from "../../../util/text.js";
import { eventNames } from "./behavior.js";
import { type Contract, criteriaByBehavior } from "./contract.js";
import { STAMP_KEYS } from "./frontmatter.js";
import { type Fields, unwrap } from "./values.js";

export interface FragmentHashes {
  global: string;
  behaviors: Record<string, string>;
}

/** A contract's meaning, hashed. Key order, wrapping, comments and stamps make no difference. */
export interface Fingerprint {
  /** All of it: the cache key. */
  content: string;
  /** What a critic reads besides the behaviors and their criteria. */
  context: string;
  fragments: FragmentHashes;
  /** What each behavior tells the user. */
  copy: Record<string, string>;
  apiSurface: string;
}

// No critic is shown these, so no edit to them can change what a critic says.
const BOOKKEEPING =
  /^(?:createdBy|owner|source|revision|confidenceScore|jira\w*|pickup|readyCheck|slaDeadline|(?:created|updated)At)$/;

export function hashOf(value: unknown): string {
  return `sha256:${sha256(sortedJson(value))}`;
}

function fieldsWhere({ fields }: Contract, keep: (key: string) => boolean): Fields {
  const stamps: readonly string[] = STAMP_KEYS;
  return Object.fromEntries(
    Object.entries(fields).filter(([key, value]) => value !== null && !stamps.includes(key) && keep(key)),
  );
}

/** The frontmatter that says what is to be built. */
export function intentOf(contract: Contract): Fields {
  return fieldsWhere(contract, (key) => !BOOKKEEPING.test(key));
}

export function fingerprintOf(contract: Contract): Fingerprint {
  const criteria = criteriaByBehavior(contract);
  const behaviors: Record<string, string> = {};
  const copy: Record<string, string> = {};
  for (const { id, title, platforms, fields, prose } of contract.behaviors) {
    const own = (criteria.get(id) ?? []).map((criterion) => `${criterion.id} ${criterion.text}`).sort();
    // Behaviors that share an id share a hash.
    behaviors[id] = hashOf([behaviors[id], unwrap(title), platforms.toSorted(), fields, unwrap(prose), own]);
    copy[id] = hashOf([copy[id], fields.commsStates]);
  }
  const context = hashOf([
    intentOf(contract),
    contract.sections.map(({ title, text }) => [title.toLowerCase(), unwrap(text)]),
    contract.criteria.filter((criterion) => !criterion.behaviors.some((id) => id in behaviors)),
  ]);
  const fragments = { global: hashOf([context, Object.keys(behaviors).sort()]), behaviors };
  const surface = contract.behaviors.map((behavior) =>
    sortedJson([behavior.id, behavior.platforms.toSorted(), eventNames(behavior)]),
  );
  return {
    content: sha256(sortedJson([fragments, fieldsWhere(contract, (key) => BOOKKEEPING.test(key))])),
    context,
    fragments,
    copy,
    apiSurface: hashOf([contract.platforms.toSorted(), surface.sort()]),
  };
}

export interface FragmentDiff {
  globalChanged: boolean;
  changed: string[];
  added: string[];
  removed: string[];
}

export function diffFragments(before: FragmentHashes | undefined, now: FragmentHashes): FragmentDiff {
  const old = before?.behaviors ?? {};
  const ids = Object.keys(now.behaviors);
  return {
    globalChanged: before?.global !== now.global,
    changed: ids.filter((id) => id in old && old[id] !== now.behaviors[id]),
    added: ids.filter((id) => !(id in old)),
    removed: Object.keys(old).filter((id) => !(id in now.behaviors)),
  };
}

export function differs({ globalChanged, changed }: FragmentDiff): boolean {
  return globalChanged || changed.length > 0;
}
