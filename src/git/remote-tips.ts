import { unlessFailing } from "../util/errors.js";
import { listRefs, type Ref } from "./refs.js";
import { fetchRefs, listBranchesAndTags } from "./remote.js";
import type { Repository } from "./repository.js";

/** The commits that these objects stand for, less those that this clone lacks. A partial clone fetches none. */
async function commitsHere(repo: Repository, refs: readonly Ref[]): Promise<Set<string>> {
  if (refs.length === 0) return new Set();
  const args = ["rev-list", "--no-walk=unsorted", "--ignore-missing", "--missing=allow-any", "--stdin"];
  return new Set(await repo.git.fields(args, "\n", { input: refs.map(({ id }) => `${id}\n`).join("") }));
}

/** Where a push to the remote goes. That need not be where it is fetched from. */
export function pushAddresses(repo: Repository, remote: string): Promise<string[]> {
  return repo.git.fields(["remote", "get-url", "--push", "--all", "--", remote], "\n");
}

/**
 * The commits that the remote's branches and tags are at now, at every address that a push goes to. A branch that
 * this clone follows is fetched if it has moved on, and no ref here moves. Any other unknown commit is left out.
 */
export async function remoteTips(repo: Repository, remote: string): Promise<string[]> {
  const [addresses, fetchedFrom] = await Promise.all([
    pushAddresses(repo, remote),
    repo.git.text(["remote", "get-url", "--", remote]),
  ]);
  const [first = [], ...others] = await Promise.all(
    addresses.map((address) => listBranchesAndTags(repo, remote, address === fetchedFrom ? remote : address)),
  );
  const elsewhere = others.map((refs) => new Set(refs.map(({ id }) => id)));
  const refs = first.filter(({ id }) => elsewhere.every((ids) => ids.has(id)));
  const folder = `refs/remotes/${remote}/`;
  const [known, tracking] = await Promise.all([commitsHere(repo, refs), listRefs(repo, [folder])]);
  const followed = new Set(tracking.map(({ name }) => `refs/heads/${name.slice(folder.length)}`));
  const moved = refs.filter(({ name, id }) => followed.has(name) && !known.has(id)).map(({ name }) => name);
  if (moved.length === 0) return [...known];
  // Without them, less is known to be there, and so less is sent.
  await unlessFailing("remote_failed", fetchRefs(repo, remote, moved), undefined);
  return [...(await commitsHere(repo, refs))];
}
