import { join } from "node:path";
import { allowedSignersAt } from "../audit/signatures.js";
import { diffTrees } from "../git/diff.js";
import { contains } from "../git/refs.js";
import type { Repository } from "../git/repository.js";
import { TreeReader } from "../git/tree.js";
import { openLedger, type RepositoryOptions, withRepository } from "../ledger/ledger.js";
import type { Lineage } from "../ledger/lineage.js";
import { nearerBaseWarnings, usualBase } from "../ledger/read/base-choice.js";
import { unseenWarnings } from "../ledger/read/visibility.js";
import { baseSetting, SETTINGS_FILE, settingsAt, settingsFileAt } from "../settings/settings.js";
import { type Base, fixedPoint, resolveBase } from "../snapshot/base.js";
import { invalidInput } from "../support/errors.js";
import { readIfPresent } from "../support/files.js";
import { shellWord } from "../support/text.js";
import { isPassing } from "./coverage.js";
import { GateRecords, isMergedBefore } from "./gate-records.js";
import { type CheckedFile, type CheckedRecord, MergeGate } from "./merge-gate.js";

export interface CheckOptions extends RepositoryOptions {
  /** What the change merges into. The settings are read from there. */
  base?: string;
  /** Default: HEAD. */
  head?: string;
  /** Fail `validated` and `overridden` too. */
  strict?: boolean;
}

export interface Checked {
  ok: boolean;
  base: string;
  merge_base: string;
  head: string;
  files: CheckedFile[];
  records: CheckedRecord[];
  warnings: string[];
}

export async function resolveHead(repo: Repository, name = "HEAD"): Promise<string> {
  const head = await repo.objects.resolveCommit(name);
  if (head) return head;
  throw invalidInput(
    [{ path: "--head", message: `"${name}" names no commit` }],
    "See the branches with `git branch --all`.",
  );
}

/** The base that every command picks. The change's own setting must name a branch that the change is not yet in. */
async function chooseBase(
  repo: Repository,
  trees: TreeReader,
  options: CheckOptions,
  head: string,
): Promise<Base> {
  if (options.base !== undefined) return resolveBase(repo, { given: options.base, configured: null });
  const { root } = repo.layout;
  const own = await baseSetting(
    root && options.head === undefined
      ? readIfPresent(join(root, SETTINGS_FILE))
      : await settingsFileAt(trees, head),
  );
  const base = await resolveBase(repo, await usualBase(repo, own));
  const leavesNothing = async (): Promise<boolean> =>
    base.commit !== null && contains(repo, base.commit, head);
  if (own === null || (base.isBranch && !(await leavesNothing()))) return base;
  return (await usualBase(repo, null)).usual ?? base;
}

/** The merge gate: gives each file changed between the merge base and the head one status. It writes nothing. */
export function checkChange(options: CheckOptions = {}): Promise<Checked> {
  return withRepository(options, async (repo) => {
    const trees = new TreeReader(repo.objects);
    const head = await resolveHead(repo, options.head);
    const base = await chooseBase(repo, trees, options, head);
    const [ledger, mergeBase] = await Promise.all([
      openLedger(repo, settingsAt(trees, base.commit)),
      fixedPoint(repo, base, head),
    ]);
    const changes = await diffTrees(repo, mergeBase, head);
    const paths = new Set(changes.map(({ path }) => path));
    const evidence = await GateRecords.gather(ledger, head, changes, mergeBase);
    const allowedSigners = await allowedSignersAt(repo, base.commit, ledger.settings);

    const isSpent = ({ records }: Lineage): boolean =>
      records.every((member) => isMergedBefore(ledger.settings, member, paths));
    const { files, records } = await new MergeGate(repo, evidence, {
      settings: ledger.settings,
      allowedSigners,
      paths,
    }).judge(changes, {
      isSpent,
      isEarlierVersion: ({ change, by }, shipped) =>
        change.old_id === shipped.old_id || by.member.tips.length > 0,
    });
    const ok = files.every(({ status }) => isPassing(status, options.strict ?? false));
    const warnings = [
      ...(options.base === undefined ? await nearerBaseWarnings(ledger, base, mergeBase, head) : []),
      ...(changes.length === 0
        ? [`Nothing differs between ${base.name} and the head, so nothing was checked. Is --base right?`]
        : []),
      ...(allowedSigners !== null && !ok
        ? [
            `Only records signed by a key in ${ledger.settings.allowed_signers} count here. Fetch the anchors with \`review-report sync\`, or sign your own unsigned ones with \`git rebase --force-rebase --gpg-sign ${shellWord(base.name)}\`.`,
          ]
        : []),
      ...evidence.tooNewWarnings(),
      ...unseenWarnings(ledger),
    ];
    return { ok, base: base.name, merge_base: mergeBase, head, files, records, warnings };
  });
}
