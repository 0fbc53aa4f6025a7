import type * as z from "zod";
import advisory from "../../../templates/briefs/advisory.md?raw";
import architecture from "../../../templates/briefs/architecture.md?raw";
import common from "../../../templates/briefs/common.md?raw";
import simplify from "../../../templates/briefs/simplify.md?raw";
import skillAdherence from "../../../templates/briefs/skill-adherence.md?raw";
import spec from "../../../templates/briefs/spec.md?raw";
import standards from "../../../templates/briefs/standards.md?raw";
import verifier from "../../../templates/briefs/verifier.md?raw";
import type { Ledger } from "../../ledger/ledger.js";
import type { Candidate, NotShown, SkillClaim } from "../../records/evidence.js";
import type { Finding, Lens } from "../../records/findings.js";
import type { HashedFile } from "../../records/identity.js";
import { presetIn, type ReviewerCommand } from "../../settings/reviewers.js";
import { masked } from "../../util/credentials.js";
import { shortHash } from "../../util/text.js";
import { answerSchemaFor, RETRY_BYTES, type Retry, requestText } from "../agents/agent.js";
import type { ReviewCheckout } from "../agents/checkout.js";
import { PRESETS } from "../agents/presets/all.js";
import { autoreviewSchema } from "../candidates/advisory.js";
import type { Frozen } from "../freeze.js";
import type { KnownFindings } from "../known-findings.js";
import type { TargetView } from "../target/view.js";
import { lensAnswerSchema, verifierAnswerSchema } from "./answers.js";
import { fitRequest, LIST_KEYS } from "./fit.js";
import type { RunMetadata } from "./kept-answers.js";
import type { ChangedSource, Material } from "./material.js";

export type Role = Lens | "advisory" | "verifier";

/** What a reviewer gets on standard input, as JSON. */
export interface ReviewerRequest extends KnownFindings {
  role: Role;
  brief: string;
  snapshot_hash: string;
  /** The goal, or a standalone review's locator. */
  subject: string;
  bounds: string;
  review_ordinal: number | null;
  /** The commit that the change starts from; null in a standalone review, and so is the patch. */
  base_commit: string | null;
  files: string[];
  sources: HashedFile[];
  previous_findings: Finding[];
  changed_since_previous: string[] | null;
  /** For the skill-adherence lens and the verifier: what code could not decide, and what it has found. */
  skill_claims?: SkillClaim[];
  computed_findings?: Finding[];
  /** For the verifier: what was raised, and all else that the other reviewers said. */
  candidates?: Candidate[];
  remarks?: string[];
  answer_schema: Record<string, unknown>;
  /** Some file's change had no room in the patch. */
  patch_truncated: boolean;
  patch: string | null;
  changed_sources: ChangedSource[];
  /** Files and folders that would steer an agent, and so have another name in a preset's checkout. */
  renamed: { path: string; read_at: string }[];
  /** `patch_file` is a file in the checkout that holds the change instead. */
  not_shown: (NotShown & { patch_file: string | null })[];
  /** The keys that had no room here, each with the file in the checkout that holds its value. */
  in_files: Record<string, string>;
  /** What the author has changed since the last review. */
  patch_since_previous: string | null;
  /** Only when the first answer was invalid. */
  retry?: Retry;
}

/** What every reviewer of a snapshot is told. */
export interface Briefing {
  /** With the `reviewers` that count. */
  ledger: Ledger;
  /** With no secret in it. */
  frozen: Frozen;
  view: TargetView;
  material: Material;
}

export type VerifierWork = Partial<Pick<ReviewerRequest, "candidates" | "remarks" | "must_answer">>;

/** Below the limit of Codex, for those who start it themselves. */
const COMMAND_REQUEST_BYTES = 1_000_000;

const LENS_BRIEFS = { standards, skill_adherence: skillAdherence, architecture, simplify, spec };
const BRIEFS: Record<Role, string> = { ...LENS_BRIEFS, advisory, verifier };
const OTHER_SCHEMAS: Partial<Record<Role, z.ZodType>> = {
  advisory: autoreviewSchema,
  verifier: verifierAnswerSchema,
};

export function answerSchemaOf(role: Role): z.ZodType {
  return OTHER_SCHEMAS[role] ?? lensAnswerSchema;
}

/** One reviewer's request, within its limit, and the files whose change it does not show. */
export function composeRequest(
  { ledger, frozen, view, material }: Briefing,
  checkout: ReviewCheckout,
  { role, command, ...own }: { role: Role; command: ReviewerCommand } & VerifierWork,
): { request: ReviewerRequest } & Pick<RunMetadata, "notShown" | "tooLarge"> {
  const skillWork = { skill_claims: frozen.skill_claims, computed_findings: frozen.computed_findings };
  const request: ReviewerRequest = {
    role,
    brief: `${BRIEFS[role]}\n${common}`,
    snapshot_hash: frozen.snapshot_hash,
    subject: view.subject,
    bounds: view.capture.snapshot.accepted_bounds_identity,
    review_ordinal: frozen.review_ordinal,
    base_commit: view.delivery?.snapshot.normalized_target.fixed_point_sha ?? null,
    in_files: {},
    files: frozen.files,
    sources: frozen.sources,
    changed_sources: material.changedSources,
    renamed: checkout.renamed.map((path) => ({ path, read_at: path + checkout.inertSuffix })),
    previous_findings: frozen.previous_findings,
    open_findings: frozen.open_findings,
    decided_findings: frozen.decided_findings,
    other_findings: frozen.other_findings,
    must_answer: own.must_answer ?? frozen.must_answer,
    changed_since_previous: frozen.changed_since_previous,
    ...(role === "skill_adherence" || role === "verifier" ? skillWork : {}),
    candidates: masked(own.candidates, material.mask),
    remarks: masked(own.remarks, material.mask),
    answer_schema: answerSchemaFor(command, answerSchemaOf(role)),
    not_shown: [],
    patch_truncated: false,
    patch: null,
    patch_since_previous: null,
  };
  const preset = presetIn(command);
  const stated = ledger.settings.reviewers.max_request_bytes ?? (preset && PRESETS[preset.name].requestBytes);
  const missing = fitRequest(request, material, {
    limit: (stated ?? COMMAND_REQUEST_BYTES) - RETRY_BYTES,
    sizeOf: (value) => Buffer.byteLength(requestText(command, value, 1)),
    // A command that has stated no limit may rely on the other lists being there.
    movable: stated ? LIST_KEYS : ["changed_sources", "not_shown", "remarks"],
    attach(name, text) {
      const path = `review-${shortHash(frozen.snapshot_hash)}/${name}`;
      checkout.attach(path, text);
      return path;
    },
  });
  return { request, ...missing };
}
