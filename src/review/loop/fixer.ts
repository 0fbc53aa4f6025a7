// One call of the fixer: what it is told, where it works, and what it answers.

import { resolve } from "node:path";
import * as z from "zod";
import brief from "../../../templates/briefs/repair.md?raw";
import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import { treeAfter } from "../../git/checkout.js";
import type { FileChange } from "../../git/diff.js";
import { diffTrees } from "../../git/diff.js";
import { evidenceOf } from "../../records/evidence.js";
import { plainFinding } from "../../records/findings.js";
import { FIXER_ROLE, presetIn } from "../../settings/reviewers.js";
import { masked } from "../../util/credentials.js";
import { refusal, requireNoProblems } from "../../util/errors.js";
import { pathAsTyped } from "../../util/paths.js";
import { nonBlank, requireSchema } from "../../util/schema-check.js";
import { commandLine, foldText, isObject } from "../../util/text.js";
import type { AnswerRules, Meter } from "../agents/agent.js";
import { answerSchemaFor, askAgent, jsonFor, requestLimit } from "../agents/agent.js";
import { excerpt } from "../agents/answer.js";
import { inertPath, inertSuffixFor, ReviewCheckout } from "../agents/checkout.js";
import { fromRoot } from "../agents/command.js";
import { Throttle } from "../agents/throttle.js";
import { maskerAround } from "../fix/run-validation.js";
import { commitMessages } from "../run/intent.js";
import { targetPatches } from "../target/changes.js";
import type { TargetView } from "../target/view.js";
import type { Crew } from "./crew.js";

export const fixerAnswerSchema = z.object({
  summary: z.string().optional().describe("What you changed, in a sentence or two."),
  disputed: z.array(z.object({ id: nonBlank, reason: nonBlank })).optional(),
  fixed_elsewhere: z.array(z.object({ id: nonBlank, path: nonBlank })).optional(),
  deleted: z.array(nonBlank).optional().describe("Files for the tool to remove."),
});

export type FixerAnswer = Required<z.infer<typeof fixerAnswerSchema>>;

const KEYS = Object.keys(fixerAnswerSchema.shape);
const NOTHING_SAID: FixerAnswer = { summary: "", disputed: [], fixed_elsewhere: [], deleted: [] };

/** Its edits are what counts, so a fixer may print what it likes, or nothing. Only a dispute must be readable. */
function answerRules(blockers: readonly JudgedFinding[], folder: string): AnswerRules<FixerAnswer> {
  const known = <T extends { id: string }>(path: string, entries: readonly T[] = []): T[] => {
    const named = entries.map((entry) => ({ ...entry, id: foldText(entry.id) }));
    const unknown = named.filter(({ id }) => !blockers.some((blocker) => blocker.id === id));
    requireNoProblems(
      unknown.map(({ id }) => ({ path, message: `names "${id}", which is no open blocker` })),
      "",
    );
    return named;
  };
  const inCheckout = (path: string): string => pathAsTyped(folder, resolve(folder, path)) ?? path;
  return {
    keys: KEYS,
    schema: fixerAnswerSchema,
    fromWords: ({ value, text }) =>
      (isObject(value) && KEYS.some((key) => key in value)) || /\bdisputed\W?:/i.test(text)
        ? undefined
        : { ...NOTHING_SAID, summary: excerpt(text) },
    read(document) {
      const said = requireSchema(fixerAnswerSchema, document, "its output", "");
      return {
        summary: excerpt(said.summary ?? ""),
        disputed: known("disputed", said.disputed),
        fixed_elsewhere: known("fixed_elsewhere", said.fixed_elsewhere).map(({ id, path }) => ({
          id,
          path: inCheckout(path),
        })),
        deleted: (said.deleted ?? []).map(inCheckout),
      };
    },
  };
}

export interface FixerTask {
  /** The commit that the fix goes on top of. */
  parent: string;
  blockers: readonly JudgedFinding[];
  upheld: readonly string[];
  /** The edits to go on from. */
  start: readonly FileChange[];
  last_attempt: { problem: string; summary: string; is_in_checkout: boolean } | null;
  meter: Meter;
  /** The command that tries again. */
  again: string;
}

async function requestFor(
  view: TargetView,
  crew: Crew,
  task: FixerTask,
  patch: string,
  folder: string,
  suffix: string | undefined,
): Promise<object> {
  const { snapshot } = view.capture;
  const last = view.lineage.reports.at(-1)?.record;
  return {
    role: FIXER_ROLE,
    brief,
    subject: view.subject,
    review_ordinal: view.lineage.count,
    working_folder: folder,
    blockers: task.blockers.map((blocker) => ({ ...plainFinding(blocker), file: blocker.file })),
    upheld: task.upheld,
    last_attempt: task.last_attempt,
    about: (last && evidenceOf(last).about) ?? null,
    commit_messages: await commitMessages(view),
    sources: snapshot.source_paths_and_hashes.map(({ path }) => (suffix ? inertPath(path, suffix) : path)),
    test_commands: crew.tests.map(commandLine),
    files: snapshot.normalized_target.inclusive_scope,
    patch,
    answer_schema: answerSchemaFor(crew.fixer, fixerAnswerSchema),
  };
}

/** Gives its answer, and all that then differs from the parent. Each call has a checkout of its own. */
export async function askFixer(
  view: TargetView,
  crew: Crew,
  task: FixerTask,
): Promise<{ answer: FixerAnswer; changes: FileChange[] }> {
  const { repo, settings } = view.ledger;
  const ledger = { ...view.ledger, settings: { ...settings, reviewers: crew.reviewers } };
  const { parent, start, meter } = task;
  const [patches, tree] = await Promise.all([targetPatches(view), treeAfter(repo, parent, start)]);
  const mask = await maskerAround(view, patches);
  const patch = patches.map(({ text }) => text).join("");
  const inertSuffix = presetIn(crew.fixer) ? inertSuffixFor(tree) : undefined;
  const command = fromRoot(repo.root, crew.fixer);
  const outcome = await new Throttle(1).run(async () => {
    const checkout = await ReviewCheckout.open({ content: { repo, tree }, head: parent, mask, inertSuffix });
    const whole = masked(await requestFor(view, crew, task, patch, checkout.folder, inertSuffix), mask);
    const fits = Buffer.byteLength(jsonFor(command, whole)) <= requestLimit(ledger, command);
    const answered = await askAgent(ledger, {
      who: "The fixer",
      command,
      cwd: checkout.folder,
      // The checkout has the code, so the patch is what can go.
      request: fits ? whole : { ...whole, patch: null },
      values: { role: FIXER_ROLE },
      answer: answerRules(task.blockers, checkout.folder),
      mayEdit: true,
      meter,
    });
    if ("failure" in answered) return answered;
    return {
      answer: masked(answered.answer, mask),
      edits: await checkout.takeEdits(answered.answer.deleted),
    };
  });
  if ("failure" in outcome)
    throw refusal(
      "reviewer_failed",
      "The fixer failed, and none of its edits was kept.",
      `Mend the cause, then run \`${task.again}\` again.`,
      [{ path: FIXER_ROLE, message: outcome.failure }],
    );
  // A partial clone's checkout may lack files, and the fixer has not deleted those.
  const touched = new Set([...outcome.edits.paths, ...start.map(({ path }) => path)]);
  const changes = await diffTrees(repo, parent, outcome.edits.tree);
  return { answer: outcome.answer, changes: changes.filter(({ path }) => touched.has(path)) };
}
