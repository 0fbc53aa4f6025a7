// Whether CI can install the pin, and whether that is the release that is used here.

import { join } from "node:path";
import { objectId } from "../../git/objects.js";
import { listRefs } from "../../git/refs.js";
import { fileAt } from "../../git/tree.js";
import { type Ledger, pathFromHere } from "../../ledger/ledger.js";
import { trackingRef } from "../../ledger/read/find.js";
import { anchorsFetchedAt } from "../../ledger/read/visibility.js";
import { sha256 } from "../../records/identity.js";
import { PINNED_HASH } from "../../settings/settings.js";
import { spell } from "../../util/commands/spell.js";
import { commandLine, shellWord, shortHash } from "../../util/text.js";
import { type Pin, pinnedRelease, pinsIn, type Release, versionOf } from "../pin.js";
import { type CopyName, parseCopyLine, placeOfCopy } from "../pinned-copy.js";
import { compareVersions, fine, note, problem, type Remark } from "./checks.js";

const UPGRADE = spell("init", { upgrade: true });

function installCommand({ repo }: Ledger, { path }: Pin, release: Release): string {
  const install = (source: string): string => commandLine(["npm", "install", "--global", source]);
  if (typeof release === "string") return commandLine(["npm", "install", "--global", "--", release]);
  if (path !== PINNED_HASH) return install(join(repo.root, path));
  // By its id, so that the bytes are those whose hash was checked.
  const blob = objectId(repo.layout.format, "blob", release);
  const file = join(repo.layout.commonDir, `review-report-${shortHash(sha256(release))}.tgz`);
  return `git cat-file blob ${blob} > ${shellWord(file)} && ${install(file)}`;
}

function checkVersion(ledger: Ledger, pin: Pin, release: Release): Remark {
  const pinned = versionOf(release);
  const install = installCommand(ledger, pin, release);
  const isSource = typeof release === "string";
  if (pinned === null)
    return isSource
      ? note(`CI runs ${release}, which may not be this release, ${PACKAGE_VERSION}.`, install)
      : problem("The pinned copy is no package that npm could install.", UPGRADE);
  if (pinned === PACKAGE_VERSION) return fine(`CI runs this release, ${pinned}.`);
  if (compareVersions(pinned, PACKAGE_VERSION) > 0)
    return problem(`CI runs ${pinned}, which is newer than this release, ${PACKAGE_VERSION}.`, install);
  const source = isSource ? release.slice(0, -pinned.length) + PACKAGE_VERSION : undefined;
  return problem(
    `CI runs ${pinned}, which may refuse the reports of this release, ${PACKAGE_VERSION}.`,
    install,
    spell("init", { upgrade: true, package: source }),
  );
}

/** Whether a branch of the remote has this pin, so that CI needs its copy now. */
async function isPushed({ repo }: Ledger, remote: string, name: CopyName): Promise<boolean> {
  const tips = await listRefs(repo, [`refs/remotes/${remote}/`]);
  const lines = await Promise.all(tips.map(({ id }) => fileAt(repo.objects, id, PINNED_HASH)));
  return lines.some((line) => line?.includes(name.path));
}

/** `isAtHand` says that this clone has the right bytes, if only in the branch's history. */
async function checkCopy(
  ledger: Ledger,
  name: CopyName,
  remote: string | null,
  isAtHand: boolean,
): Promise<Remark[]> {
  const { objects, layout } = ledger.repo;
  const stateAt = async (ref: string | null): Promise<"sound" | "differs" | "absent"> => {
    const bytes = ref && (await fileAt(objects, await objects.resolveCommit(ref), name.path));
    return !bytes ? "absent" : sha256(bytes) === name.sha256 ? "sound" : "differs";
  };
  const [here, there] = await Promise.all([
    stateAt(name.ref),
    stateAt(remote && trackingRef(remote, name.ref)),
  ]);
  const place = placeOfCopy(name);
  const fault = [here, there].includes("differs")
    ? `${place} differs from the hash in ${PINNED_HASH}.`
    : `The pinned copy ${place} is missing.`;
  if (!isAtHand) {
    if (remote && !anchorsFetchedAt(layout))
      return [problem(`${fault} It may only need fetching.`, spell("sync", { "no-push": true }))];
    return [problem(`${fault} Have whoever pinned it publish it, or pin this release.`, UPGRADE)];
  }
  if (here === "differs" || there === "differs" || (here === "absent" && there === "absent")) {
    const steps = remote ? (["sync", "init", "sync"] as const) : (["init"] as const);
    return [
      problem(
        `${fault} The branch's history has the right one.`,
        steps.map((step) => spell(step)).join(" && "),
      ),
    ];
  }
  if (!remote || there === "sound") return [];
  return (await isPushed(ledger, remote, name))
    ? [
        problem(
          `${remote} names a pinned release but lacks its copy, so CI cannot install it.`,
          spell("sync"),
        ),
      ]
    : [note(`The pinned copy is published once ${PINNED_HASH} is pushed.`)];
}

export async function checkPin(ledger: Ledger, remote: string | null): Promise<Remark[]> {
  const [pin, ...others] = pinsIn(ledger.repo.root);
  if (!pin) return [fine("No release is pinned, which only CI needs.")];
  if (others.length > 0) {
    const files = others.map(({ path }) => pathFromHere(ledger.repo, path));
    return [
      problem(`There are pins beside ${pin.path}, and CI takes only one.`, commandLine(["rm", ...files])),
    ];
  }
  const name = pin.path === PINNED_HASH ? parseCopyLine(pin.content) : null;
  if (pin.path === PINNED_HASH && !name) return [problem(`${PINNED_HASH} names no copy.`, UPGRADE)];
  const release = await pinnedRelease(ledger, pin);
  return [
    ...(name ? await checkCopy(ledger, name, remote, release !== null) : []),
    ...(release === null ? [] : [checkVersion(ledger, pin, release)]),
  ];
}
