// Whether a plain `git push` would guard the ledger branch, and publish the records.

import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import type { Ledger } from "../../ledger/ledger.js";
import { hasPublishingHook, hooksFolder, isUnderJujutsu } from "../../ledger/sync/publishing-hook.js";
import { mention, spell } from "../../util/commands/spell.js";
import { commandLine } from "../../util/text.js";
import { callIn, findHook, type HookFile, isExecutable, writablePublisher } from "../hook-file.js";
import { namesInstalledCommand } from "../push-hook.js";
import { fine, note, orFine, problem, type Remark } from "./checks.js";

const INSTALL = spell("hooks install");

function checkCall(hook: HookFile): Remark[] {
  const call = callIn(hook);
  const byHand = hook.owner === "us" || hook.owner === "nobody" ? "" : " The command prints what to change.";
  if (!call)
    return [problem(`The pre-push hook is not installed, so a push publishes no report.${byHand}`, INSTALL)];
  if (!call.canRefuse)
    return [
      problem(`The pre-push hook's line cannot stop a push of reports that are held back.${byHand}`, INSTALL),
    ];
  const isLost =
    hook.owner === "us" && !which.sync("review-report", { nothrow: true }) && /^review_/m.test(hook.text);
  return isLost && !namesInstalledCommand(hook)
    ? [problem("The pre-push hook runs an installation of this tool that is gone.", INSTALL)]
    : [];
}

export async function checkHooks({ repo, remotes }: Ledger): Promise<Remark[]> {
  if (remotes.length === 0) return [fine("There is no remote, so none is needed.")];
  if (isUnderJujutsu(repo)) return [note(`Jujutsu runs no hook, so run ${mention("sync")} after a push.`)];
  const hook = await findHook(repo);
  const found = checkCall(hook);
  if (!callIn(hook)) return found;

  const started = join(await hooksFolder(repo), "pre-push");
  const isManaged = hook.owner === "husky" || hook.owner === "lefthook";
  if (isManaged && !existsSync(started)) {
    const command = hook.owner === "husky" ? "npx husky" : "lefthook install";
    found.push(problem(`${hook.owner} is not set up in this clone, so Git runs no pre-push hook.`, command));
  }
  for (const file of new Set([started, ...(isManaged ? [] : [hook.file])]))
    if (existsSync(file) && !isExecutable(file))
      found.push(
        problem(`${file} is not executable, so it is passed over.`, commandLine(["chmod", "+x", file])),
      );

  if (!(await hasPublishingHook(repo)))
    found.push(
      (await writablePublisher(repo, hook))
        ? problem("The hook that publishes the reports after a push is missing, or not executable.", INSTALL)
        : note(`No hook can publish the reports here, so run ${mention("sync")} after a push.`),
    );
  return orFine(found, "A push publishes the reports of what it sends.");
}
