// What Claude Code's Stop hook does.

import * as z from "zod";
import { withLedger } from "../ledger/ledger.js";
import { type Status, statusOf } from "../review/status/status.js";
import { askTarget } from "../review/target/asked.js";
import { goalsInProgress } from "../review/target/in-progress.js";
import { loadTarget } from "../review/target/view.js";
import { seeHelp } from "../util/commands/hints.js";
import { requireParsed } from "../util/document.js";
import { readIfPresent } from "../util/files.js";
import { parseJson } from "../util/json.js";
import { requireSchema } from "../util/schema-check.js";
import { jsonIn } from "../util/text.js";

const eventSchema = z.object({
  session_id: z.string().default(""),
  cwd: z.string().optional(),
  permission_mode: z.string().optional(),
  /** The agent is going on because some Stop hook told it to. */
  stop_hook_active: z.boolean(),
});
const handedSchema = z.object({ session: z.string(), steps: z.array(z.string()) });

/** Claude Code itself gives up on a hook after this many in a row. */
const MOST_STEPS_IN_A_TURN = 8;

/**
 * The delivery whose next step the agent should take before it stops, if there is one. In one turn no step is handed
 * over twice, so an agent that cannot take it, or will not, is let go.
 */
export async function stepBeforeStop(cwd: string, input: string): Promise<Status | null> {
  const [label, hint] = ["standard input", seeHelp("hooks stop")];
  const event = requireSchema(eventSchema, requireParsed(parseJson(input), label, hint), label, hint);
  // An agent that the tool has started must only answer.
  const isOurAgent = Boolean(process.env.REVIEW_REPORT_AGENT);
  if (isOurAgent || event.permission_mode === "plan") return null;
  return withLedger({ cwd: event.cwd ?? cwd }, async (ledger) => {
    const { repo } = ledger;
    const goal = (await goalsInProgress(ledger)).at(-1);
    if (goal === undefined) return null;
    const status = await statusOf(await loadTarget(ledger, askTarget(repo, { goal })));
    if (status.mergeable || status.next_by === "person") return null;

    const file = repo.worktreePath("handed-steps.json");
    const handed = handedSchema.safeParse(jsonIn(readIfPresent(file))).data;
    if (event.stop_hook_active && handed?.session !== event.session_id) return null;
    const steps = event.stop_hook_active ? (handed?.steps ?? []) : [];
    const step = `${status.review_count} ${status.fix_first ? "fix, then " : ""}${status.next}`;
    if (steps.includes(step) || steps.length >= MOST_STEPS_IN_A_TURN) return null;
    repo.writeState(file, JSON.stringify({ session: event.session_id, steps: [...steps, step] }));
    return status;
  });
}
