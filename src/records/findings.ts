import * as z from "zod";
import { sha256Field, textField } from "./fields.js";

export const LENSES = ["standards", "skill_adherence", "architecture", "simplify", "spec"] as const;
export const LENS_OUTCOMES = ["clean", "findings"] as const;
export const SEVERITIES = ["critical", "high", "medium", "low"] as const;
/** In order of precedence. */
export const ROUTES = ["debugging", "implementation", "debt_follow_up", "docs_ingest"] as const;
/** Only the `$review-phase` workflow's own reports have this route. It outranks all others, and leads to a person. */
export const STEERING = "human_steering_required";
const STORED_ROUTES = [STEERING, ...ROUTES] as const;
export const ISOLATIONS = ["proven-no-write", "disposable-checkout", "disposable-snapshot"] as const;
export const VALIDATION_OUTCOMES = ["passed", "failed", "skipped"] as const;

export type Lens = (typeof LENSES)[number];
export type Severity = (typeof SEVERITIES)[number];
export type Route = (typeof STORED_ROUTES)[number];
export type LensOutcomes = Record<Lens, (typeof LENS_OUTCOMES)[number]>;

export const LENS_TITLES: Record<Lens, string> = {
  standards: "Standards",
  skill_adherence: "Skill adherence",
  architecture: "Architecture",
  simplify: "Simplify",
  spec: "Spec",
};

export function perLens<T>(make: (lens: Lens) => T): Record<Lens, T> {
  return Object.fromEntries(LENSES.map((lens) => [lens, make(lens)])) as Record<Lens, T>;
}

const ID_RULE = "must be letters, digits, dots, hyphens and underscores, and start with a letter or digit";
export const findingIdField = z.string().regex(/^[a-z0-9][a-z0-9._-]*$/, ID_RULE);

export const findingSchema = z.strictObject({
  id: findingIdField,
  lens: z.enum(LENSES),
  severity: z.enum(SEVERITIES),
  location: textField,
  impact: textField,
  evidence: textField,
  action: textField,
  return_route: z.enum(STORED_ROUTES),
});

/** A finding with what the authority block has no key for. */
export const fullFindingSchema = findingSchema.extend({
  /** The other lenses that raised the same fault. */
  also_in: z.array(z.enum(LENSES)).optional(),
  /** The text to put in place of the cited lines. */
  suggestion: z.string().optional(),
});

export const validationSchema = z.strictObject({
  command: textField,
  isolation: z.enum(ISOLATIONS),
  before_hash: sha256Field,
  after_hash: sha256Field,
  outcome: z.enum(VALIDATION_OUTCOMES),
  evidence: textField,
});

export const routingSchema = z.strictObject({
  primary: z.enum([...STORED_ROUTES, "closeout"]),
  secondary_architecture_follow_up: z.boolean(),
});

export type StoredFinding = z.infer<typeof findingSchema>;
export type Finding = z.infer<typeof fullFindingSchema>;
export type Validation = z.infer<typeof validationSchema>;
export type Routing = z.infer<typeof routingSchema>;

/** Whether its route blocks. The `blocking_severity` setting can make more findings block. */
export function isBlocking({ return_route }: Pick<Finding, "return_route">): boolean {
  return return_route === STEERING || return_route === "debugging" || return_route === "implementation";
}

export function isAtLeast(severity: Severity, floor: Severity): boolean {
  return SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(floor);
}

/** The test for a blocker, when a finding as severe as any of `floors` blocks whatever its route. */
export function blockingAt(
  ...floors: (Severity | null | undefined)[]
): (finding: Pick<Finding, "severity" | "return_route">) => boolean {
  return (finding) =>
    isBlocking(finding) || floors.some((floor) => floor && isAtLeast(finding.severity, floor));
}

/** The `blocking_severity` of a repository that sets none. */
export const USUAL_BLOCKING_SEVERITY = "critical";

/** Whether a new finding blocks, whatever the settings. */
export function alwaysBlocks(finding: Pick<Finding, "severity" | "return_route">): boolean {
  return isBlocking(finding) || isAtLeast(finding.severity, USUAL_BLOCKING_SEVERITY);
}

export function routingOf(findings: readonly Finding[]): Routing {
  const has = (route: Route): boolean => findings.some((finding) => finding.return_route === route);
  return {
    primary: STORED_ROUTES.find(has) ?? "closeout",
    secondary_architecture_follow_up: has("debt_follow_up") && findings.some(isBlocking),
  };
}

/** Every lens that raised a finding. */
export function lensesOf({ lens, also_in = [] }: Pick<Finding, "lens" | "also_in">): Lens[] {
  return [lens, ...also_in];
}

export function lensTitles(finding: Finding): string {
  return lensesOf(finding)
    .map((lens) => LENS_TITLES[lens])
    .join(", ");
}

export function outcomesOf(findings: readonly Finding[]): LensOutcomes {
  return perLens((lens) =>
    findings.some((finding) => lensesOf(finding).includes(lens)) ? "findings" : "clean",
  );
}

/** The file and first line of a location such as `src/a.ts:14-20`, `src/a.ts:14:3`, `src/a.ts#L14` or `src/a.ts, line 14`. */
export function parseLocation(location: string): { file: string; line: number | null } {
  const text = location.trim().replaceAll("`", "");
  const match = /(?::L?|#L|,? \(?lines? )(\d+)(?!\d*\.[a-z])/i.exec(text);
  return { file: text.slice(0, match?.index).replace(/^\.\//, ""), line: match ? Number(match[1]) : null };
}

/** A run of lines, counted from 1. */
export interface LineRange {
  first: number;
  last: number;
}

/** The lines that a location cites. Readers of our exports hold a line in 32 bits. */
export function citedLines(location: string): LineRange | null {
  const isLine = (line: number): boolean => line >= 1 && line < 2 ** 31;
  const { file, line: first } = parseLocation(location);
  if (first === null || !isLine(first)) return null;
  const last = Number(new RegExp(`\\D${first}[-–]L?(\\d+)`).exec(location.slice(file.length))?.[1]);
  return { first, last: isLine(last) && last > first ? last : first };
}

/** The same, if they are lines of this file. In "a.js, b.js:3" the line is the other file's. */
export function linesCitedIn(path: string, location: string): LineRange | null {
  return parseLocation(location).file === path ? citedLines(location) : null;
}

/** Where a finding is in a later commit, the head. */
export interface FindingPlace {
  /** The file's name in the head. */
  path: string;
  /** Null unless `lines` is `same` or `edited`. */
  line: number | null;
  end_line: number | null;
  /**
   * What became of the cited lines. They are `unknown` when the reviewed text is lost, or never had them.
   * Null when the finding cites none, and its file is still there.
   */
  lines: "same" | "edited" | "gone" | "unknown" | null;
}

/** The paths that a location may mean, the likeliest first. A file may be followed by a remark or by more files. */
export function pathsMeantBy(location: string): string[] {
  const { file } = parseLocation(location);
  return [file.replace(/\/$/, ""), file.split(/[,;:#]| \(| in /)[0] ?? ""];
}

/** A finding as a report has it, without whatever was added to it. */
export function plainFinding(finding: Finding): Finding {
  const { id, lens, severity, location, impact, evidence, action, return_route, also_in, suggestion } =
    finding;
  const plain: Finding = { id, lens, severity, location, impact, evidence, action, return_route };
  if (also_in) plain.also_in = also_in;
  if (suggestion !== undefined) plain.suggestion = suggestion;
  return plain;
}
