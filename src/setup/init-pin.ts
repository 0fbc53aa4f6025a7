// What `init` does about the pin. One that is there stays, unless `upgrade` replaces it, and a copy stays where it is kept.

import type { Ledger } from "../ledger/ledger.js";
import { sha256 } from "../records/identity.js";
import { ledgerBranchOf, PINNED_HASH, SETTINGS_FILE } from "../settings/settings.js";
import { mention, mentionFrom } from "../util/commands/spell.js";
import { invalidValue } from "../util/errors.js";
import { shortHash } from "../util/text.js";
import type { Rewrite } from "./init-files.js";
import type { PlannedSettings } from "./init-settings.js";
import {
  canReviewInCi,
  PIN_FILES,
  PINNED_COPY,
  PINNED_SOURCE,
  type Pin,
  pinnedRelease,
  pinsIn,
  type Release,
  releaseOf,
} from "./pin.js";
import { copyLine, nameCopy, parseCopyLine } from "./pinned-copy.js";

export interface PinFlags {
  /** Where CI gets this tool. Default: a copy of it, kept on the ledger branch. It implies `pullRequests`. */
  package?: string;
  /** Bring the skill up to this release, and also the workflow and the pin, if the repository has them. */
  upgrade?: boolean;
}

export interface PlannedPin {
  /** The file that holds the pin from then on, if any. */
  path: string | null;
  rewrites: [string, Rewrite][];
  /** What the ledger branch is to hold. */
  onLedger: Map<string, Buffer>;
  /** The release that an upgrade replaces. */
  replaced: Release | null;
}

const isSame = (left: Release, right: Release | null): boolean =>
  typeof left === "string" ? left === right : right instanceof Buffer && left.equals(right);

/** Why the ledger branch cannot take a copy, as a refusal. */
function requireRoomOnLedger({ settings, hasRefKey }: PlannedSettings): void {
  if (!hasRefKey && settings.ref === null) {
    const hint = `Give it "ref": "review-ledger" to keep them there, or "ref": null to leave them where they are, and run the same command again.`;
    throw invalidValue(
      SETTINGS_FILE,
      'has no "ref", so the branch that holds CI\'s copy of this tool would also take the reports',
      hint,
    );
  }
  if (!ledgerBranchOf(settings).startsWith("refs/heads/")) {
    const hint = "Run the same command with --package SOURCE, or with --ledger-branch review-ledger.";
    throw invalidValue("ref", "is no branch, so CI could not fetch a pinned copy from it", hint);
  }
}

function pinning(
  release: Release,
  isInTree: boolean,
  planned: PlannedSettings,
): Omit<PlannedPin, "replaced"> {
  const only = (pin: Pin): Pick<PlannedPin, "path" | "rewrites"> => ({
    path: pin.path,
    rewrites: PIN_FILES.map((path) => [path, () => (path === pin.path ? pin.content : null)]),
  });
  if (typeof release === "string")
    return { ...only({ path: PINNED_SOURCE, content: Buffer.from(`${release}\n`) }), onLedger: new Map() };
  if (isInTree) return { ...only({ path: PINNED_COPY, content: release }), onLedger: new Map() };
  requireRoomOnLedger(planned);
  const name = nameCopy(release, ledgerBranchOf(planned.settings));
  return {
    ...only({ path: PINNED_HASH, content: Buffer.from(copyLine(name)) }),
    onLedger: new Map([[name.path, release]]),
  };
}

/** A pin that stays gets its copy back if the ledger branch has lost that, or has another name now. */
function keeping(pin: Pin | undefined, release: Release | null, planned: PlannedSettings): PlannedPin {
  const name = pin?.path === PINNED_HASH ? parseCopyLine(pin.content) : null;
  const isCopy = name !== null && release instanceof Buffer;
  if (isCopy && name.ref !== ledgerBranchOf(planned.settings))
    return { ...pinning(release, false, planned), replaced: null };
  return {
    path: pin?.path ?? null,
    rewrites: [],
    onLedger: new Map(isCopy && planned.hasRefKey ? [[name.path, release]] : []),
    replaced: null,
  };
}

/** With `isWanted`, a repository that has no pin gets one. */
export async function planPin(
  ledger: Ledger,
  planned: PlannedSettings,
  { package: typed, upgrade }: PinFlags,
  isWanted: boolean,
): Promise<PlannedPin> {
  const { repo } = ledger;
  const [present] = pinsIn(repo.root);
  if (upgrade && typed === undefined && present?.path === PINNED_SOURCE) {
    const hint = `Name the new one with ${mention("init", { upgrade: true, package: "SOURCE" })}. To pin a copy in its place, delete ${PINNED_SOURCE} and run ${mention("init", { upgrade: true, "pull-requests": true })}.`;
    throw invalidValue("--package", `is needed, since ${PINNED_SOURCE} pins a source`, hint);
  }
  const before = present ? await pinnedRelease(ledger, present) : null;
  if (present ? !upgrade : !isWanted) {
    if (typed !== undefined && !isSame(await releaseOf(typed, repo.layout.cwd), before))
      throw invalidValue(
        "--package",
        `would replace ${present?.path}`,
        "Run the same command with --upgrade.",
      );
    return keeping(present, before, planned);
  }
  const release = await releaseOf(typed, repo.layout.cwd);
  const replaced = isSame(release, before) ? null : before;
  return { ...pinning(release, present?.path === PINNED_COPY, planned), replaced };
}

/** CI judges an upgrade with the release that it replaces, so a copy of that one is kept to review it with. */
export function keepReplacedPin({ repo }: Ledger, release: Release): string {
  const advice =
    "CI judges this upgrade with the release that was pinned before, which may not read this one's reports. So review it with that release";
  if (typeof release === "string") return `${advice}: ${release}`;
  // npx would take a new copy under an old name for the one that it has cached.
  const file = repo.sharedPath("replaced-pins", `${shortHash(sha256(release))}.tgz`);
  repo.writeState(file, release);
  return `${advice}: run ${mentionFrom(file, "freeze")}, and begin each later step in the same way.`;
}

/** A pin that stays must be able to do the review. A source does not show what it holds. */
export async function requirePinWithCi(ledger: Ledger): Promise<void> {
  const [pin] = pinsIn(ledger.repo.root);
  const release = pin && (await pinnedRelease(ledger, pin));
  if (!(release instanceof Buffer) || canReviewInCi(release)) return;
  const hint = `Run ${mention("init", { upgrade: true })}, merge that, and run the same command again.`;
  throw invalidValue(pin?.path ?? "", "pins a release that cannot review in CI", hint);
}
