// What the folders in `kinds/` add to the command line.

import type { RecordOptions } from "../ledger/read/open-record.js";
import type { CommandSpec } from "./command.js";

export type CommandLoader = () => Promise<{ command: CommandSpec }>;

/** Another way for `show` to print one record. */
export interface RecordView {
  /** Without its dashes. */
  flag: string;
  help: string;
  /** All of it is printed with `--json`, and otherwise the page. */
  read(options: RecordOptions): Promise<{ page: string }>;
}

export const addedCommands: Record<string, CommandLoader> = {};
export const addedRecordViews: RecordView[] = [];

export function registerCommand(name: string, load: CommandLoader): void {
  addedCommands[name] = load;
}

export function registerRecordView(view: RecordView): void {
  addedRecordViews.push(view);
}
