import * as z from "zod";
import { targetRequestSchema } from "../../../records/snapshot.js";
import { type Fence, findFences } from "../../../util/fences.js";
import { checkSchema } from "../../../util/schema-check.js";
import { isObject, jsonIn, jsonLine } from "../../../util/text.js";

const HANDOFF_HEADING = "Review Phase Runtime Handoffs";
const WORKFLOW_TAG = "review-handoff-v1";
const STATE_TAG = "review-report-state";
/** Closes a torn fence in a way that no reader takes for a record. */
const TORN_MARK = "(torn record: ignore it)";

const fixProgressSchema = z.object({
  /** The ordinals after which a fix was started. */
  started: z.array(z.int()),
  active: z.boolean(),
  /** Focused validations that failed and have not passed since, as argument lists. */
  failing: z.array(z.array(z.string())),
});

const stateRecordSchema = z.object({
  at: z.string(),
  state: z.string(),
  goal: z.string().min(1).nullable(),
  review_lineage_id: z.string(),
  review_count: z.int(),
  snapshot_hash: z.string(),
  report_sha256: z.string().nullable(),
  request: targetRequestSchema,
  fix: fixProgressSchema,
});

export type FixProgress = z.infer<typeof fixProgressSchema>;

/** Our own fence: what the `$review-phase` workflow's has no room for. */
export type StateRecord = z.infer<typeof stateRecordSchema>;

/** The fields of a `review-handoff-v1` fence that we act on. */
export interface WorkflowRecord {
  lineage: string;
  runId: string | null;
  count: number | null;
  attempt: number;
}

export interface Handoff {
  states: StateRecord[];
  workflow: WorkflowRecord[];
  /** The goal on the last `delivery_goal_identity:` line outside any record. */
  namedGoal: string | null;
  /** How many reviews the last entry says there were, by each of its fences. */
  claimedCounts: number[];
  /** The line of each record that is torn or malformed. */
  ignoredLines: number[];
}

function linesOf(text: string): string[] {
  return text.replace(/^\ufeff/, "").split(/\r?\n/);
}

/** Records start in column zero. An indented marker is the user's own, as in a list, and must not open or close one. */
function fencesIn(lines: readonly string[]): Fence[] {
  return findFences(lines, { maxIndent: 0 });
}

function readStateFence({ body }: Fence): StateRecord | undefined {
  return checkSchema(stateRecordSchema, jsonIn(body), "the record").value;
}

/** These fields are hashes and numbers, one to a line. A YAML parser would retype a hash that looks like a number. */
function readWorkflowFence({ body }: Fence): WorkflowRecord | undefined {
  const field = (key: string, value: string): string | undefined =>
    new RegExp(`^[ \\t]+${key}:[ \\t]*["']?(${value})["']?[ \\t]*$`, "m").exec(body)?.[1];
  const [lineage, runId = null] = ["review_lineage_id", "review_run_id"].map((key) =>
    field(key, "[0-9a-f]{64}"),
  );
  const [attempt, count] = ["attempt", "recovered_review_count"].map((key) => field(key, "\\d+"));
  if (!lineage || !attempt) return undefined;
  return { lineage, runId, count: count ? Number(count) : null, attempt: Number(attempt) };
}

const GOAL_LINE = /^[\s>+*_`-]{0,20}delivery_goal_identity[*_`]{0,3}[ \t]?:(?:[*_]{2}|`(?= ))?(.*)$/i;

function namedGoal(lines: readonly string[]): string | null {
  const value = GOAL_LINE.exec(lines.findLast((line) => GOAL_LINE.test(line)) ?? "")?.[1]?.trim() ?? "";
  return (/^(["'`])(.*)\1$/.exec(value)?.[2] ?? value) || null;
}

/** Never throws: a record that is torn or malformed is left out. */
export function parseHandoff(text: string): Handoff {
  const lines = linesOf(text);
  const goal = namedGoal(lines);
  const handoff: Handoff = { states: [], workflow: [], namedGoal: goal, claimedCounts: [], ignoredLines: [] };
  let previous: { count: number | null; end: number } | undefined;
  for (const fence of fencesIn(lines)) {
    if ((fence.tag !== WORKFLOW_TAG && fence.tag !== STATE_TAG) || fence.body.endsWith(TORN_MARK)) continue;
    const state = fence.closed && fence.tag === STATE_TAG ? readStateFence(fence) : undefined;
    const workflow = fence.closed && fence.tag === WORKFLOW_TAG ? readWorkflowFence(fence) : undefined;
    if (state) {
      handoff.states.push(state);
      const paired = previous?.end === fence.start - 2 && previous.count !== null ? [previous.count] : [];
      handoff.claimedCounts = [...paired, state.review_count];
    } else if (workflow) {
      handoff.workflow.push(workflow);
      handoff.claimedCounts = workflow.count === null ? [] : [workflow.count];
      previous = { count: workflow.count, end: fence.end };
    } else handoff.ignoredLines.push(fence.start + 1);
  }
  return handoff;
}

const KEYWORD =
  /^[a-z]+(?:[_-][a-z]+)+$|^(?:delivery|standalone|complete|retryable|failed|blocked|checkpoint|router|none)$/;

/** Block YAML whose scalars are JSON, so that no text needs YAML's quoting rules. */
function toYaml(fields: Record<string, unknown>, indent = ""): string[] {
  return Object.entries(fields).flatMap(([key, value]) => {
    if (isObject(value)) return [`${indent}${key}:`, ...toYaml(value, `${indent}  `)];
    const isKeyword = typeof value === "string" && KEYWORD.test(value);
    return [`${indent}${key}: ${isKeyword ? value : jsonLine(value)}`];
  });
}

export function renderEntry(workflow: Record<string, unknown> | null, state: StateRecord): string[] {
  const fence = (tag: string, body: string[]): string[] => ["", `\`\`\`${tag}`, ...body, "```"];
  return [...(workflow ? fence(WORKFLOW_TAG, toYaml(workflow)) : []), ...fence(STATE_TAG, [jsonLine(state)])];
}

/** Puts lines at the end of our section. Every byte that was there stays, in its place. */
export function appendEntry(text: string, entry: readonly string[]): string {
  const lines = linesOf(text);
  const fences = fencesIn(lines);
  const levels = lines.map((line) => /^(#{1,6})[ \t]/.exec(line)?.[1]?.length ?? 0);
  for (const { start, end } of fences) levels.fill(0, start, end + 1);
  const isOurs = (line: string): boolean => line.toLowerCase().includes(HANDOFF_HEADING.toLowerCase());
  const heading = lines.findLastIndex((line, index) => levels[index] && isOurs(line));
  const next = levels.findIndex(
    (level, index) => index > heading && level > 0 && level <= (levels[heading] ?? 0),
  );
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n";

  if (next >= 0) {
    const offset = text.split("\n", next).join("\n").length + 1;
    const inserted = [...entry.slice(lines[next - 1]?.trim() ? 0 : 1), "", ""].join(lineEnd);
    return text.slice(0, offset) + inserted + text.slice(offset);
  }
  const torn = fences.find(({ closed }) => !closed);
  const added = [
    ...(torn ? [TORN_MARK, torn.marker] : []),
    ...(heading < 0 ? [...(text ? [""] : []), `## ${HANDOFF_HEADING}`] : []),
    ...entry,
    "",
  ];
  return text + (text === "" || text.endsWith("\n") ? "" : lineEnd) + added.join(lineEnd);
}
