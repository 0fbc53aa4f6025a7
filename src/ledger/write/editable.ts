import { existsSync } from "node:fs";
import { join } from "node:path";
import { conversionsOf, ignoredPaths } from "../../git/attributes.js";
import type { Repository } from "../../git/repository.js";
import { TREE_MODE, TreeReader } from "../../git/tree.js";
import { layoutOf } from "../../records/registry.js";
import { signedPath } from "../../records/signature.js";
import { placeRecord, requireWritable } from "../../settings/layout.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue } from "../../util/errors.js";
import { readIfPresent } from "../../util/files.js";
import type { Ledger } from "../ledger.js";
import type { Staging } from "./checkout.js";
import type { FileEdit } from "./navigation.js";

// The rule: no write changes what Git would track, or the meaning of a file that is not ours. A record that
// cannot keep it is refused. An edit of the navigation or the log that would break this is skipped, with a warning.

export const NOT_TEXT = "is binary or UTF-16, and our lines are UTF-8";

/** Why the state of this work tree forbids an edit of the navigation or the log, if it does. */
export function localObjection(
  repo: Repository,
  { path, isRecord, apply }: FileEdit,
  isCommitted: boolean,
  { entries }: Staging,
): string | undefined {
  if (isRecord) return undefined;
  const entry = entries.get(path);
  const onDisk = readIfPresent(join(repo.root, path));
  if (entry === null) return "has an unresolved conflict";
  if (!entry && isCommitted) return "is staged for deletion";
  // A reset leaves our own file untracked, with nothing of the user's in it.
  if (!entry)
    return onDisk && !onDisk.equals(apply(null)) ? "is a file of yours that Git does not track" : undefined;
  // Hidden and absent is what a sparse checkout makes of a file. Then only its index entry changes.
  if (entry.hidden === "assume-unchanged" || (entry.hidden && onDisk)) return `is marked ${entry.hidden}`;
  if (!onDisk && !entry.hidden) return "is deleted in the work tree";
  return onDisk?.includes(0) ? NOT_TEXT : undefined;
}

/** The file or folder whose name differs only in case from one that adding `path` would make. */
async function caseTwin(trees: TreeReader, root: string | null, path: string): Promise<string | undefined> {
  const names = path.split("/");
  let tree = root;
  for (const [depth, name] of names.entries()) {
    if (!tree) return undefined;
    const entries = await trees.entries(tree);
    const entry = entries.get(name);
    const twin = entry
      ? undefined
      : [...entries.keys()].find((other) => other.toLowerCase() === name.toLowerCase());
    if (twin) return [...names.slice(0, depth), twin].join("/");
    tree = entry?.mode === TREE_MODE ? entry.id : null;
  }
  return undefined;
}

export interface Place {
  /** The commit that the edits are made on. */
  parent: string | null;
  /** Null unless that commit's branch is checked out here. */
  staging: Promise<Staging> | null;
}

interface Survey {
  edit: FileEdit;
  committed: Buffer | null;
  conversion: string | undefined;
  twin: string | undefined;
}

async function survey(
  repo: Repository,
  trees: TreeReader,
  parent: string | null,
  edits: readonly FileEdit[],
  isCheckedOut: boolean,
): Promise<Survey[]> {
  const paths = edits.map(({ path }) => path);
  const [root, conversions, ignoresCase] = await Promise.all([
    parent && trees.rootOf(parent),
    conversionsOf(repo, parent, paths, isCheckedOut),
    repo.isEnabled("core.ignorecase"),
  ]);
  return Promise.all(
    edits.map(async (edit) => {
      const committed = root ? await trees.readFile(root, edit.path) : null;
      const twin = await caseTwin(trees, root, edit.path);
      // `ident` rewrites nothing but this word.
      const converts = (name: string): boolean => name !== "ident" || edit.apply(committed).includes("$Id");
      const conversion = conversions.get(edit.path)?.find(converts);
      // Twin folders merge harmlessly in someone else's checkout, while twin files overwrite each other.
      const isHarmful = ignoresCase || twin?.length === edit.path.length;
      return { edit, committed, conversion, twin: isHarmful ? twin : undefined };
    }),
  );
}

function exemptionHint(recordPath: string): string {
  const command = `printf '\\n%s\\n' '${layoutOf(signedPath(recordPath) ?? recordPath).glob}* -filter -ident !working-tree-encoding' >> "$(git rev-parse --show-cdup).gitattributes"`;
  return `To store records as plain text, run \`${command}\`, and commit that on the branch that keeps them.`;
}

