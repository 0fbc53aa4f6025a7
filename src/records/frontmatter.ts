import { jsonIn, jsonLine } from "../util/text.js";
import { titleFor } from "./name.js";
import type { RecordKind } from "./record.js";
import type { SharedAuthority } from "./schema.js";
import { stampToDate } from "./time.js";

// Frontmatter repeats the authority block, so it is rendered and compared, never interpreted as YAML.

/** All that a record's frontmatter follows from, but for its domain. */
interface Described {
  kind: RecordKind;
  slug: string;
  authority: SharedAuthority;
}

function frontmatterFields({ kind, slug, authority }: Described, domain: string): [string, string | []][] {
  const date = stampToDate(authority.reviewed_at);
  return [
    ["title", titleFor(slug, kind)],
    ["domain", domain],
    ["type", kind],
    ["surface", "project"],
    ["permission", "internal"],
    ["links", []],
    ["review_lineage_id", authority.review_lineage_id],
    ["review_run_id", authority.review_run_id],
    ["review_mode", authority.mode],
    ["reviewed_at", authority.reviewed_at],
    ["accepted_bounds_identity", authority.accepted_bounds_identity],
    ["accepted_bounds_hash", authority.accepted_bounds_hash],
    ["snapshot_hash", authority.snapshot_hash],
    ["created", date],
    ["updated", date],
  ];
}

/** The lines between the two `---`. */
export function renderFrontmatter(record: Described, domain: string): string {
  const lines = frontmatterFields(record, domain).map(([key, value]) => `${key}: ${jsonLine(value)}`);
  return lines.join("\n");
}

function stringOf(json: string): string | undefined {
  const value = jsonIn(json);
  return typeof value === "string" ? value : undefined;
}

/** How stored frontmatter differs from what its authority block implies. Any domain is allowed. */
export function frontmatterMismatch(text: string, record: Described): string | undefined {
  let usual = "";
  for (const [key, value] of frontmatterFields(record, "project"))
    usual += typeof value === "string" ? `\n${key}: "${value}"` : `\n${key}: []`;
  if (usual === `\n${text}` && !/["\\\n]/.test(record.authority.accepted_bounds_identity)) return undefined;

  const lines = text.split("\n");
  const domain = stringOf(lines[1]?.slice("domain: ".length) ?? "") || "project";
  const fields = frontmatterFields(record, domain);
  if (lines.length !== fields.length)
    return `the frontmatter has ${lines.length} lines, not ${fields.length}`;
  const wrong = fields.find(([key, value], index) => {
    const line = lines[index] ?? "";
    if (typeof value !== "string") return line !== `${key}: []`;
    return !line.startsWith(`${key}: `) || stringOf(line.slice(key.length + 2)) !== value;
  });
  return wrong && `the frontmatter's ${wrong[0]} line does not agree with the file name and the JSON`;
}
