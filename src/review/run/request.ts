import * as z from "zod";
import advisory from "../../../templates/briefs/advisory.md?raw";
import architecture from "../../../templates/briefs/architecture.md?raw";
import common from "../../../templates/briefs/common.md?raw";
import simplify from "../../../templates/briefs/simplify.md?raw";
import skillAdherence from "../../../templates/briefs/skill-adherence.md?raw";
import spec from "../../../templates/briefs/spec.md?raw";
import standards from "../../../templates/briefs/standards.md?raw";
import verifier from "../../../templates/briefs/verifier.md?raw";
import { patchText } from "../../git/patch.js";
import { autoreviewSchema } from "../../kinds/five-lens/advisory.js";
import { lensAnswerSchema, verifierAnswerSchema } from "../../kinds/five-lens/answers.js";
import type { Candidate, SkillClaim } from "../../record/evidence.js";
import type { Finding, Lens } from "../../record/findings.js";
import type { HashedFile } from "../../record/identity.js";
import type { TargetView } from "../../target/view.js";
import type { Frozen } from "../freeze.js";
import type { KnownFindings } from "../known-findings.js";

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
  /** For the verifier. */
  candidates?: Candidate[];
  answer_schema: Record<string, unknown>;
  patch_truncated: boolean;
  patch: string | null;
}

export type MakeRequest = (role: Role, candidates?: Candidate[]) => ReviewerRequest;

const PATCH_BYTES = 1024 * 1024;

const LENS_BRIEFS = { standards, skill_adherence: skillAdherence, architecture, simplify, spec };
const BRIEFS: Record<Role, string> = { ...LENS_BRIEFS, advisory, verifier };
const OTHER_SCHEMAS: Partial<Record<Role, z.ZodType>> = {
  advisory: autoreviewSchema,
  verifier: verifierAnswerSchema,
};

export async function requestMaker(frozen: Frozen, view: TargetView): Promise<MakeRequest> {
  const { capture, delivery, subject } = view;
  const base = delivery?.snapshot.normalized_target.fixed_point_sha ?? null;
  const patch = base === null ? null : await patchText(capture.content, base, frozen.files, PATCH_BYTES);
  const skillWork = { skill_claims: frozen.skill_claims, computed_findings: frozen.computed_findings };
  return (role, candidates) => ({
    role,
    brief: `${BRIEFS[role]}\n${common}`,
    snapshot_hash: frozen.snapshot_hash,
    subject,
    bounds: capture.snapshot.accepted_bounds_identity,
    review_ordinal: frozen.review_ordinal,
    base_commit: base,
    files: frozen.files,
    sources: frozen.sources,
    previous_findings: frozen.previous_findings,
    open_findings: frozen.open_findings,
    decided_findings: frozen.decided_findings,
    other_findings: frozen.other_findings,
    changed_since_previous: frozen.changed_since_previous,
    ...(role === "skill_adherence" || role === "verifier" ? skillWork : {}),
    candidates,
    answer_schema: z.toJSONSchema(OTHER_SCHEMAS[role] ?? lensAnswerSchema, { unrepresentable: "any" }),
    patch_truncated: patch?.truncated ?? false,
    patch: patch?.text ?? null,
  });
}
