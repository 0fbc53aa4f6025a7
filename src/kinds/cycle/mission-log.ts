import { join } from "node:path";
import type { Ledger } from "../../ledger/ledger.js";
import { describeProblems, problemsOf } from "../../util/errors.js";
import { readIfFile } from "../../util/files.js";
import { decodeText } from "../../util/input.js";
import { someOf } from "../../util/text.js";
import { type EventLog, type LoggedVerdict, readEventLog } from "./events.js";
import type { Cycle } from "./files.js";

export interface MissionLog extends Pick<EventLog, "verdicts"> {
  path: string;
  warnings: string[];
}

/** The mission's log in the work tree. With none, it says nothing. */
export function missionLog({ repo: { layout }, settings }: Ledger, mission: string): MissionLog {
  const path = `${settings.cycles_dir}/${mission}/status.events.jsonl`;
  const bytes = layout.root && readIfFile(join(layout.root, path));
  try {
    const { verdicts, unreadableLines: lines } = readEventLog(bytes ? decodeText(bytes, path, "") : "");
    const skipped = `${path} has lines that are no JSON object, and are not counted: ${someOf(lines.map(String))}.`;
    return { path, verdicts, warnings: lines.length > 0 ? [skipped] : [] };
  } catch (error) {
    const warning = `No verdict is taken from ${describeProblems(problemsOf(error))}.`;
    return { path, verdicts: new Map(), warnings: [warning] };
  }
}

/** spec-kitty writes a cycle and its event one after the other. */
const SAME_REVIEW_SECONDS = 60;

/** Whether the log speaks of the newest cycle's review, or of a later one. */
export function speaksAfter({ time, cycle }: LoggedVerdict, { number, record }: Cycle): boolean {
  if (cycle !== null && cycle < number) return false;
  const { verdict, reviewed_at } = record?.result ?? {};
  const slack = verdict === "unknown" ? SAME_REVIEW_SECONDS : 0;
  return !reviewed_at || time + slack >= Date.parse(reviewed_at) / 1000 || (cycle === number && slack > 0);
}
