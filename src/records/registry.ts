import { contractKind } from "../kinds/contract/kind.js";
import { cycleKind } from "../kinds/cycle/kind.js";
import { dealKind } from "../kinds/deal/kind.js";
import { productKind } from "../kinds/product/kind.js";
import { approvalKind, closeoutKind, overrideKind } from "./decisions/kind.js";
import { fiveLensKind } from "./five-lens/kind.js";
import type { DocumentRules, Input, ReviewKind } from "./kind.js";
import type { LedgerRecord } from "./record.js";
import { type DocumentKindName, kindName, RECORD_KINDS, type RecordKind } from "./storage.js";

/** Every kind in the storage table must be here. */
export const KINDS: { [K in RecordKind]: ReviewKind<LedgerRecord & { kind: K }> } = {
  "review-report": fiveLensKind,
  closeout: closeoutKind,
  approval: approvalKind,
  override: overrideKind,
  "product-report": productKind,
  "deal-report": dealKind,
  "contract-report": contractKind,
  "review-cycle": cycleKind,
};

export function kindOf({ kind }: Pick<LedgerRecord, "kind">): ReviewKind {
  return KINDS[kind];
}

export interface NamedDocumentKind {
  kind: DocumentKindName;
  rules: DocumentRules;
}

/** The kinds that `write --gate` retains from one document, by name. */
export const DOCUMENT_KINDS = new Map(
  RECORD_KINDS.flatMap((kind) => {
    const rules = KINDS[kind].document;
    return rules ? [[kindName(kind), { kind: kind as DocumentKindName, rules }] as const] : [];
  }),
);

export const WRITABLE_KINDS = [kindName("review-report"), ...DOCUMENT_KINDS.keys()];

/** Everything that `lint --gate` checks, by name. */
export const INPUTS = new Map<string, Input>(
  Object.entries(KINDS).flatMap(([kind, { document, inputs }]) =>
    Object.entries({ ...(document && { [kindName(kind)]: document }), ...inputs }),
  ),
);
