import slugify from "slugify";
import { fileName } from "../util/paths.js";
import { shortHash } from "../util/text.js";
import type { RecordKind } from "./record.js";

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

/** As much of a lineage's id as names its anchors and its files under the Git folder. */
export function lineageKey(lineage: string): string {
  return lineage.slice(0, 20);
}

export function parseRecordName(path: string): RecordName | null {
  const match = NAME.exec(fileName(path));
  if (!match) return null;
  const [, slug = "", long, short = "", reviewedAt = "", snapshot12 = "", kind = ""] = match;
  return { slug, lineagePrefix: long ?? short, reviewedAt, snapshot12, kind };
}

export function recordName(slug: string, reviewedAt: string, snapshotHash: string, kind: RecordKind): string {
  return `${slug}-${reviewedAt}-${shortHash(snapshotHash)}-${kind}.md`;
}

export function slugFor(style: SlugStyle, subject: string, lineage: string): string {
  if (style === "lineage") return `review-${lineageKey(lineage)}`;
  // Strict slugify drops punctuation, where we want it to separate words.
  const words = slugify(subject.replace(/[\p{P}\p{Cc}]+/gu, " "), { lower: true, strict: true });
  return `${words.slice(0, 40).replace(/^-+|-+$/g, "") || "review"}-${shortHash(lineage)}`;
}

export function titleFor(slug: string, kind: RecordKind): string {
  return `${slug} ${kind.replaceAll("-", " ")}`;
}
