// Git does not tell a pre-push hook whether its push will happen. So that hook only notes what the push would do to
// the remote-tracking refs, and the reference-transaction hook publishes once Git has done just that.

import { rmSync } from "node:fs";
import { join } from "node:path";
import { listRefs, type Ref } from "../git/refs.js";
import type { Repository } from "../git/repository.js";
import { readIfPresent } from "../util/files.js";

/** In each worktree's own Git folder, where a shell finds it without starting Git. */
export const PUSH_NOTE = "review-report-push";

const noteIn = ({ layout }: Repository): string => join(layout.gitDir, PUSH_NOTE);

/** The refs that Git moves here when these have landed there. A clone of one branch has none for the others. */
async function trackingAfter(repo: Repository, remote: string, pushed: readonly Ref[]): Promise<Ref[]> {
  const refspecs = await repo.git.fields(["config", "--get-all", `remote.${remote}.fetch`], "\n", {
    accept: [1],
  });
  return refspecs.flatMap((refspec) => {
    const [source = "", target] = refspec.replace(/^\+/, "").split(":");
    const [start = "", end] = source.split("*");
    return pushed.flatMap(({ name, id }) => {
      const fits = end === undefined ? name === start : name.startsWith(start) && name.endsWith(end);
      const middle = name.slice(start.length, name.length - (end?.length ?? 0));
      return target && fits ? [{ name: target.replace("*", () => middle), id }] : [];
    });
  });
}

/**
 * Gives whether Git will tell of this push's end. With nothing to send, Git sets a tracking ref to the commit that it
 * has already, which a fetch or a dry run never does.
 */
export async function notePush(repo: Repository, remote: string, pushed: readonly Ref[]): Promise<boolean> {
  const awaited =
    pushed.length > 0
      ? await trackingAfter(repo, remote, pushed)
      : await listRefs(repo, [`refs/remotes/${remote}/`]);
  // Each line but the first is the end of one that Git gives the hook.
  const lines = [`remote ${remote}`, ...awaited.map(({ id, name }) => `${id} ${name}`)];
  if (awaited.length > 0) repo.writeState(noteIn(repo), `${lines.join("\n")}\n`);
  return awaited.length > 0;
}

/** Removes the note, and gives its remote. */
export function takePushNote(repo: Repository): string | undefined {
  const note = readIfPresent(noteIn(repo))?.toString() ?? "";
  rmSync(noteIn(repo), { force: true });
  return /^remote (.+)/.exec(note)?.[1];
}
