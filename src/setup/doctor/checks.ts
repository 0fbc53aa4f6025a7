// What `doctor` reports.

import type { Repository } from "../../git/repository.js";
import { pathFromHere } from "../../ledger/ledger.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { shellWord } from "../../util/text.js";

export interface DoctorCheck {
  topic: "git" | "settings" | "agent" | "hooks" | "pin" | "host" | "records";
  /** A note is worth knowing, and may be just as you want it. */
  status: "ok" | "note" | "problem";
  message: string;
  /** Shell commands, any one of which ends it. Words in capitals stand for a person's own. */
  commands: string[];
}

export interface Diagnosis {
  /** False when any check is a problem. */
  ok: boolean;
  checks: DoctorCheck[];
}

/** A check, before it is given its topic. */
export type Remark = Omit<DoctorCheck, "topic">;

const remark =
  (status: Remark["status"]) =>
  (message: string, ...commands: string[]): Remark => ({ status, message, commands });

export const fine = remark("ok");
export const note = remark("note");
export const problem = remark("problem");

/** `found`, or if that is empty, that all is well. */
export function orFine(found: readonly Remark[], message: string): Remark[] {
  return found.length > 0 ? [...found] : [fine(message)];
}

/** For what only a person can put right. */
export function editSettingsCommand(repo: Repository, file = SETTINGS_FILE): string {
  return `\${EDITOR:-vi} ${shellWord(pathFromHere(repo, file))}`;
}

/** Below zero when `left` is the older. Only the numbers count. */
export function compareVersions(left: string, right: string): number {
  const numbers = (version: string): string => /\d+(?:\.\d+)*/.exec(version)?.[0] ?? "";
  return numbers(left).localeCompare(numbers(right), "en", { numeric: true });
}
