import type { FileChange } from "../../git/diff.js";
import type { DecodedMember } from "../../ledger/lineage.js";
import { stateAfter, stateBefore, stateIn } from "../matching/chain.js";
import type { Facts, JudgedChange } from "./input.js";
import { type ChangeVersion, type Counterpart, isSameWork, laterFormOf, versionIn } from "./compare.js";

/** The content that a review's findings are judged against. */
export interface Present {
  /** What has become of one of a record's files. */
  of(entry: FileChange, owner: DecodedMember): Counterpart;
  sourceHash(path: string): string | null;
  /** It is the change that is being judged, and not a record's version of one. */
  isHead: boolean;
  /** Whether a later commit of the same series brings this. */
  awaits(entry: FileChange, owner: DecodedMember): boolean;
}

function remembering(find: Present["of"]): Present["of"] {
  const found = new Map<FileChange, Counterpart>();
  return (entry, owner) => {
    const known = found.get(entry) ?? find(entry, owner);
    found.set(entry, known);
    return known;
  };
}

/** The content as one record has it. */
export function presentIn(facts: Facts, { record }: DecodedMember): Present {
  return {
    of: remembering((entry, owner) =>
      owner.record === record
        ? { how: "same", change: entry }
        : laterFormOf(facts, entry, versionIn(owner.record), versionIn(record)),
    ),
    sourceHash: (path) =>
      record.authority.source_paths_and_hashes.find((source) => source.path === path)?.hash ?? null,
    isHead: false,
    awaits: () => false,
  };
}

/** How the head has a file that the change does not touch: with the entry's change, without it, or otherwise. */
export function asInHead(
  facts: Facts,
  head: string,
  entry: FileChange,
): "with" | "without" | "deleted" | "edited" {
  const file = facts.fileAt(head, entry.path);
  if (stateIn(file, entry) === stateAfter(entry)) return "with";
  if (stateIn(file, entry) === stateBefore(entry)) return "without";
  return file ? "edited" : "deleted";
}

/** For a merged review the head's own files count, since no change of the head's has them any more. */
function onceMerged(facts: Facts, head: string, entry: FileChange, owner: DecodedMember): Counterpart {
  const found = asInHead(facts, head, entry);
  if (found === "with") return { how: "same", change: null };
  const isRenamed = !facts.fileAt(head, entry.path) && facts.hasLanded(owner) && facts.survives(entry.path);
  return { how: found === "edited" || isRenamed ? "changed" : "gone", change: null };
}

/** The head's change. */
export function presentAt(facts: Facts, change: JudgedChange, version: ChangeVersion): Present {
  return {
    of: remembering((entry, owner) => {
      const found = laterFormOf(facts, entry, versionIn(owner.record), version);
      if (found.how !== "gone") return found;
      const merged = onceMerged(facts, change.head, entry, owner);
      return merged.how !== "gone" && facts.hasLanded(owner) ? merged : found;
    }),
    sourceHash: (path) => facts.sourceHash(change.head, path),
    isHead: true,
    awaits(entry, owner) {
      const later = change.upcoming?.(new Set(versionIn(owner.record).byPath.keys())) ?? [];
      const steps = later.filter(({ path }) => path === entry.path);
      const start = version.byPath.get(entry.path) ?? steps[0];
      return steps.some(
        (step) =>
          start && isSameWork(facts, entry, { ...step, old_mode: start.old_mode, old_id: start.old_id }),
      );
    },
  };
}

/** For a goal that is not the head's: its own newest content, and once that is merged, the head's files. */
export function presentApart(facts: Facts, newest: DecodedMember, head: string): Present {
  const own = presentIn(facts, newest);
  return {
    ...own,
    of: remembering((entry, owner) => {
      const found = own.of(entry, owner);
      const merged = found.how === "gone" ? found : onceMerged(facts, head, entry, owner);
      return merged.how !== found.how && facts.hasLanded(owner) ? merged : found;
    }),
  };
}
