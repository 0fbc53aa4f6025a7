import { problemsOf } from "../../util/errors.js";
import { type Frontmatter, readFrontmatter } from "../../util/frontmatter.js";
import { decodeText } from "../../util/input.js";
import { foldKeyword } from "../../util/schema-check.js";
import { isObject, shorten } from "../../util/text.js";

export const CYCLE_VERDICTS = ["approved", "rejected"] as const;
export type CycleVerdict = (typeof CYCLE_VERDICTS)[number];

export interface AffectedFile {
  path: string;
  /** Such as `14` or `14-20`. */
  line_range?: string;
}

/** What a cycle file says. Other tools write these too, so anything may be missing. */
export type CycleContent = {
  verdict: CycleVerdict | "unknown";
  /** Why the verdict is unknown. */
  cause: string | null;
  wp_id: string | null;
  reviewer_agent: string | null;
  /** ISO 8601, in UTC. */
  reviewed_at: string | null;
  affected_files: AffectedFile[];
  reproduction_command: string | null;
  /** An override in the file's own frontmatter. It is complete when it has an actor and a reason. */
  override: { actor: string; reason: string; at: string | null } | null;
  /** Whether the feedback is itself a cycle. Only the outer verdict counts. */
  wraps_cycle: boolean;
  feedback: string;
};

/** Only scalars are ever read, so no YAML alias is expanded. */
function textOf(value: unknown): string | null {
  return typeof value === "string" || typeof value === "number" ? String(value).trim() || null : null;
}

export function instantOf(value: unknown): string | null {
  const [, day, time = "00:00", zone = "Z"] =
    /^(\d{4}-\d\d-\d\d)(?:[T ]([\d:.]+) ?(Z|[+-]\d\d:?\d\d)?)?$/i.exec(textOf(value) ?? "") ?? [];
  const instant = value instanceof Date ? value : new Date(day ? `${day}T${time}${zone}` : Number.NaN);
  return /^\d{4}-.{14}/.exec(instant.toJSON() ?? "")?.[0].concat("Z") ?? null;
}

function affectedFiles(listed: unknown): AffectedFile[] {
  return (Array.isArray(listed) ? listed : [listed]).flatMap((entry: unknown) => {
    const path = textOf(isObject(entry) ? entry.path : entry);
    const range = isObject(entry) && textOf(entry.line_range);
    return path ? [{ path, ...(range ? { line_range: range } : {}) }] : [];
  });
}

function verdictOf({ fields, fault }: Frontmatter): Pick<CycleContent, "verdict" | "cause"> {
  if (!fields) return { verdict: "unknown", cause: fault };
  const word = textOf(fields.verdict);
  const verdict = CYCLE_VERDICTS.find((known) => known === foldKeyword(word ?? ""));
  if (verdict) return { verdict, cause: null };
  const cause = word
    ? `its verdict, "${shorten(word, 60)}", is neither approved nor rejected`
    : "its frontmatter names no verdict";
  return { verdict: "unknown", cause };
}

const TITLE = /^\s*#{1,6} .*\n/;

/** Keys are read in any letter case. One that is spelled exactly wins. */
function readCycleFrontmatter(text: string): Frontmatter {
  const frontmatter = readFrontmatter(text);
  const { fields } = frontmatter;
  const folded = Object.entries(fields ?? {}).map(([key, value]) => [foldKeyword(key), value]);
  return { ...frontmatter, fields: fields && { ...Object.fromEntries(folded), ...fields } };
}

/** Whether text starts with a cycle's frontmatter, under a title or not, as other Markdown with frontmatter does not. */
export function parsesAsCycle(text: string): boolean {
  const { fields } = readCycleFrontmatter(text.replace(TITLE, ""));
  if (!fields) return false;
  const others = ["verdict", "wp_id", "mission_slug", "reviewer_agent"].filter((key) => key in fields);
  return "cycle_number" in fields || others.length >= 2;
}

/** Feedback without the empty lines around it. The first line keeps its indentation. */
export function trimFeedback(text: string): string {
  return text.slice(text.lastIndexOf("\n", text.length - text.trimStart().length) + 1).trimEnd();
}

function frontmatterOf(bytes: Buffer): Frontmatter {
  try {
    const text = decodeText(bytes, "it", "");
    // It may be feedback that quotes a cycle, so that verdict cannot count.
    const isUnderTitle = TITLE.test(text) && parsesAsCycle(text);
    return isUnderTitle
      ? { fields: null, fault: "it has no frontmatter at its start: a title stands above it", body: text }
      : readCycleFrontmatter(text);
  } catch (error) {
    return { fields: null, fault: `it ${problemsOf(error)[0]?.message}`, body: "" };
  }
}

/** Reads any bytes. What is old or odd has the verdict `unknown`, and a cause. */
export function readCycle(bytes: Buffer): CycleContent {
  const frontmatter = frontmatterOf(bytes);
  const fields = frontmatter.fields ?? {};
  const actor = textOf(fields.review_artifact_override_actor);
  const reason = textOf(fields.review_artifact_override_reason);
  return {
    ...verdictOf(frontmatter),
    wp_id: textOf(fields.wp_id),
    reviewer_agent: textOf(fields.reviewer_agent),
    reviewed_at: instantOf(fields.reviewed_at),
    affected_files: affectedFiles(fields.affected_files),
    reproduction_command: textOf(fields.reproduction_command),
    override: actor && reason ? { actor, reason, at: instantOf(fields.review_artifact_override_at) } : null,
    wraps_cycle: frontmatter.fields !== null && parsesAsCycle(frontmatter.body),
    feedback: trimFeedback(frontmatter.body),
  };
}
