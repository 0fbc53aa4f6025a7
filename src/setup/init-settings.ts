import { join } from "node:path";
import { REVIEW_PHASE_LAYOUT, SETTINGS_FILE, type Settings } from "../settings/settings.js";
import { testCommandsIn } from "../settings/test-command.js";
import { readIfPresent } from "../util/files.js";
import { utf8Text } from "../util/input.js";
import { isObject, jsonIn, jsonLike } from "../util/text.js";

export interface SettingsFlags {
  /** Leave each commit the report alone, so that parallel pull requests do not conflict. */
  pullRequests?: boolean;
  /** All that a team needs: `pullRequests`, stricter settings, folded records and the pre-push hook. */
  team?: boolean;
  /** Keep all records on this branch instead of the reviewed one. */
  ledgerBranch?: string;
  preset?: string;
}

export interface PlannedSettings {
  /** What the file is to hold. */
  content: Buffer;
  notes: string[];
  warnings: string[];
}

const NO_SHARED_LISTS = { navigation: "none", log: null } as const;

function teamSettings(root: string): { keys: Partial<Settings>; note: string } {
  const found = testCommandsIn(root);
  const [only] = found.length === 1 ? found : [];
  const cause =
    found.length > 0
      ? `This project has several test commands (${found.map(({ command }) => command).join(", ")}), so any one of them`
      : "No test command was found, so any command";
  return {
    keys: {
      ...NO_SHARED_LISTS,
      ...(only && { validation_commands: [only.command] }),
    },
    note: only
      ? `The test command is \`${only.command}\`, going by ${only.from}. Only it can validate a fix after the third review.`
      : `${cause} can validate a fix after the third review. Name yours under "validation_commands" in ${SETTINGS_FILE}.`,
  };
}

/** A new settings file. One that exists gains only those of the team's keys that it lacks. */
export function planSettings(root: string, flags: SettingsFlags): PlannedSettings {
  const { pullRequests, ledgerBranch, preset } = flags;
  const team = flags.team ? teamSettings(root) : null;
  const chosen = {
    ...(preset === undefined ? { dir: "reports" } : REVIEW_PHASE_LAYOUT),
    ...(pullRequests && NO_SHARED_LISTS),
    ...team?.keys,
    ...(ledgerBranch !== undefined && { ref: ledgerBranch }),
  };
  const notes = team ? [team.note] : [];
  const before = readIfPresent(join(root, SETTINGS_FILE));
  // A short list goes on one line, where a project's formatter would want it.
  const fresh = jsonLike("", chosen).replace(/\[\n +(".*")\n +\]/, "[$1]");
  if (!before) return { content: Buffer.from(fresh), notes, warnings: [] };

  const text = utf8Text(before) ?? "";
  const own = jsonIn(text);
  if (!team || !isObject(own) || ledgerBranch || preset) {
    const unused = `${SETTINGS_FILE} exists, so the flags changed nothing in it. To apply them, add these keys to it: ${JSON.stringify(chosen)}`;
    return {
      content: before,
      notes: [],
      warnings: pullRequests || team || ledgerBranch || preset ? [unused] : [],
    };
  }
  const missing = Object.entries(team.keys).filter(([key]) => !Object.hasOwn(own, key));
  const kept = Object.entries(team.keys)
    .filter(([key, value]) => Object.hasOwn(own, key) && JSON.stringify(own[key]) !== JSON.stringify(value))
    .map(([key, value]) => `${SETTINGS_FILE} keeps its own "${key}", in place of ${JSON.stringify(value)}.`);
  return {
    content:
      missing.length > 0 ? Buffer.from(jsonLike(text, { ...own, ...Object.fromEntries(missing) })) : before,
    notes: [...(Object.hasOwn(own, "validation_commands") ? [] : notes), ...kept],
    warnings: [],
  };
}
