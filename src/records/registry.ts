// The kinds of record that this build knows. The gate's own are here, and each folder in `kinds/` adds itself.

import { approvalKind, closeoutKind, overrideKind } from "./decisions/kind.js";
import { fiveLensKind } from "./five-lens/kind.js";
import type { DocumentRules, Input, ReviewKind } from "./kind.js";
import type { DocumentKindName, LedgerRecord, RecordKind } from "./record.js";
import { type FileLayout, LEDGER_FILES, type Storage } from "./storage.js";

const kinds = new Map<string, ReviewKind>();
const otherLayouts: FileLayout[] = [];

export function registerKind<R extends LedgerRecord>(kind: ReviewKind<R>): void {
  kinds.set(kind.name, kind);
  if (!fileLayouts().includes(kind.storage.files)) otherLayouts.push(kind.storage.files);
}

registerKind(fiveLensKind);
registerKind(closeoutKind);
registerKind(approvalKind);
registerKind(overrideKind);

export function allKinds(): ReviewKind[] {
  return [...kinds.values()];
}

/** Undefined for a kind that only a later release knows. */
export function findKind(name: string): ReviewKind | undefined {
  return kinds.get(name);
}

export function kindOf({ kind }: { kind: RecordKind }): ReviewKind {
  return kinds.get(kind) as ReviewKind;
}

export function storageOf(kind: RecordKind): Storage {
  return kindOf({ kind }).storage;
}

/** What `--gate` and the `gate` key call a kind. A closeout, an approval and an override go by their own name. */
export function kindName(kind: string): string {
  return kind === "review-report" ? "five-lens" : kind.replace(/^review-|-report$/, "");
}

export function fileLayouts(): FileLayout[] {
  return [LEDGER_FILES, ...otherLayouts];
}

/** The layout that a path, or an address, would belong to if it were a record's. */
export function layoutOf(path: string): FileLayout {
  return otherLayouts.find((layout) => layout.read(path)) ?? LEDGER_FILES;
}

export function addressOf(path: string): string {
  return layoutOf(path).address(path);
}

export interface NamedDocumentKind {
  kind: DocumentKindName;
  rules: DocumentRules;
}

/** The kinds that `write --gate` retains from one document, by the name that it takes. */
export function documentKinds(): Map<string, NamedDocumentKind> {
  const named = new Map<string, NamedDocumentKind>();
  for (const { name, document } of kinds.values())
    if (document) named.set(kindName(name), { kind: name as DocumentKindName, rules: document });
  return named;
}

export function writableKinds(): string[] {
  return [kindName("review-report"), ...documentKinds().keys()];
}

/** Everything that `lint --gate` checks, by the name that it takes. */
export function allInputKinds(): Map<string, Input> {
  const named = new Map<string, Input>();
  for (const { name, document, inputs = {} } of kinds.values()) {
    if (document) named.set(kindName(name), document);
    for (const [other, input] of Object.entries(inputs)) named.set(other, input);
  }
  return named;
}
