import { tmpdir } from "node:os";
import { join } from "node:path";
import type { FileChange } from "../../git/diff.js";
import { readObjects } from "../../git/objects.js";
import { ABSENT_MODE } from "../../git/tree.js";
import { LIMITS } from "../../util/limits.js";
import { fileName } from "../../util/paths.js";
import { shellWord, shortHash } from "../../util/text.js";
import type { TargetView } from "./view.js";

const RESULT_NAME = /(?:result|review).*\.(?:json|ya?ml)$/i;
const RESULT_KEY = /lens_outcomes["']?\s*:/i;
const MOST_FILES_READ = 20;

/** A place for the result that no `git add` reaches. Each snapshot has its own, so an old result is never picked up. */
export function resultFileFor(snapshotHash: string): string {
  return join(tmpdir(), `review-result-${shortHash(snapshotHash)}.json`);
}

/** Names the files that a change adds and that are a reviewer's results. */
export async function strayResultWarnings({ delivery }: TargetView): Promise<string[]> {
  if (!delivery) return [];
  const { snapshot, request, content } = delivery;
  const isSuspect = ({ path, old_mode }: FileChange): boolean =>
    old_mode === ABSENT_MODE && (request.excluded.includes(path) || RESULT_NAME.test(fileName(path)));
  const suspects = snapshot.manifest.filter(isSuspect).slice(0, MOST_FILES_READ);
  const ids = suspects.map(({ new_id }) => new_id);
  const objects = await readObjects(content.repo.objects, ids);
  return suspects.flatMap(({ path }, index) => {
    const bytes = objects[index]?.bytes;
    if (!bytes || bytes.length > LIMITS.inputBytes || !RESULT_KEY.test(bytes.toString("latin1"))) return [];
    const untrack = `take it out with \`git rm --cached -- ${shellWord(`:/${path}`)}\`, and commit that`;
    const remedy = request.worktree ? "move it out of the work tree" : untrack;
    return `${path} looks like a review's result, and is part of the change. If that is an accident, ${remedy}.`;
  });
}
