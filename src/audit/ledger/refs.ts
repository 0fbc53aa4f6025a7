import type { Ref } from "../../git/refs.js";
import type { Anchor } from "../../ledger/anchors.js";
import type { RecordFile } from "../../ledger/read/store.js";
import type { Audit } from "./context.js";
import type { LedgerSurvey } from "./records.js";

/** A replace ref makes plain Git show other content than is stored. The audit reads past it, and reports it. */
export function checkReplaceRefs(audit: Audit, refs: readonly Ref[], groups: RecordFile[][]): void {
  const { history, report } = audit;
  for (const { name } of refs.filter((ref) => ref.name.startsWith("refs/replace/"))) {
    const id = name.slice("refs/replace/".length);
    const isHidden = (copy: RecordFile): boolean =>
      copy.blob === id ||
      copy.anchors.some(({ commit }) => commit === id) ||
      history.arrivalsOf(copy).some(({ commit }) => commit === id);
    const message = `the replace ref ${name} makes Git show other content than is stored; remove it with \`git replace -d ${id}\``;
    const hidden = groups.flat().filter(isHidden);
    for (const path of hidden.length > 0 ? hidden.map((copy) => copy.path) : [name])
      report("replace_ref", path, message);
  }
}

/** Reports each anchor that holds no record, and each record whose own slot holds something else. */
export function checkAnchors({ report }: Audit, anchors: readonly Anchor[], survey: LedgerSurvey): void {
  const { held, unanchored: slots, excused } = survey;
  for (const anchor of anchors) {
    const holds = held.get(anchor);
    const path = slots.get(anchor.slot);
    if (excused.has(anchor.slot) || holds === anchor.slot || (holds !== undefined && path === undefined))
      continue;
    const message =
      holds === undefined
        ? `the backup ref ${anchor.ref} is not a parentless commit that holds one record`
        : `its backup ref ${anchor.ref} was moved to another record`;
    report("anchor_moved", path ?? anchor.ref, message);
  }
}
