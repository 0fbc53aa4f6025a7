import type { Ref } from "../git/refs.js";
import type { Anchor } from "../ledger/anchors.js";
import type { RecordFile } from "../ledger/read/store.js";
import type { Audit } from "./context.js";

/** A replace ref makes plain Git show other content than is stored. The audit reads past it, and reports it. */
export function checkReplaceRefs(
  { history, problems }: Audit,
  refs: readonly Ref[],
  copies: () => Iterable<RecordFile>,
): void {
  for (const { name } of refs.filter((ref) => ref.name.startsWith("refs/replace/"))) {
    const id = name.slice("refs/replace/".length);
    const isHidden = (copy: RecordFile): boolean =>
      copy.blob === id ||
      copy.anchors.some(({ commit }) => commit === id) ||
      (history.trails.get(copy)?.arrivals ?? []).some(({ commit }) => commit === id);
    const message = `the replace ref ${name} makes Git show other content than is stored; remove it with \`git replace -d ${id}\``;
    const hidden = [...copies()].filter(isHidden);
    problems.push(
      ...(hidden.length > 0 ? hidden.map(({ path }) => path) : [name]).map((path) => ({
        code: "replace_ref",
        path,
        message,
      })),
    );
  }
}

/**
 * Reports each anchor that holds no record, and each record whose own slot holds something else.
 * `slots` gives the path of each record that history has and no anchor holds.
 */
export function checkAnchors(
  { problems }: Audit,
  anchors: readonly Anchor[],
  held: ReadonlyMap<Anchor, string>,
  slots: ReadonlyMap<string, string>,
  excused: ReadonlySet<string>,
): void {
  for (const anchor of anchors) {
    const holds = held.get(anchor);
    const path = slots.get(anchor.slot);
    if (excused.has(anchor.slot) || holds === anchor.slot || (holds !== undefined && path === undefined))
      continue;
    const message =
      holds === undefined
        ? `the anchor ${anchor.ref} is not a parentless commit that holds one record`
        : `its anchor ${anchor.ref} was moved to another record`;
    problems.push({ code: "anchor_moved", path: path ?? anchor.ref, message });
  }
}
