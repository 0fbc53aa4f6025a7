import { join } from "node:path";
import { allowedSignersAt } from "../audit/signatures.js";
import { diffTrees } from "../git/diff.js";
import { contains } from "../git/refs.js";
import type { Repository } from "../git/repository.js";
import { fileAt } from "../git/tree.js";
import { openLedger, type RepositoryOptions, withRepository } from "../ledger/ledger.js";
import type { Lineage } from "../ledger/lineage.js";
import { nearerBaseWarnings, usualBase } from "../ledger/read/base-choice.js";
import { unseenWarnings } from "../ledger/read/visibility.js";
import { baseSetting, SETTINGS_FILE, settingsAt } from "../settings/settings.js";
import { type Base, fixedPoint, resolveBase } from "../snapshot/base.js";
import { invalidValue } from "../support/errors.js";
import { readIfPresent } from "../support/files.js";
import { shellWord } from "../support/text.js";
import { isPassing, type Timing } from "./coverage.js";
import { GateRecords, isMergedBefore } from "./gate-records.js";
import { type GateVerdict, MergeGate } from "./merge-gate.js";

export interface CheckOptions extends RepositoryOptions {
  /** What the change merges into. The settings are read from there. */
  base?: string;
  /** Default: HEAD. */
  head?: string;
  /** Fail `validated` and `overridden` too. */
  strict?: boolean;
}

export interface Checked extends GateVerdict {
  ok: boolean;
  base: string;
  merge_base: string;
  head: string;
  warnings: string[];
}

export async function resolveHead(repo: Repository, name = "HEAD"): Promise<string> {
  const head = await repo.objects.resolveCommit(name);
  if (head) return head;
  throw invalidValue("--head", `"${name}" names no commit`, "See the branches with `git branch --all`.");
}

/** The base that every command picks. The change's own setting must name a branch that the change is not yet in. */
async function chooseBase(repo: Repository, options: CheckOptions, head: string): Promise<Base> {
  if (options.base !== undefined) return resolveBase(repo, { given: options.base, configured: null });
  const root = options.head === undefined && repo.layout.root;
  const file = root
    ? readIfPresent(join(root, SETTINGS_FILE))
    : await fileAt(repo.objects, head, SETTINGS_FILE);
  const own = await baseSetting(file);
  const base = await resolveBase(repo, await usualBase(repo, own));
  if (own === null || (base.isBranch && !(base.commit && (await contains(repo, base.commit, head)))))
    return base;
  return (await usualBase(repo, null)).usual ?? base;
}

/** The merge gate: gives each file changed between the merge base and the head one status. It writes nothing. */
export function checkChange(options: CheckOptions = {}): Promise<Checked> {
  return withRepository(options, async (repo) => {
    const head = await resolveHead(repo, options.head);
    const base = await chooseBase(repo, options, head);
    const [ledger, mergeBase] = await Promise.all([
      openLedger(repo, settingsAt(repo.objects, base.commit)),
      fixedPoint(repo, base, head),
    ]);
    const changes = await diffTrees(repo, mergeBase, head);
    const paths = new Set(changes.map(({ path }) => path));
    const evidence = await GateRecords.gather(ledger, head, changes, mergeBase);
    const allowedSigners = await allowedSignersAt(repo, base.commit, ledger.settings);

    const isSpent = ({ records }: Lineage): boolean =>
      records.every((member) => isMergedBefore(ledger.settings, member, paths));
    const isEarlierVersion: Timing["isEarlierVersion"] = ({ change, by }, shipped) =>
      change.old_id === shipped.old_id || by.member.tips.length > 0;
    const gate = new MergeGate(repo, evidence, { settings: ledger.settings, allowedSigners, paths });
    const { files, records } = await gate.judge(changes, { isSpent, isEarlierVersion });
    const ok = files.every(({ status }) => isPassing(status, options.strict ?? false));
    const warnings =
      options.base === undefined ? await nearerBaseWarnings(ledger, base, mergeBase, head) : [];
    if (changes.length === 0)
      warnings.push(
        `Nothing differs between ${base.name} and the head, so nothing was checked. Is --base right?`,
      );
    const onlySigned = `Only records signed by a key in ${ledger.settings.allowed_signers} count here. Fetch the anchors with \`review-report sync\`, or sign your own unsigned ones with \`git rebase --force-rebase --gpg-sign ${shellWord(base.name)}\`.`;
    if (allowedSigners !== null && !ok) warnings.push(onlySigned);
    warnings.push(...evidence.tooNewWarnings(), ...unseenWarnings(ledger));
    return { ok, base: base.name, merge_base: mergeBase, head, files, records, warnings };
  });
}
