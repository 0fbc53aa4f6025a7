import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../../git/repository.js";
import { withLock } from "../../../ledger/write/locks.js";
import { lineageKey } from "../../../records/name.js";
import { mention } from "../../../util/commands/spell.js";
import { invalidValue } from "../../../util/errors.js";
import { listFolder, readIfPresent, unlessMissing, writeAtomically } from "../../../util/files.js";
import { decodeText } from "../../../util/input.js";
import { LIMITS } from "../../../util/limits.js";
import { appendEntry, type Handoff, parseHandoff } from "./format.js";

export const HANDOFF_HINT = `Name this change's own Markdown file, as in ${mention("status", { goal: "GOAL", handoff: "HANDOFF.md" })}.`;

/** Null when there is no such file yet. */
export function readHandoff(file: string, label: string): Handoff | null {
  const found = unlessMissing(() => statSync(file), null);
  if (!found) return null;
  if (!found.isFile()) throw invalidValue(label, "is not a file", HANDOFF_HINT);
  if (found.size > LIMITS.inputBytes)
    throw invalidValue(label, "is larger than the input limit", HANDOFF_HINT);
  // A write that was cut short can end inside a character.
  return parseHandoff(decodeText(readIfPresent(file) ?? "", label, HANDOFF_HINT, true));
}

export function ownHandoffFile(repo: Repository, lineage: string, runId: string): string {
  return repo.sharedPath("handoffs", lineage, `${runId}.md`);
}

/** The handoffs that we keep for a lineage under Git's common directory, one for each run. */
export function readOwnHandoffs(repo: Repository, lineage: string): Handoff[] {
  const folder = repo.sharedPath("handoffs", lineage);
  return listFolder(folder)
    .filter((name) => name.endsWith(".md"))
    .map((name) => parseHandoff(readIfPresent(join(folder, name))?.toString() ?? ""));
}

/** Appends to each file whatever `entryFor` makes of its content; null appends nothing. */
export async function appendToHandoffs(
  repo: Repository,
  lineage: string,
  files: readonly string[],
  entryFor: (handoff: Handoff) => string[] | null,
): Promise<void> {
  // Attempts are numbered without gaps, so writers of one lineage take turns.
  await withLock(repo, repo.sharedPath("handoffs", `${lineageKey(lineage)}.lock`), async (journal) => {
    for (const named of files) {
      const file = unlessMissing(() => realpathSync(named), named);
      const text = readIfPresent(file)?.toString() ?? "";
      const entry = entryFor(parseHandoff(text));
      const modes = named.startsWith(repo.sharedPath()) ? repo.layout.modes : {};
      if (entry) writeAtomically(file, appendEntry(text, entry), { stagingFolder: journal.folder, ...modes });
    }
  });
}
