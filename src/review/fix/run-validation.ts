import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { disposableCheckout } from "../../git/checkout.js";
import { uncommittedFiles } from "../../git/diff.js";
import type { FilePatch } from "../../git/patch.js";
import { hiddenEdits, uncommittedWork } from "../../git/uncommitted.js";
import { repositoryPath } from "../../ledger/ledger.js";
import { withoutAgent } from "../../ledger/team-policy.js";
import type { Validation } from "../../records/findings.js";
import { filesAndSources } from "../../records/snapshot.js";
import { isLedgerPath } from "../../settings/layout.js";
import {
  environmentSecrets,
  isSecretsFile,
  type Masker,
  maskerOf,
  secretsIn,
} from "../../util/credentials.js";
import { invalidValue, refusal, requireNoProblems } from "../../util/errors.js";
import { listFolder, readIfFile } from "../../util/files.js";
import { commandLine, someOf } from "../../util/text.js";
import { type CommandOutcome, runCommand } from "../agents/command.js";
import { targetPatches } from "../target/changes.js";
import { describeDrift } from "../target/freshness.js";
import { commandFor } from "../target/next-command.js";
import { targetSecrets } from "../target/secrets.js";
import { reloadTarget, type TargetView } from "../target/view.js";

export interface ValidationRequest {
  argv: readonly string[];
  isolated: boolean;
  /** A pass would close the delivery out. */
  focused: boolean;
  timeoutSeconds: number;
  /** The hash of the snapshot that the validation is about. */
  snapshotHash: string;
}

const KEPT_OUTPUT_BYTES = 64 * 1024;
const EVIDENCE_LENGTH = 2_000;

/** Where a checkout lay means nothing in another clone, and often names its user. */
function relativeTo(folder: string, output: string): string {
  const literal = folder.replace(/[^\w/]/g, "\\$&");
  return output.replace(new RegExp(String.raw`(?<![\w./-])(?:file://)?${literal}(?![\w-]|\.\w)`, "g"), ".");
}

/** What a test may have loaded: the secret variables, and the values in the work tree's `.env` files. */
function secretsAround(root: string): string[] {
  const files = listFolder(root).filter(isSecretsFile);
  const inFiles = files.flatMap((name) => secretsIn(name, readIfFile(join(root, name))?.toString() ?? ""));
  return [...environmentSecrets(), ...inFiles];
}

export function outputOf(
  { status, failure, stdout, stderr }: CommandOutcome,
  folder: string,
  mask: Masker,
  length = EVIDENCE_LENGTH,
): string {
  // Masked before it is cut, so that no half of a secret is left.
  const tails = [stdout, stderr].map((bytes) =>
    mask(relativeTo(folder, stripVTControlCharacters(bytes.toString())))
      .trim()
      .slice(-length),
  );
  return [failure ? `The command ${failure}.` : `Exit ${status}.`, ...tails].filter(Boolean).join("\n");
}

/** What the work tree holds and a delivery does not. Tests could pass through any of it. */
async function editsBeyond({
  ledger: { repo, settings },
  delivery,
  handoffFile,
}: TargetView): Promise<string[]> {
  if (!delivery) return [];
  const { request, snapshot, leftOut } = delivery;
  const taken = new Set([
    ...(request.worktree ? snapshot.normalized_target.inclusive_scope : []),
    ...(leftOut ?? []),
    ...request.excluded,
    ...request.sources,
    handoffFile && repositoryPath(repo, handoffFile),
  ]);
  const [edits, hidden] = await Promise.all([uncommittedWork(repo), hiddenEdits(repo)]);
  const sources = request.worktree ? [] : await uncommittedFiles(repo, request.sources);
  const beyond = edits.filter((path) => !taken.has(path) && !isLedgerPath(settings, path));
  return [...new Set([...beyond, ...sources, ...hidden.map(({ path }) => path)])];
}

/** Runs a test command in a folder. */
export async function runTests(
  { ledger }: TargetView,
  { argv, timeoutSeconds }: Pick<ValidationRequest, "argv" | "timeoutSeconds">,
  cwd: string,
  env: NodeJS.ProcessEnv = {},
): Promise<CommandOutcome> {
  return await runCommand({
    argv,
    cwd,
    env: { ...env, ...(await withoutAgent(ledger)) },
    timeoutMs: timeoutSeconds * 1000,
    maxOutputBytes: KEPT_OUTPUT_BYTES,
    overflow: "keep_tail",
  });
}

/** Masks the target's secrets, and those that a command may have loaded. */
export async function maskerAround(view: TargetView, known?: readonly FilePatch[]): Promise<Masker> {
  const patches = known ?? (await targetPatches(view));
  return maskerOf([...secretsAround(view.ledger.repo.root), ...(await targetSecrets(view, patches))]);
}

/** Runs a command against the target, and proves that it left the target as it was. Gives the target as it is afterwards too. */
export async function runValidation(
  view: TargetView,
  request: ValidationRequest,
): Promise<{ validation: Validation; after: TargetView }> {
  const { ledger, capture, delivery } = view;
  const { repo } = ledger;
  const { snapshot } = capture;
  const command = commandLine(request.argv);
  const files = filesAndSources(snapshot);
  // A committed target is a commit, which cannot change; what a command could change is its copy on disk.
  const editedOnDisk = async (): Promise<string[]> =>
    delivery && !capture.request.worktree && !request.isolated ? uncommittedFiles(repo, files) : [];

  const message = "is not committed as it is here, so the command would not test what is under review";
  const beyond = request.isolated ? [] : await editsBeyond(view);
  // A closeout refuses any uncommitted work. Another validation passes no file, so it only lists such work as evidence.
  const dirty = request.focused ? beyond : await editedOnDisk();
  const isolating = commandFor(view, "validate", { isolated: true }, "--", ...request.argv);
  requireNoProblems(
    dirty.map((path) => ({ path, message })),
    `Commit them, put them aside with \`git stash --include-untracked\`, or test only what is committed with \`${isolating}\`.`,
  );

  const checkout = request.isolated ? await disposableCheckout(capture.content, capture.head) : null;
  const cwd = checkout?.folder ?? repo.root;
  const outcome = await runTests(view, request, cwd);
  if (outcome.failure?.startsWith("could not be started")) {
    const hint = `Give a program and its arguments, as in \`${commandFor(view, "validate", "--", "npm", "test")}\`.`;
    throw invalidValue("command", `${command} ${outcome.failure}`, hint);
  }

  const after = await reloadTarget(view);
  const inTarget = new Set(files);
  const edited = (await (checkout?.changedFiles() ?? editedOnDisk())).filter((path) => inTarget.has(path));
  const changed = edited.length > 0 ? someOf(edited) : describeDrift(await after.driftSince(snapshot));
  if (changed) {
    const message = `Files under review changed while the command ran: ${changed}. So its outcome was not recorded.`;
    const hint = `See what changed with \`git status\`, then run a command that only reads with \`${commandFor(view, "validate", "--", "COMMAND")}\`.`;
    throw refusal("stale_snapshot", message, hint);
  }
  const output = outputOf(outcome, cwd, await maskerAround(view));
  const validation: Validation = {
    command,
    isolation: checkout ? "disposable-checkout" : "proven-no-write",
    before_hash: request.snapshotHash,
    after_hash: request.snapshotHash,
    outcome: outcome.status === 0 ? "passed" : "failed",
    evidence:
      beyond.length > 0
        ? `${output}\nIt ran with uncommitted work that is not under review: ${someOf(beyond)}.`
        : output,
  };
  return { validation, after };
}
