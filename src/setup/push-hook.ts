// Puts the two hooks of a push in place, or says what to add where another tool or a person owns the pre-push hook.

import { existsSync, lstatSync, rmSync, statSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { Repository } from "../git/repository.js";
import { hooksFolder, PUBLISHING_HOOK } from "../ledger/sync/publishing-hook.js";
import { SETTINGS_FILE } from "../settings/settings.js";
import { mention } from "../util/commands/spell.js";
import { readIfFile, unlessMissing, writeAtomically } from "../util/files.js";
import { commandLine, shellWord } from "../util/text.js";
import type { HookChange } from "./hook-change.js";
import { commandFile } from "./pin.js";
import { PUSH_NOTE, takePushNote } from "./push-note.js";

const HEADER = `#!/bin/sh\n# Written by ${mention("hooks install")}. ${mention("hooks remove")} takes it out.\n`;
// Git runs this hook whenever any ref changes, so it starts no program unless a push is under way.
const PUBLISHER_START = `${HEADER}note="\${GIT_DIR:-.git}/${PUSH_NOTE}"
[ "$1" = committed ] && [ -f "$note" ] && grep -qFf "$note" || exit 0
`;
const OUR_LINES =
  /^(?:review_report\(\) \{ .* \}\n)?review[-_]report hooks (?:pre-push (?:--block )?"\$@"|post-push) \|\| (?:true|exit 1)\n$/;
const CALL = /^[^#\n]*review[-_]report hooks pre-push( --block)?/m;
const LEFTHOOK_FILES = ["", ".", ".config/"].flatMap((start) =>
  ["yml", "yaml", "toml", "json", "jsonc"].map((ending) => `${start}lefthook.${ending}`),
);

function callOf(block: boolean, args: string, program = "review-report"): string {
  return `${program} hooks pre-push ${block ? `--block ${args} || exit 1` : `${args} || true`}`;
}

/** The lines of a script that run the command. One that a commit shares names no machine. */
function linesCalling(call: (program: string) => string, isShared: boolean): string {
  if (isShared) return `${call("review-report")}\n`;
  // A graphical Git client may have neither Node nor the command on its PATH.
  const [node, file] = [process.execPath, commandFile()];
  const isThere = `[ -x ${shellWord(node)} ] && [ -f ${shellWord(file)} ]`;
  const found = `if ${isThere}; then ${commandLine([node, file])} "$@"; else review-report "$@"; fi;`;
  return `review_report() { ${found} }\n${call("review_report")}\n`;
}

/** Gives whether anything had to be written. */
function writeScript(file: string, script: string): boolean {
  if (script === textOf(file) && statSync(file).mode & 0o100) return false;
  writeAtomically(file, script, { mode: 0o755 });
  return true;
}

function textOf(file: string): string {
  return readIfFile(file)?.toString().replaceAll("\r\n", "\n") ?? "";
}

/** The hook that publishes, and whose it is. */
async function findPublisher(repo: Repository): Promise<HookFile> {
  const file = join(await hooksFolder(repo), PUBLISHING_HOOK);
  const text = textOf(file);
  const isOurs = text.startsWith(PUBLISHER_START) && OUR_LINES.test(text.slice(PUBLISHER_START.length));
  return { file, text, owner: isOurs ? "us" : isTaken(file) ? "user" : "nobody" };
}

function isTaken(file: string): boolean {
  return unlessMissing(() => Boolean(lstatSync(file)), false);
}

/** It does nothing until the pre-push hook has run. A folder that husky writes, or that other repositories use, gets none. */
async function installPublisher(
  repo: Repository,
  { owner }: HookFile,
): Promise<{ path: string | null; isNew: boolean }> {
  const none = { path: null, isNew: false };
  if (owner === "husky" || (await foreignFolder(repo, await hooksFolder(repo)))) return none;
  const found = await findPublisher(repo);
  if (found.owner === "user") return none;
  const { path, is_shared } = changeOf(repo, found, "installed");
  const lines = linesCalling((program) => `${program} hooks post-push || true`, is_shared);
  return { path, isNew: writeScript(found.file, PUBLISHER_START + lines) };
}

/** Why Git's folder of hooks is not this repository's to write, if so. */
async function foreignFolder(repo: Repository, folder: string): Promise<"off" | "global" | null> {
  if (unlessMissing(() => !statSync(folder).isDirectory(), false)) return "off";
  return /^(?:global|system)\t[~/]/.test(await hooksPathSetting(repo)) ? "global" : null;
}

function hooksPathSetting(repo: Repository): Promise<string> {
  return repo.git.text(["config", "--show-scope", "--get", "core.hooksPath"], { accept: [1] });
}

/** The file that decides what runs before a push. */
interface HookFile {
  file: string;
  /** `nobody` means that there is none yet, and `off` that there can be none. */
  owner: "nobody" | "us" | "user" | "husky" | "lefthook" | "global" | "off";
  text: string;
}

async function findHook(repo: Repository): Promise<HookFile> {
  const { root } = repo.layout;
  const [folder, setting] = await Promise.all([hooksFolder(repo), hooksPathSetting(repo)]);
  const own = join(folder, "pre-push");
  const text = textOf(own);
  const as = (owner: HookFile["owner"], file = own): HookFile => ({
    file,
    owner,
    text: file === own ? text : textOf(file),
  });
  if (text.startsWith(HEADER) && OUR_LINES.test(text.slice(HEADER.length))) return as("us");
  // Both tools write the hook anew whenever they are installed.
  const lefthook = root && LEFTHOOK_FILES.map((name) => join(root, name)).find(existsSync);
  if (lefthook) return as("lefthook", lefthook);
  if (/[\\/]\.husky[\\/]_$/.test(folder)) return as("husky", join(dirname(folder), "pre-push"));
  if (root && !setting && existsSync(join(root, ".husky"))) return as("husky", join(root, ".husky/pre-push"));
  const foreign = await foreignFolder(repo, folder);
  if (foreign) return as(foreign, foreign === "off" ? folder : own);
  return as(isTaken(own) ? "user" : "nobody");
}

function changeOf(repo: Repository, { file }: HookFile, outcome: HookChange["outcome"]): HookChange {
  const { root, commonDir } = repo.layout;
  const isIn = (folder: string): boolean => file.startsWith(folder + sep);
  const path = root && isIn(root) && relative(root, file).replaceAll(sep, "/");
  const is_shared = Boolean(path) && !isIn(resolve(commonDir));
  return {
    hook: "pre-push",
    path: path || file,
    is_shared,
    outcome,
    blocks: false,
    instruction: null,
    lines: [],
  };
}

function byHand(
  path: string,
  { owner, text }: HookFile,
  block: boolean,
): Pick<HookChange, "instruction" | "lines"> {
  if (owner === "lefthook") {
    // Without a list of files of its own, lefthook skips a command when it finds no changed file.
    const job = [`files: echo ${path}`, `run: "${callOf(block, "{1}")} # {files}"`, "use_stdin: true"];
    return {
      instruction: `lefthook runs the hooks here. Merge this into ${path}, which may have each key only once, and run \`lefthook install\`:`,
      lines: ["pre-push:", "  commands:", "    review-report:", ...job.map((line) => `      ${line}`)],
    };
  }
  if (owner === "off") {
    const instruction = `Git runs no hook here, since ${path} is no folder. Undo that setting of core.hooksPath, and run ${mention("hooks install")} again.`;
    return { instruction, lines: [] };
  }
  // The rest of that hook may need Git's list of refs too, and a pipe can be read only once.
  const shared = 'refs=$(mktemp); cat > "$refs"; exec < "$refs" 9< "$refs"; rm "$refs"; ';
  const guard = owner === "global" ? `[ ! -f ${SETTINGS_FILE} ] || ` : "";
  const line = text === "" ? guard + callOf(block, '"$@"') : shared + guard + callOf(block, '"$@" <&9');
  const cause =
    owner === "husky"
      ? "husky runs the hooks here."
      : owner === "global"
        ? "All your repositories share one folder of hooks."
        : "There is a pre-push hook already.";
  const where = text === "" ? `Put this in ${path}` : `Add this to ${path}, before its first command`;
  if (owner !== "global") return { instruction: `${cause} ${where}:`, lines: [line] };
  return {
    instruction: `${cause} ${where}${text === "" ? ", and make it executable" : ""}:`,
    lines: [...(text === "" ? ["#!/bin/sh"] : []), line],
  };
}

/** With `block` left out, a hook that is there keeps its way. */
export async function installPushHook(repo: Repository, block?: boolean): Promise<HookChange> {
  const found = await findHook(repo);
  const call = CALL.exec(found.text);
  const blocks = block ?? Boolean(call?.[1]);
  const publisher = await installPublisher(repo, found);
  const kept = { ...changeOf(repo, found, "kept"), blocks, publisher: publisher.path };
  if (found.owner !== "nobody" && found.owner !== "us") {
    if (call && Boolean(call[1]) === blocks) return kept;
    const { instruction, lines } = byHand(kept.path, found, blocks);
    const replace = `${kept.path} calls review-report already. Put this in place of that:`;
    return { ...kept, outcome: "manual", instruction: call ? replace : instruction, lines };
  }
  const lines = linesCalling((program) => callOf(blocks, '"$@"', program), kept.is_shared);
  return writeScript(found.file, HEADER + lines) || publisher.isNew
    ? { ...kept, outcome: "installed" }
    : kept;
}

export async function removePushHook(repo: Repository): Promise<HookChange> {
  const [found, publisher] = await Promise.all([findHook(repo), findPublisher(repo)]);
  if (publisher.owner === "us") rmSync(publisher.file);
  takePushNote(repo);
  if (found.owner === "us") {
    const removed = changeOf(repo, found, "removed");
    rmSync(found.file);
    return removed;
  }
  if (!CALL.test(found.text)) return changeOf(repo, found, "absent");
  const change = changeOf(repo, found, "manual");
  return {
    ...change,
    instruction: `${change.path} is not ours alone. Take its call of review-report out yourself.`,
  };
}
