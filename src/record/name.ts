import slugify from "slugify";
import { fileName } from "../support/paths.js";
import { CYCLE_KIND } from "./cycle-name.js";

/** The kinds whose result is a document that a gate judges. */
const GATE_KINDS = ["product-report", "deal-report", "contract-report"] as const;
/** The kinds that the ledger names itself. A cycle keeps the name and the format that its users know. */
const NAMED_KINDS = ["review-report", "closeout", "approval", "override", ...GATE_KINDS] as const;
export const RECORD_KINDS = [...NAMED_KINDS, CYCLE_KIND] as const;

export type DocumentKindName = (typeof GATE_KINDS)[number];
export type NamedKind = (typeof NAMED_KINDS)[number];
export type RecordKind = (typeof RECORD_KINDS)[number];
export type SlugStyle = "readable" | "lineage";

export interface RecordName {
  slug: string;
  /** The first 12 or 20 characters of the lineage id. */
  lineagePrefix: string;
  reviewedAt: string;
  snapshot12: string;
  /** It may be one that only a later release knows. */
  kind: string;
}

const NAME =
  /^(review-([0-9a-f]{20})|[a-z0-9-]{1,40}-([0-9a-f]{12}))-(\d{8}T\d{6}Z)-([0-9a-f]{12})-([a-z][a-z0-9-]{0,39})\.md$/;

export function isNamedKind(kind: string): kind is NamedKind {
  return NAMED_KINDS.some((known) => known === kind);
}

export function parseRecordName(path: string): RecordName | null {
  const match = NAME.exec(fileName(path));
  if (!match) return null;
  const [, slug = "", long, short = "", reviewedAt = "", snapshot12 = "", kind = ""] = match;
  return { slug, lineagePrefix: long ?? short, reviewedAt, snapshot12, kind };
}

export function recordName(slug: string, reviewedAt: string, snapshotHash: string, kind: RecordKind): string {
  return `${slug}-${reviewedAt}-${snapshotHash.slice(0, 12)}-${kind}.md`;
}

export function slugFor(style: SlugStyle, subject: string, lineage: string): string {
  if (style === "lineage") return `review-${lineage.slice(0, 20)}`;
  // Strict slugify drops punctuation, where we want it to separate words.
  const words = slugify(subject.replace(/[\p{P}\p{Cc}]+/gu, " "), { lower: true, strict: true });
  return `${words.slice(0, 40).replace(/^-+|-+$/g, "") || "review"}-${lineage.slice(0, 12)}`;
}

export function titleFor(slug: string, kind: RecordKind): string {
  return `${slug} ${kind.replace("-", " ")}`;
}
