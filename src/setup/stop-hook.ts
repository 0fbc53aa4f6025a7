// Claude Code's Stop hook, in the project's settings. All else in that file stays as it is.

import { rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { requireWritable } from "../settings/layout.js";
import { spell } from "../util/commands/spell.js";
import { requireParsed } from "../util/document.js";
import { inFile, requireNoProblems } from "../util/errors.js";
import { readIfPresent, writeAtomically } from "../util/files.js";
import { decodeText } from "../util/input.js";
import { parseJson } from "../util/json.js";
import { checkSchema } from "../util/schema-check.js";
import { jsonLike } from "../util/text.js";
import type { HookChange } from "./hook-change.js";

const FILE = ".claude/settings.json";
const HINT = `Mend ${FILE}, and run the same command again.`;
const CALL = spell("hooks stop");
// Claude Code takes exit code 2 for an order to go on, so no failure of ours may reach it.
const HOOK = { type: "command", command: `${CALL} || true`, timeout: 60 };

const settingsShape = z.looseObject({
  hooks: z
    .looseObject({
      Stop: z
        .array(
          z.looseObject({ hooks: z.array(z.looseObject({ command: z.unknown().optional() })).optional() }),
        )
        .optional(),
    })
    .optional(),
});

type ClaudeSettings = z.infer<typeof settingsShape>;

const isOurs = ({ command }: { command?: unknown }): boolean => String(command).includes(CALL);
const hasOurs = ({ hooks }: ClaudeSettings): boolean =>
  Boolean(hooks?.Stop?.some((group) => group.hooks?.some(isOurs)));

function readSettings(bytes: Buffer | null): ClaudeSettings {
  const text = decodeText(bytes ?? "", FILE, HINT).trim() || "{}";
  const settings = requireParsed(parseJson(text), FILE, HINT);
  requireNoProblems(inFile(checkSchema(settingsShape, settings, FILE).problems, FILE), HINT);
  // The schema's own copy would have the keys in another order.
  return settings as ClaudeSettings;
}

function changed(outcome: HookChange["outcome"]): HookChange {
  return { hook: "stop", path: FILE, is_shared: true, outcome, blocks: false, instruction: null, lines: [] };
}

export function installStopHook(root: string): HookChange {
  requireWritable(root, [{ path: FILE }]);
  const before = readIfPresent(join(root, FILE));
  const settings = readSettings(before);
  if (hasOurs(settings)) return changed("kept");
  const hooks = { ...settings.hooks, Stop: [...(settings.hooks?.Stop ?? []), { hooks: [HOOK] }] };
  writeAtomically(join(root, FILE), jsonLike(before?.toString() ?? "", { ...settings, hooks }));
  return changed("installed");
}

export function removeStopHook(root: string): HookChange {
  const before = readIfPresent(join(root, FILE));
  const settings = before?.includes(CALL) ? readSettings(before) : {};
  if (!before || !hasOurs(settings)) return changed("absent");
  requireWritable(root, [{ path: FILE }]);
  const groups = (settings.hooks?.Stop ?? []).flatMap((group) => {
    const hooks = group.hooks?.filter((hook) => !isOurs(hook));
    return hooks?.length === group.hooks?.length ? [group] : hooks?.length ? [{ ...group, hooks }] : [];
  });
  // JSON leaves out a key whose value is undefined.
  const unlessEmpty = <T extends object>(value: T): T | undefined =>
    Object.values(value).some((part) => part !== undefined) ? value : undefined;
  const rest = unlessEmpty({
    ...settings,
    hooks: unlessEmpty({ ...settings.hooks, Stop: unlessEmpty(groups) }),
  });
  if (rest) writeAtomically(join(root, FILE), jsonLike(before.toString(), rest));
  else rmSync(join(root, FILE));
  return changed("removed");
}
