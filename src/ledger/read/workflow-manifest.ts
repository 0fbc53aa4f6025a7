import { isObjectId, type ObjectReader, readObjects } from "../../git/objects.js";
import { parseCommit } from "../../git/tree.js";
import { compareTrees } from "../../git/tree-diff.js";
import { parseRecordName } from "../../records/name.js";
import type { ReportRecord } from "../../records/record.js";
import { foldersAbove } from "../../util/paths.js";

/** The `$review-phase` workflow's reports have no manifest. The commits that one names give it, where they are here. */
export async function addWorkflowManifest(reader: ObjectReader, report: ReportRecord): Promise<void> {
  const { workflow, allowedPaths, authority } = report;
  const target = authority.normalized_target;
  if (!workflow || target.kind !== "delivery-git-diff") return;
  const named = [target.fixed_point_sha, target.head_identity];
  if (!named.every(isObjectId)) return;
  const [from, to] = (await readObjects(reader, named)).map(
    (commit) => commit?.type === "commit" && commit.bytes && parseCommit(commit.bytes).tree,
  );
  if (!from || !to) return;
  const scope = new Set(target.inclusive_scope);
  const changes = await compareTrees(reader, from, to);
  const manifest = changes.filter(({ path }) => scope.has(path));
  const others = changes.map(({ path }) => path).filter((path) => !scope.has(path));
  // A folder in the scope does not say which of its files were read.
  if (
    manifest.length === 0 ||
    foldersAbove(others).some((folder) => scope.has(folder) || scope.has(`${folder}/`))
  )
    return;
  workflow.manifest = manifest;
  workflow.isNarrow = others.some((path) => !allowedPaths.includes(path) && !parseRecordName(path));
}
