import * as z from "zod";
import { hostUserSchema } from "./decisions/schema.js";
import { leftOutSchema, notShownSchema } from "./evidence.js";
import { objectIdField, sha256Field, textField } from "./fields.js";
import {
  findingIdField,
  findingSchema,
  LENS_OUTCOMES,
  perLens,
  routingSchema,
  SEVERITIES,
  validationSchema,
} from "./findings.js";
import {
  bundleEntrySchema,
  changeEntrySchema,
  deliveryTargetSchema,
  standaloneTargetSchema,
  targetRequestSchema,
} from "./snapshot.js";
import { isRealStamp } from "./time.js";

/** The annex's `format`, as this release writes it. A record with a higher one is newer than this tool. */
export const FORMAT = 2;

const sharedAuthority = {
  review_lineage_id: sha256Field,
  review_run_id: sha256Field,
  accepted_bounds_identity: textField,
  accepted_bounds_hash: sha256Field,
  reviewed_at: z.string().refine(isRealStamp, "must be a real instant, as YYYYMMDDTHHMMSSZ"),
  mode: z.enum(["delivery", "standalone"]),
  normalized_target: z.discriminatedUnion("kind", [deliveryTargetSchema, standaloneTargetSchema]),
  snapshot_hash: sha256Field,
  excluded_envelope: z.array(textField).min(1),
  source_paths_and_hashes: z.array(z.strictObject({ path: textField, hash: sha256Field })),
  source_set_hash: sha256Field,
};

export const reportAuthoritySchema = z.strictObject({
  ...sharedAuthority,
  lens_outcomes: z.strictObject(perLens(() => z.enum(LENS_OUTCOMES))),
  findings: z.array(findingSchema),
  routing: routingSchema,
  validation: z.array(validationSchema),
  delivery_goal_identity: textField.nullable(),
  review_ordinal: z.int().min(1).nullable(),
  preceding_repair_ordinal: z.int().nullable(),
});

export const resultAuthoritySchema = z.strictObject({
  ...sharedAuthority,
  kind: textField,
  result: z.record(z.string(), z.unknown()),
});

/** The work that an override allows, and until when. */
const grantSchema = z.object({
  may_do: z.array(textField),
  must_not_do: z.array(textField),
  must_ask: z.array(textField),
  expires_at: z.iso.datetime(),
  renewal_requires: z.array(textField),
});

const reviewLinkSchema = z.object({ goal: textField, record: sha256Field });

/** The annex of either format. What a missing key means depends on the format: see `termsOf`. */
export const annexSchema = z.looseObject({
  format: z.literal([1, FORMAT]),
  /** The goal, the locator, or the id of the reviewed document. */
  subject: textField,
  manifest: z.union([z.array(changeEntrySchema), z.array(bundleEntrySchema)]),
  previous_report_sha256: sha256Field.nullable(),
  request: targetRequestSchema,
  reviewer: textField.nullable(),
  /** The outcome in a few words, for navigation. A five-lens report's is computed instead. */
  headline: textField.optional(),
  summary: textField.optional(),
  lens_notes: z.strictObject(perLens(() => textField.optional())).optional(),
  /** Goals whose files this one knowingly takes over. */
  supersedes: z.array(textField).optional(),
  /** What the writer warned of, such as a blocking finding that vanished. */
  warnings: z.array(textField).optional(),
  /** The setting of that name when a report was written. */
  blocking_severity: z.enum(SEVERITIES).optional(),
  /** The further findings that block, by the rule for their own file. */
  blocking: z.array(findingIdField).optional(),
  /** Who wrote the change: each as `Name <address>`, or as a host's `@login`. */
  authors: z.array(textField).optional(),
  /** For a decision: whose it is, if a host signer states that; and the key that was to sign it. */
  host_user: hostUserSchema.optional(),
  key: textField.optional(),
  /** The reviews of other goals that this record answers: those of a goal it took over, or that an approval lifts. */
  follows: z.array(reviewLinkSchema).optional(),
  /** The reviews of other goals whose blocked lines this change has brought along. */
  inherits: z.array(reviewLinkSchema).optional(),
  /** Earlier findings that it repeats, and whose cited lines are unchanged, each with the report that raised it. */
  unchanged: z.array(z.object({ id: findingIdField, record: sha256Field })).optional(),
  /** The earlier decision or approval that this one takes the place of. */
  replaces: sha256Field.optional(),
  /** Earlier findings that the reviewer saw mended, each with the report that raised it. */
  resolved: z
    .array(z.object({ id: findingIdField, note: textField, goal: textField, record: sha256Field }))
    .optional(),
  /** What `validate --fixed` said. */
  fixed: z.array(z.object({ id: findingIdField, path: textField })).optional(),
  not_shown: notShownSchema.optional(),
  left_out: leftOutSchema.optional(),
  unagreed_roles: z.array(textField).optional(),
  /** How many lines a closeout covers that no reviewer saw. */
  unreviewed_lines: z.int().optional(),
  /** What an `accept` override means for its findings. Default: `accepted`. */
  decision: textField.optional(),
  /** The terms of an `accept` override that has any. */
  grant: grantSchema.optional(),
  /** The hash of all that the reviewers were shown, where that is more than the reviewed files. */
  shown_hash: textField.optional(),
  /** A fingerprint of each of the change's commits, which a rebase keeps. */
  commits: z.array(textField).optional(),
  /** For each file whose old text the default base never had, a hash by which its edit is known without that text. */
  edits: z.array(z.object({ path: textField, mark: sha256Field })).optional(),
  /** The branch that was checked out, whose goal this is. */
  branch: textField.optional(),
  /** The newest commit of the change that the default base held already. */
  landed: objectIdField.optional(),
});

/** The keys that bear on no verdict, and are checked only when they are shown. `notes` is for those of later releases. */
const NOTE_KEYS = [
  "requester",
  "candidates",
  "skill_claims",
  "answered_by",
  "remarks",
  "run_with",
  "about",
  "read_since",
  "not_called",
  "suggestions",
  "notes",
];

function keyMissingFrom(known: unknown, stored: unknown): string | undefined {
  if (typeof stored !== "object" || stored === null || known === stored) return undefined;
  for (const [key, value] of Object.entries(stored)) {
    const kept = (known as Record<string, unknown>)[key];
    const missing = kept === undefined ? key : keyMissingFrom(kept, value);
    if (missing !== undefined) return missing;
  }
  return undefined;
}

/** A key of a stored annex, at any depth, that this release does not know. Parsing has dropped those below the top. */
export function unknownKeyOf(stored: unknown, parsed: Annex): string | undefined {
  const isKnown = (key: string): boolean => Object.hasOwn(annexSchema.shape, key) || NOTE_KEYS.includes(key);
  return Object.keys(parsed).find((key) => !isKnown(key)) ?? keyMissingFrom(parsed, stored);
}

export type ReportAuthority = z.infer<typeof reportAuthoritySchema>;
export type ResultAuthority = z.infer<typeof resultAuthoritySchema>;
export type SharedAuthority = Pick<ReportAuthority, keyof typeof sharedAuthority>;
export type Grant = z.infer<typeof grantSchema>;
export type Annex = z.infer<typeof annexSchema>;
export type ReviewLink = z.infer<typeof reviewLinkSchema>;
