/**
 * What keeps a fixer's edits from being committed, whatever the tests would say.
 *
 * It must not change what it is judged by. Say a blocker cites `SPEC.md`: editing the spec would end the finding as surely
 * as mending the code. And a fix that changes nothing, or brings back what a review has blocked, would only use up a review.
 */

import type { JudgedFinding } from "../../gate/rules/judged-finding.js";
import type { FileChange } from "../../git/diff.js";
import { readObjects } from "../../git/objects.js";
import { ABSENT_MODE, fileAt, isRegularFile } from "../../git/tree.js";
import { isRuleFile } from "../../ledger/snapshot/rule-files.js";
import { isNotesFile } from "../../ledger/snapshot/sources.js";
import { snapshotOf } from "../../records/record.js";
import { filesBehind, PACKAGE_FILE } from "../../settings/command-files.js";
import { isLedgerPath } from "../../settings/layout.js";
import { isGateFile } from "../../settings/patterns.js";
import { isSecretsFile, MASK } from "../../util/credentials.js";
import { commandLine, someOf, sortedJson } from "../../util/text.js";
import { steersAnAgent } from "../agents/presets/all.js";
import { definitionsAmong } from "../fix/closeout-scope.js";
import { policyFor } from "../target/judged.js";
import type { TargetView } from "../target/view.js";
import type { Crew } from "./crew.js";
import type { Fault } from "./notes.js";

/** By path, the command that each of these changes would alter. */
async function alteredCommands(
  { ledger: { repo }, capture }: TargetView,
  { tests, commands }: Crew,
  blockers: readonly JudgedFinding[],
  changes: readonly FileChange[],
): Promise<Map<string, string>> {
  const before = await fileAt(repo.objects, capture.head, PACKAGE_FILE);
  const edited = changes.find(({ path }) => path === PACKAGE_FILE);
  const now = edited ? ((await readObjects(repo.objects, [edited.new_id]))[0]?.bytes ?? null) : before;
  const paths = new Set(changes.map(({ path }) => path));
  const blocked = blockers.flatMap(({ file }) => file ?? []);
  const altered = new Map<string, string>();
  for (const argv of [...tests, ...commands.filter((command) => Array.isArray(command))]) {
    const behind = await filesBehind(repo, capture.head, argv, paths, { before, now });
    const files = tests.includes(argv)
      ? definitionsAmong(behind, blocked, capture.snapshot.normalized_target.inclusive_scope)
      : [...behind.definitions, ...behind.named];
    // A reviewer's arguments can hold secrets.
    for (const path of files)
      altered.set(path, tests.includes(argv) ? `\`${commandLine(argv)}\`` : "a reviewer or the fixer");
  }
  return altered;
}

async function forbiddenEdits(
  view: TargetView,
  crew: Crew,
  blockers: readonly JudgedFinding[],
  changes: readonly FileChange[],
): Promise<string[]> {
  const { ledger, delivery } = view;
  const settings = [ledger.settings, (await policyFor(view)).settings];
  const altered = await alteredCommands(view, crew, blockers, changes);
  const sources = new Set(
    delivery?.governing.filter((path) => !isNotesFile(path)).map((path) => path.toLowerCase()),
  );
  const masksIn = async (id: string): Promise<number> =>
    String((await readObjects(ledger.repo.objects, [id]))[0]?.bytes ?? "").split(MASK).length;
  const objection = async ({
    path,
    old_mode,
    new_mode,
    old_id,
    new_id,
  }: FileChange): Promise<string | null> => {
    // Many disks ignore letter case.
    const names = [path, path.toLowerCase()];
    if (settings.some((one) => names.some((name) => isLedgerPath(one, name)))) return "belongs to the ledger";
    if (settings.some((one) => names.some((name) => isGateFile(one, name)))) return "sets up the gate";
    if (isRuleFile(path) || sources.has(path.toLowerCase())) return "has rules that the change is judged by";
    if (isSecretsFile(path)) return "holds secrets";
    if (path.split("/").some(steersAnAgent)) return "sets up an agent";
    if (altered.has(path)) return `says what ${altered.get(path)} runs`;
    if ([old_mode, new_mode].some((mode) => mode !== ABSENT_MODE && !isRegularFile(mode)))
      return "is a link or a submodule";
    return (await masksIn(new_id)) > (await masksIn(old_id))
      ? `would have ${MASK} in place of a secret`
      : null;
  };
  const found: string[] = [];
  for (const change of changes) {
    const why = await objection(change);
    if (why) found.push(`${change.path} (it ${why})`);
  }
  return found;
}

/** What a series of changes comes to, as a text that is equal when that is. */
function netChange(steps: readonly FileChange[]): string {
  const files = new Map<string, [from: string, to: string]>();
  for (const { path, old_mode, old_id, new_mode, new_id } of steps)
    files.set(path, [files.get(path)?.[0] ?? old_mode + old_id, new_mode + new_id]);
  return sortedJson(Object.fromEntries([...files].filter(([, [from, to]]) => from !== to)));
}

/** How these changes would bring the branch back to where it has been, if they would. */
function stepBack({ lineage, delivery }: TargetView, changes: readonly FileChange[]): string | undefined {
  const next = netChange([...(delivery?.snapshot.manifest ?? []), ...changes]);
  if (next === netChange([])) return "would undo the whole change, which only a person may give up.";
  const same = lineage.reports.find(({ record }) => {
    const reviewed = snapshotOf(record);
    return reviewed.mode === "delivery" && netChange(reviewed.manifest) === next;
  });
  return same && `went back to the code that review ${same.record.ordinal} read.`;
}

export async function faultOf(
  view: TargetView,
  crew: Crew,
  blockers: readonly JudgedFinding[],
  changes: readonly FileChange[],
): Promise<Fault | undefined> {
  if (changes.length === 0) return { sort: "unchanged", words: "changed nothing." };
  const forbidden = await forbiddenEdits(view, crew, blockers, changes);
  if (forbidden.length > 0)
    return { sort: "forbidden_edit", words: `edited what it may not: ${someOf(forbidden, 20)}.` };
  const words = stepBack(view, changes);
  return words === undefined ? undefined : { sort: "repeated", words };
}