/** Warns before a review of what would refuse its report, since the remedy changes the target. */
export async function conversionWarnings({ repo, settings, branch }: Ledger): Promise<string[]> {
  const ref = settings.ref ?? branch;
  const [none, now] = ["0".repeat(64), new Date()];
  const sample = { subject: "a", lineage: none, snapshotHash: none, now, taken: [] };
  const [path = ""] = placeRecord(settings, { kind: "review-report", ...sample }).allowedPaths;
  const tip = await repo.objects.resolveCommit(ref ?? "HEAD");
  const found = await conversionsOf(repo, tip, [path], ref === branch);
  const conversion = found.get(path)?.find((name) => name !== "ident");
  if (!conversion) return [];
  return [
    `The report will be refused, since it would get the Git attribute ${conversion}. ${exemptionHint(path)}`,
  ];
}

const clash = (twin: string): string => `would clash with ${twin} on a disk that ignores letter case`;

function refuseRecords(surveys: readonly Survey[]): void {
  for (const { edit, conversion, twin } of surveys.filter(({ edit }) => edit.isRecord)) {
    const converted = `would get the Git attribute ${conversion}, and a record's bytes must not be converted`;
    if (conversion) throw invalidValue(edit.path, converted, exemptionHint(edit.path));
    if (twin)
      throw invalidValue(
        edit.path,
        clash(twin),
        `Use that spelling, or set another \`dir\` in ${SETTINGS_FILE}.`,
      );
  }
}

/** Refuses, before anything is saved, a record that could not be retained on `ref`. Null stands for a branch yet to be made. */
export async function requireStorablePaths(
  { repo, settings, branch }: Ledger,
  ref: string | null,
  allowedPaths: readonly string[],
  edits: readonly FileEdit[],
): Promise<void> {
  const named = allowedPaths.map((path) => ({ path }));
  if (repo.layout.root && (ref === branch || ref !== settings.ref)) requireWritable(repo.root, named);
  if (ref === null) return;
  const tip = await repo.objects.resolveCommit(ref);
  const isCheckedOut = ref === branch && repo.layout.root !== null;
  refuseRecords(await survey(repo, new TreeReader(repo.objects), tip, edits, isCheckedOut));
}

/** The edits that keep the rule, each with its file as committed, and a warning for each that does not. */
export async function editableOnly(
  repo: Repository,
  trees: TreeReader,
  { parent, staging }: Place,
  edits: readonly FileEdit[],
): Promise<{ allowed: Pick<Survey, "edit" | "committed">[]; warnings: string[] }> {
  if (staging) requireWritable(repo.root, edits);
  const surveys = await survey(repo, trees, parent, edits, staging !== null);
  refuseRecords(surveys);
  const added = surveys
    .filter(({ edit, committed }) => !edit.isRecord && !committed)
    .map(({ edit }) => edit.path);
  const [ignored, staged, ignoreFile] = await Promise.all([
    ignoredPaths(repo, added),
    staging,
    parent && trees.rootOf(parent).then((root) => trees.find(root, ".gitignore")),
  ]);
  // This work tree's ignore rules say nothing of a branch of records alone, unless its checkout would overwrite a file.
  const isIgnored = (path: string): boolean =>
    ignored.has(path) &&
    (staged ? !staged.entries.has(path) : Boolean(ignoreFile) || existsSync(join(repo.root, path)));
  const objection = ({ edit, committed, conversion, twin }: Survey): string | undefined => {
    if (edit.isRecord) return undefined;
    if (conversion) return `has the Git attribute ${conversion}`;
    if (twin) return clash(twin);
    if (committed?.includes(0)) return NOT_TEXT;
    if (isIgnored(edit.path)) return "is ignored by Git";
    return staged ? localObjection(repo, edit, committed !== null, staged) : undefined;
  };
  const judged = surveys.map((found) => ({ ...found, reason: objection(found) }));
  const remedy = `Once that has changed, ${mention("reindex")} brings it up to date; the \`log\` and \`navigation\` settings turn such files off.`;
  const skipped = judged.filter(({ reason }) => reason);
  const warnings = skipped.map(
    ({ edit, reason }) => `${edit.path} was left as it is, because it ${reason}. ${remedy}`,
  );
  return { allowed: judged.filter(({ reason }) => !reason), warnings };
}
