// An agent's side of the work. The server runs outside the agent's sandbox, so no tool takes a person's decision,
// chooses where to push, or names a file to write.

import type { ToolAnnotations } from "@modelcontextprotocol/server";
import * as z from "zod";
import { FINDING_STATES } from "../../gate/rules/finding-state.js";
import { LENSES, SEVERITIES } from "../../records/findings.js";
import { reviewResultSchema } from "../../records/five-lens/result.js";
import { checkChange } from "../../review/check/check.js";
import { getDiff } from "../../review/diff.js";
import { freezeTarget } from "../../review/freeze.js";
import { getStatus } from "../../review/status/status.js";
import { writeReview } from "../../review/write/write.js";
import { PRESET_FORMS } from "../../settings/reviewers.js";
import type { DocumentInput } from "../../util/document.js";
import { keyword, requireSchema } from "../../util/schema-check.js";
import { asJsonSchema, type JsonSchema, withoutUnset } from "../../util/strict-schema.js";
import { listFindings } from "../../views/browse/findings.js";
import { type Caller, type Runs, WAIT_SECONDS } from "./runs.js";

export interface CallContext {
  cwd: string;
  runs: Runs;
  caller: Caller;
}

export interface Tool {
  description: string;
  annotations: ToolAnnotations;
  /** It spends its time waiting, so other calls must not queue behind it. */
  isOutOfTurn?: boolean;
  inputSchema: JsonSchema;
  /** Gives what the command of the same name prints with `--json`, all pages of it. */
  call(input: unknown, context: CallContext): Promise<object>;
}

const OFFSET = z
  .int()
  .min(0)
  .optional()
  .describe("The next_offset of the page before. Keep the other arguments as they were.");

function tool<Shape extends z.ZodRawShape>(
  about: Pick<Tool, "description" | "annotations" | "isOutOfTurn">,
  shape: Shape,
  call: (input: z.infer<z.ZodObject<Shape>> & { cwd: string }, context: CallContext) => Promise<object>,
): Tool {
  const schema = z.strictObject({ ...shape, offset: OFFSET });
  const hint = "Call the tool again, with the arguments that its input schema lists.";
  const { $schema: _dialect, ...inputSchema } = asJsonSchema(schema);
  return {
    ...about,
    inputSchema,
    async call(input, context) {
      const checked = requireSchema(schema, withoutUnset(input ?? {}, schema), "arguments", hint);
      const { offset: _page, ...options } = checked as { offset?: number };
      return call({ ...(options as z.infer<z.ZodObject<Shape>>), cwd: context.cwd }, context);
    },
  };
}

const text = (description: string): z.ZodOptional<z.ZodString> => z.string().optional().describe(description);
const list = (description: string): z.ZodOptional<z.ZodArray<z.ZodString>> =>
  z.array(z.string()).optional().describe(description);
const flag = (description: string): z.ZodOptional<z.ZodBoolean> =>
  z.boolean().optional().describe(description);

const CHANGE = {
  goal: text("The name of this piece of work. Default: the one in progress on this branch."),
  base: text("What the change is compared with. Default: origin/HEAD, main or master."),
  head: text("A commit to review in place of the checkout, as for a change that has landed."),
  scope: list("Pathspecs that narrow the change."),
  worktree: flag("Take in uncommitted and untracked files."),
  bounds: text("Names what the review is to judge. A new one reviews the same files again."),
};

const TARGET = {
  ...CHANGE,
  files: list("Files or folders to review on their own, in place of a change."),
  sources: list("Documents to judge by, besides the usual ones."),
};
const FOLLOW_UP = flag("Begin three new reviews for further work. No blocker may be open.");

const READS = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };
/** No tool changes or removes a record, or a file of the user's. */
const ADDS = { ...READS, readOnlyHint: false };

export const TOOLS: Record<string, Tool> = {
  run: tool(
    {
      description:
        "Have independent reviewers judge the change, and commit their report, which uses one of the change's three reviews. It starts agents on the user's account, which send the change to their service. It takes minutes: while the answer has running: true, call it again with the same arguments. That never starts a second run.",
      // After a failure, the same call asks and pays again.
      annotations: { ...ADDS, idempotentHint: false, openWorldHint: true },
      isOutOfTurn: true,
    },
    {
      ...CHANGE,
      with: text(
        `Who reviews: ${PRESET_FORMS}. Default: the settings' reviewers, or the last that was named.`,
      ),
      about: text("What the change is meant to do. The report keeps it."),
      quick: flag("Have one call ask all the questions."),
      whole: flag("In a later review, read the whole change again, and not only what is new."),
      follow_up: FOLLOW_UP,
      wait_seconds: z
        .number()
        .min(0)
        .max(WAIT_SECONDS.most)
        .optional()
        .describe(`How long this call waits for the run. Default: ${WAIT_SECONDS.usual}.`),
      stop: flag("End the run that is going, and start none. The answers so far are kept."),
    },
    ({ stop, wait_seconds: seconds, follow_up: followUp, ...request }, { runs, caller }) =>
      stop ? runs.stop() : runs.call({ ...request, followUp }, caller, seconds),
  ),
  status: tool(
    {
      description: "Say where a review stands, with the open findings and the next step.",
      annotations: READS,
    },
    TARGET,
    (target) => getStatus(target),
  ),
  freeze: tool(
    {
      description:
        "Begin a review by hand, where run has no reviewer: note the exact content that is to be reviewed. Gives its files, the documents to judge them by, earlier findings and a result to fill in. It uses none of the change's three reviews.",
      annotations: ADDS,
    },
    { ...TARGET, follow_up: FOLLOW_UP },
    ({ follow_up: followUp, ...target }) => freezeTarget({ ...target, followUp }),
  ),
  diff: tool(
    {
      description:
        "Give the change that a reviewer must read. While next_offset is not null, there is more: call again with it.",
      annotations: READS,
    },
    {
      ...TARGET,
      since_review: flag("Only what the author has changed since the last review."),
    },
    async ({ since_review: sinceReview, ...target }) => ({
      ...(await getDiff({ ...target, sinceReview })),
      next_offset: null,
    }),
  ),
  write: tool(
    {
      description:
        "Hand in a five-lens review of what freeze noted. It commits the report, which never changes, and uses one of the change's three reviews. It pushes the report where the repository's remote setting says so. Repeating it is safe.",
      annotations: { ...ADDS, openWorldHint: true },
    },
    {
      ...TARGET,
      // `write` checks it, and says more than a schema could.
      result: z.unknown().meta({ ...asJsonSchema(reviewResultSchema), $schema: undefined }),
      reviewer: text("Who reviewed. It takes the place of the result's reviewer."),
    },
    ({ result, ...target }) => writeReview({ ...target, result: result as DocumentInput }),
  ),
  findings: tool(
    { description: "List the findings of every review, and what became of each.", annotations: READS },
    {
      state: keyword([...FINDING_STATES, "all"])
        .optional()
        .describe("Default: open."),
      goal: text("Only those of the change with this name."),
      file: text("Only those that cite this file, or one in this folder."),
      severity: keyword(SEVERITIES).optional(),
      lens: keyword(LENSES).optional(),
      reviewer: text("Only those that this reviewer raised."),
    },
    (filter) => listFindings(filter),
  ),
  check: tool(
    {
      description: "Ask the merge gate whether the committed change may merge. The answer is in ok.",
      annotations: READS,
    },
    {
      base: TARGET.base,
      head: text("The change. Default: HEAD."),
      strict: flag("Pass only what a reviewer passed, a person approved or the settings exempt."),
    },
    (change) => checkChange(change),
  ),
};
