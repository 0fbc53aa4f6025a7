import { contains, mergeBase, shortRefName, symbolicTarget } from "../../git/refs.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { count, shellFlag } from "../../util/text.js";
import type { Ledger } from "../ledger.js";
import { trackingRef, upstreamOf } from "../read/find.js";
import { type Base, existingBases } from "./base.js";

/** The branch's upstream, and the base's namesakes here and on every remote. It skips the current branch and its pushed copy. */
async function otherBases({ repo, branch, remotes }: Ledger, base: string): Promise<string[]> {
  const pulled = branch && upstreamOf(await repo.config(), branch);
  const upstream =
    pulled && pulled.ref !== branch
      ? [pulled.remote === "." ? pulled.ref : trackingRef(pulled.remote, pulled.ref)]
      : [];
  const name = shortRefName(
    (base === "origin/HEAD" && (await symbolicTarget(repo, `refs/remotes/${base}`))) || base,
  );
  const owner = remotes.find((known) => name.startsWith(`${known}/`));
  const plain = owner ? name.slice(owner.length + 1) : name;
  const sameNamedBranches = [
    ...remotes.map((known) => `${known}/${plain}`),
    ...(`refs/heads/${plain}` === branch ? [] : [plain]),
  ];
  return [...new Set([...upstream.map(shortRefName), ...sameNamedBranches])].filter(
    (other) => other !== name,
  );
}

/** Says so when a base that nobody named makes other people's commits part of the change. */
export async function nearerBaseWarnings(
  ledger: Ledger,
  base: Base,
  fixedPoint: string,
  head: string,
): Promise<string[]> {
  const { repo } = ledger;
  if (base.commit === null) return [];
  let nearest = { name: base.name, from: fixedPoint };
  for (const { name, commit } of await existingBases(repo, await otherBases(ledger, base.name))) {
    const from = commit && commit !== base.commit && (await mergeBase(repo, commit, head));
    if (from && from !== head && from !== nearest.from && (await contains(repo, from, nearest.from)))
      nearest = { name, from };
  }
  if (nearest.from === fixedPoint) return [];
  const extra = Number(await repo.git.text(["rev-list", "--count", nearest.from, `^${fixedPoint}`]));
  return [
    `The base is ${base.name}, but ${nearest.name} is nearer, and already has ${count(extra, "commit")} of this change. If it merges into ${nearest.name}, pass ${shellFlag("--base", nearest.name)}, or set "base": ${JSON.stringify(nearest.name)} in ${SETTINGS_FILE}.`,
  ];
}
