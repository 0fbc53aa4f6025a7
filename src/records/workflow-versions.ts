// The `$review-phase` workflow's own reports, which have no annex. Each version is read into today's shape.

import * as z from "zod";
import { isObject, shorten } from "../util/text.js";
import {
  type Finding,
  findingSchema,
  LENSES,
  outcomesOf,
  routingOf,
  routingSchema,
  STEERING,
} from "./findings.js";
import type { WorkflowFacts } from "./record.js";
import { type ReportAuthority, reportAuthoritySchema } from "./schema.js";

type Json = Record<string, unknown>;

const TWO_AXES = ["standards", "spec"] as const;
const LENSES_BY_PROTOCOL = new Map<unknown, WorkflowFacts["lenses"]>([
  ["primary-challenger-v1", LENSES],
  ["two-axis-v1", TWO_AXES],
]);

const OTHER_VERSION_ID = "another-version";
/** The version of a report that fits none that is known, and does not name its own. */
export const UNNAMED = "unnamed";

/** In the first version only the report has a route, so each finding takes that one. */
function withRoutes({ findings, routing, ...rest }: Json): Json | null {
  const isFirst =
    Array.isArray(findings) && findings.every((one) => isObject(one) && !("return_route" in one));
  const primary = routingSchema.safeParse(routing).data?.primary;
  if (!isFirst || findings.length === 0 || !primary) return null;
  const return_route = primary === "closeout" ? "debt_follow_up" : primary;
  const routed = findings.map((finding) => ({ ...finding, return_route }));
  return { ...rest, findings: routed, routing: routingOf(routed) };
}

/** What it says, and its version's name, if it claims to be of a version that is known. */
function asKnown({ review_epoch: epoch, ...said }: Json): [Json, Omit<WorkflowFacts, "isKnown">] | null {
  if (epoch === undefined) {
    const first = withRoutes(said);
    return [first ?? said, { version: first ? "first" : "five-lens", lenses: LENSES }];
  }
  const lenses = isObject(epoch) && LENSES_BY_PROTOCOL.get(epoch.protocol);
  if (!lenses || !isObject(said.lens_outcomes)) return null;
  const lacking = LENSES.filter((lens) => !lenses.includes(lens)).map((lens) => [lens, "clean"]);
  const lens_outcomes = { ...Object.fromEntries(lacking), ...said.lens_outcomes };
  // A review that a person asked for need not follow a repair.
  const ordinal = Number(said.review_ordinal);
  const repair = epoch.human_direction && ordinal > 1 ? { preceding_repair_ordinal: ordinal - 1 } : {};
  return [
    { ...said, lens_outcomes, ...repair },
    { version: String(epoch.protocol), lenses },
  ];
}

const identitySchema = z.object(
  reportAuthoritySchema.omit({ lens_outcomes: true, findings: true, routing: true, validation: true }).shape,
);

/** Its verdict cannot be told, so it stands as a blocker that only a person can lift. */
function asUnknown(said: Json, version: string): ReportAuthority | undefined {
  const identity = identitySchema.safeParse(said).data;
  const unread: Finding = {
    id: OTHER_VERSION_ID,
    lens: "spec",
    severity: "high",
    location: "The whole report",
    impact: `This report is of another version of the $review-phase workflow (${version}), so its verdict cannot be told.`,
    evidence:
      "review-report raises this, not the reviewer. The report is not damaged, and its review is counted.",
    action: "Have a person read the report's file and decide, or upgrade review-report.",
    return_route: STEERING,
  };
  const readable = (Array.isArray(said.findings) ? said.findings : [])
    .flatMap((finding) => z.object(findingSchema.shape).safeParse(finding).data ?? [])
    .filter(({ id }) => id !== OTHER_VERSION_ID);
  const findings = [unread, ...readable];
  return (
    identity && {
      ...identity,
      findings,
      lens_outcomes: outcomesOf(findings),
      routing: routingOf(findings),
      validation: [],
    }
  );
}

/** Without an `authority`, the report names another version, of which not even the identity can be read. */
export interface WorkflowReport {
  authority: ReportAuthority | undefined;
  workflow: WorkflowFacts;
}

/** Null when it is no report of any version. */
export function readWorkflowReport(said: unknown): WorkflowReport | null {
  if (!isObject(said)) return null;
  const known = asKnown(said);
  const authority = known && reportAuthoritySchema.safeParse(known[0]).data;
  if (known && authority) return { authority, workflow: { ...known[1], isKnown: true } };
  const protocol = isObject(said.review_epoch) && said.review_epoch.protocol;
  const version = typeof protocol === "string" && !known ? shorten(protocol, 80) : UNNAMED;
  const unknown = asUnknown(said, version);
  return unknown || !known ? { authority: unknown, workflow: { version, lenses: [], isKnown: false } } : null;
}
