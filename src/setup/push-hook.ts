// Puts the two hooks of a push in place, or says what to add where another tool or a person owns the pre-push hook.

import { existsSync, rmSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import type { Repository } from "../git/repository.js";
import { SETTINGS_FILE } from "../settings/settings.js";
import { mention } from "../util/commands/spell.js";
import { writeAtomically } from "../util/files.js";
import { argumentsIn, commandLine, shellWord } from "../util/text.js";
import type { HookChange } from "./hook-change.js";
import {
  callIn,
  findHook,
  findPublisher,
  HEADER,
  HELD_BACK_EXIT,
  type HookFile,
  isExecutable,
  PUBLISHER_START,
  textOf,
  writablePublisher,
} from "./hook-file.js";
import { commandFile } from "./pin.js";
import { takePushNote } from "./push-note.js";

function callOf(block: boolean, args: string, program = "review-report"): string {
  const call = block ? `--block ${args}` : `${args} || [ $? -ne ${HELD_BACK_EXIT} ]`;
  return `${program} hooks pre-push ${call} || exit 1`;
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

/** Whether those lines name an installation, and it is still there. */
export function namesInstalledCommand({ text }: HookFile): boolean {
  const named = /^review_report\(\) \{ .*?; then (.*) "\$@"; else /m.exec(text)?.[1];
  return named !== undefined && argumentsIn(named).every((file) => existsSync(file));
}

/** Gives whether anything had to be written. */
function writeScript(file: string, script: string): boolean {
  if (script === textOf(file) && isExecutable(file)) return false;
  writeAtomically(file, script, { mode: 0o755 });
  return true;
}

/** It does nothing until the pre-push hook has run. */
async function installPublisher(
  repo: Repository,
  prePush: HookFile,
): Promise<{ path: string | null; isNew: boolean }> {
  const found = await writablePublisher(repo, prePush);
  if (!found) return { path: null, isNew: false };
  const { path, is_shared } = changeOf(repo, found, "installed");
  const lines = linesCalling((program) => `${program} hooks post-push || true`, is_shared);
  return { path, isNew: writeScript(found.file, PUBLISHER_START + lines) };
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

/** Whether installing takes no step of a person's, and writes no file that a commit would share. */
export async function fitsInGitFolder(repo: Repository): Promise<boolean> {
  const found = await findHook(repo);
  const isWritable = found.owner === "nobody" || found.owner === "us";
  return isWritable && found.file.startsWith(resolve(repo.layout.commonDir) + sep);
}

/** With `block` left out, a hook that is there keeps its way. */
export async function installPushHook(repo: Repository, block?: boolean): Promise<HookChange> {
  const found = await findHook(repo);
  const call = callIn(found);
  const blocks = block ?? call?.blocks ?? false;
  const publisher = await installPublisher(repo, found);
  const kept = { ...changeOf(repo, found, "kept"), blocks, publisher: publisher.path };
  if (found.owner !== "nobody" && found.owner !== "us") {
    if (call?.canRefuse && call.blocks === blocks) return kept;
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
  if (!callIn(found)) return changeOf(repo, found, "absent");
  const change = changeOf(repo, found, "manual");
  return {
    ...change,
    instruction: `${change.path} is not ours alone. Take its call of review-report out yourself.`,
  };
}
