import { tmpdir } from "node:os";
import { join } from "node:path";
import { readObjects } from "../git/objects.js";
import { ABSENT_MODE } from "../git/tree.js";
import { LIMITS } from "../support/limits.js";
import { fileName } from "../support/paths.js";
import { shellWord } from "../support/text.js";
import { commandFor } from "./refusals.js";
import type { TargetView } from "./view.js";

const RESULT_NAME = /(?:result|review).*\.(?:json|ya?ml)$/i;
const MOST_FILES_READ = 20;

/** A place for the result that no `git add` reaches. Each snapshot has its own, so an old result is never picked up. */
export function resultFileFor(snapshotHash: string): string {
  return join(tmpdir(), `review-result-${snapshotHash.slice(0, 12)}.json`);
}

export function writeCommand(
  view: TargetView,
  snapshotHash: string = (view.run ?? view.capture).snapshot.snapshot_hash,
): string {
  return commandFor(view, `write ${shellWord(resultFileFor(snapshotHash))}`);
}

/** Names the files that a change adds and that are a reviewer's results. */
export async function strayResultWarnings({ delivery }: TargetView): Promise<string[]> {
  if (!delivery) return [];
  const { snapshot, request, content } = delivery;
  const suspects = snapshot.manifest
    .filter(
      ({ path, old_mode }) =>
        old_mode === ABSENT_MODE && (request.excluded.includes(path) || RESULT_NAME.test(fileName(path))),
    )
    .slice(0, MOST_FILES_READ);
  const objects = await readObjects(
    content.repo.objects,
    suspects.map(({ new_id }) => new_id),
  );
  const isResult = (bytes: Buffer | null | undefined): boolean =>
    Boolean(
      bytes && bytes.length <= LIMITS.inputBytes && /lens_outcomes["']?\s*:/i.test(bytes.toString("latin1")),
    );
  return suspects
    .filter((_suspect, index) => isResult(objects[index]?.bytes))
    .map(({ path }) => {
      const remedy = request.worktree
        ? "move it out of the work tree"
        : `take it out with \`git rm --cached -- ${shellWord(`:/${path}`)}\`, and commit that`;
      return `${path} looks like a review's result, and is part of the change. If that is an accident, ${remedy}.`;
    });
}
