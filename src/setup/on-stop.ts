// What Claude Code's Stop hook does.

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import type { Repository } from "../git/repository.js";
import { withLedger } from "../ledger/ledger.js";
import { hasLiveLock, withLock } from "../ledger/write/locks.js";
import { type Status, statusOf } from "../review/status/status.js";
import { askTarget } from "../review/target/asked.js";
import { goalsInProgress } from "../review/target/in-progress.js";
import { loadTarget } from "../review/target/view.js";
import { SETTINGS_FILE } from "../settings/settings.js";
import { seeHelp } from "../util/commands/hints.js";
import { requireParsed } from "../util/document.js";
import { unlessFailing } from "../util/errors.js";
import { readIfPresent } from "../util/files.js";
import { parseJson } from "../util/json.js";
import { requireSchema } from "../util/schema-check.js";
import { jsonIn } from "../util/text.js";

const eventSchema = z.object({
  session_id: z.string().default(""),
  /** The same for every event until the next prompt. */
  prompt_id: z.string().nullish(),
  cwd: z.string().optional(),
  permission_mode: z.string().optional(),
  /** The agent is going on because some Stop hook told it to. */
  stop_hook_active: z.boolean(),
  /** What the agent has started, and is woken by. */
  background_tasks: z.array(z.unknown()).nullish(),
});
const handedSchema = z.object({
  session: z.string(),
  prompt: z.string().nullish(),
  steps: z.array(z.string()),
});

/** Claude Code itself gives up on a hook after this many in a row. */
const MOST_STEPS_IN_A_TURN = 8;

/** Elsewhere, a look for reviews would leave an index behind. */
function isUsedIn(repo: Repository): boolean {
  return existsSync(repo.sharedPath()) || existsSync(join(repo.root, SETTINGS_FILE));
}

/** Notes that the step is handed over. False when it must not be. */
function noteHanded(repo: Repository, event: z.infer<typeof eventSchema>, status: Status): boolean {
  const { session_id: session, prompt_id: prompt, stop_hook_active: goesOn } = event;
  const file = repo.worktreePath("handed-steps.json");
  const handed = handedSchema.safeParse(jsonIn(readIfPresent(file))).data;
  if (goesOn && handed?.session !== session) return false;
  const isSameTurn = goesOn || (Boolean(prompt) && handed?.prompt === prompt);
  const steps = isSameTurn ? (handed?.steps ?? []) : [];
  const step = `${status.review_count} ${status.fix_first ? "fix, then " : ""}${status.next}`;
  if (steps.includes(step) || steps.length >= MOST_STEPS_IN_A_TURN) return false;
  repo.writeState(file, JSON.stringify({ session, prompt, steps: [...steps, step] }));
  return true;
}

/**
 * The delivery whose next step the agent should take before it stops, if there is one. In one turn no step is handed
 * over twice, so an agent that cannot take it, or will not, is let go.
 */
export async function stepBeforeStop(cwd: string, input: string): Promise<Status | null> {
  const [label, hint] = ["standard input", seeHelp("hooks stop")];
  const event = requireSchema(eventSchema, requireParsed(parseJson(input), label, hint), label, hint);
  // An agent that the tool has started must only answer.
  const isOurAgent = Boolean(process.env.REVIEW_REPORT_AGENT);
  const isWaiting = Boolean(event.background_tasks?.length);
  if (isOurAgent || isWaiting || event.permission_mode === "plan") return null;
  const step = withLedger({ cwd: event.cwd ?? cwd }, async (ledger) => {
    const { repo } = ledger;
    if (!isUsedIn(repo) || hasLiveLock(repo, repo.worktreePath("runs"))) return null;
    const goal = (await goalsInProgress(ledger)).at(-1);
    if (goal === undefined) return null;
    const status = await statusOf(await loadTarget(ledger, askTarget(repo, { goal })));
    if (status.mergeable || status.next_by === "person") return null;
    // The plugin's hook and the project's get the same event at once, and only one may answer.
    const isNew = await withLock(repo, repo.worktreePath("handed-steps.lock"), async () =>
      noteHanded(repo, event, status),
    );
    return isNew ? status : null;
  });
  // The plugin's hook runs in every folder.
  return unlessFailing("not_a_repository", step, null);
}
