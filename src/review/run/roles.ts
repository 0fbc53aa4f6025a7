// What each role is asked, and in what form it answers.

import type * as z from "zod";
import advisory from "../../../templates/briefs/advisory.md?raw";
import allLenses from "../../../templates/briefs/all-lenses.md?raw";
import architecture from "../../../templates/briefs/architecture.md?raw";
import simplify from "../../../templates/briefs/simplify.md?raw";
import skillAdherence from "../../../templates/briefs/skill-adherence.md?raw";
import spec from "../../../templates/briefs/spec.md?raw";
import standards from "../../../templates/briefs/standards.md?raw";
import verifier from "../../../templates/briefs/verifier.md?raw";
import type { Lens } from "../../records/findings.js";
import { LENSES } from "../../records/findings.js";
import type { ReviewerCommand } from "../../settings/reviewers.js";
import { presetIn } from "../../settings/reviewers.js";
import { autoreviewSchema } from "../candidates/advisory.js";
import { lensAnswerSchema, verifierAnswerSchema } from "./answers.js";

/** `all_lenses` is one reviewer in place of the five lenses and an agent's advisory run. */
export type Role = Lens | "advisory" | "all_lenses" | "verifier";

const ROLE_WORDS = new Map<string, string>([
  ["advisory", "bugs"],
  ["skill_adherence", "skills"],
  ["all_lenses", "reviewer"],
] satisfies [Role, string][]);

/** A call's name, which starts with its role's key, as people read it. */
export function callWords(name: string): string {
  return name.replace(/^\w+/, (role) => ROLE_WORDS.get(role) ?? role);
}

export interface Reviewer<R extends Role = Exclude<Role, "verifier">> {
  role: R;
  command: ReviewerCommand;
}

/** An advisory command of the user's own, such as a linter, as against an agent that hunts for bugs. */
export function isAnalyser({ role, command }: Reviewer<Role>): boolean {
  return role === "advisory" && !presetIn(command);
}

const BRIEFS = {
  standards,
  skill_adherence: skillAdherence,
  architecture,
  simplify,
  spec,
  advisory,
  verifier,
};

const ANALYSER_ANSWER =
  "\nPriorities `P0` to `P3` stand for the severities, from `critical` to `low`. Give an honest `confidence`, and no route.\n";

export function briefOf(reviewer: Reviewer<Role>, hasSkills: boolean): string {
  const { role } = reviewer;
  if (role !== "all_lenses") return BRIEFS[role] + (isAnalyser(reviewer) ? ANALYSER_ANSWER : "");
  const lenses = LENSES.filter((lens) => hasSkills || lens !== "skill_adherence");
  return [allLenses, advisory, ...lenses.map((lens) => BRIEFS[lens])].join("\n");
}

/** The agents that read share one schema, since a prompt cache counts it as part of the prompt's start. */
export function answerSchemaOf(reviewer: Reviewer<Role>): z.ZodType {
  if (reviewer.role === "verifier") return verifierAnswerSchema;
  return isAnalyser(reviewer) ? autoreviewSchema : lensAnswerSchema;
}
