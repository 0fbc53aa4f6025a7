// What `init` puts in the settings file. A flag sets its key; any other key is added only where the file lacks it.

import { join } from "node:path";
import { fullRefName, shortRefName } from "../git/refs.js";
import type { Ledger } from "../ledger/ledger.js";
import { parsePreset, presetText } from "../settings/reviewers.js";
import type { Settings } from "../settings/settings.js";
import { parseSettings, REVIEW_PHASE_LAYOUT, SETTINGS_FILE, USUAL_LEDGER } from "../settings/settings.js";
import { testCommandsIn } from "../settings/test-command.js";
import { parseDocument } from "../util/document.js";
import { refusal } from "../util/errors.js";
import { readIfPresent } from "../util/files.js";
import { utf8Text } from "../util/input.js";
import { isObject, jsonIn } from "../util/text.js";
import { teamKeys } from "./init-team.js";
import { withKey } from "./json-key.js";

export interface SettingsFlags {
  /** Set up for a team: also the workflow, its pin and the test command. */
  pullRequests?: boolean;
  /** The same. Together with `with`, CI does the review too, and only its reviews count. */
  team?: boolean;
  /** The branch that keeps the records. False keeps them on the reviewed branches. Default: `review-ledger`. */
  ledgerBranch?: string | false;
  /** The agent that reviews: a preset, as `NAME` or `NAME:MODEL`. */
  with?: string;
  preset?: string;
}

export interface PlannedSettings {
  /** What the file is to hold. Null is no file. */
  content: Buffer | null;
  /** What will count from then on. */
  settings: Settings;
  /** Without a `ref` key, a ledger branch takes the records just by being there. */
  hasRefKey: boolean;
  notes: string[];
  warnings: string[];
}

type Keys = Record<string, unknown>;
type KeyEdit = [path: string[], value: unknown];

const NO_SHARED_LISTS = { navigation: "none", log: null } as const;

const isSame = (left: unknown, right: unknown): boolean => JSON.stringify(left) === JSON.stringify(right);

export function hasCiReview({ team, with: agent }: SettingsFlags): boolean {
  return Boolean(team) && agent !== undefined;
}

function testCommand(root: string): { keys: Keys; note: string } {
  const found = testCommandsIn(root);
  const [only] = found.length === 1 ? found : [];
  const cause =
    found.length > 0
      ? `This project has several test commands (${found.map(({ command }) => command).join(", ")}), so any one of them`
      : "No test command was found, so any command";
  return {
    keys: only ? { validation_commands: [only.command] } : {},
    note: only
      ? `The test command is \`${only.command}\`, going by ${only.from}. Only it can confirm a fix after the third review.`
      : `${cause} can confirm a fix after the third review. Name yours under "validation_commands" in ${SETTINGS_FILE}.`,
  };
}

/** The `ref` that the file is to have. */
function chosenRef(current: Settings, own: Keys, flags: SettingsFlags): string | null {
  const { ledgerBranch, preset } = flags;
  if (ledgerBranch === false) return null;
  if (typeof own.ref === "string" && fullRefName(ledgerBranch ?? own.ref) === current.ref) return own.ref;
  if (ledgerBranch !== undefined) return ledgerBranch;
  if (hasCiReview(flags)) return shortRefName(current.ref ?? USUAL_LEDGER);
  if (own.ref === null || preset !== undefined) return null;
  // The workflow that the preset serves looks for its reports in the tree.
  const ref = current.ref ?? (current.preset ? null : USUAL_LEDGER);
  return ref && shortRefName(ref);
}

function agentEdits(own: Keys, typed: string | undefined): { edits: KeyEdit[]; notes: string[] } {
  const preset = typed === undefined ? null : parsePreset(typed);
  const before = isObject(own.reviewers) ? own.reviewers : {};
  const roles = preset ? ["lenses", "verifier"].filter((role) => before[role] !== presetText(preset)) : [];
  return {
    edits: roles.map((role) => [["reviewers", role], preset && presetText(preset)]),
    notes: roles
      .filter((role) => role in before)
      .map((role) => `"reviewers.${role}" was ${JSON.stringify(before[role])}.`),
  };
}

function editsFor(
  { repo, settings }: Ledger,
  own: Keys,
  ofFile: Settings,
  flags: SettingsFlags & { upgrade?: boolean },
): { edits: KeyEdit[]; notes: string[] } {
  const ref = chosenRef(settings, own, flags);
  const tests =
    flags.pullRequests && !hasCiReview(flags) && !("validation_commands" in own)
      ? testCommand(repo.root)
      : null;
  // Parallel pull requests would conflict in the preset's lists.
  const layout = flags.preset && {
    ...REVIEW_PHASE_LAYOUT,
    ...(flags.pullRequests && !ref && NO_SHARED_LISTS),
  };
  const offered = Object.entries({ ...layout, ...tests?.keys });
  const agent = agentEdits(own, flags.with);
  return {
    edits: [
      ...offered.filter(([key]) => !(key in own)).map(([key, value]): KeyEdit => [[key], value]),
      ...((flags.upgrade && !hasCiReview(flags)) || own.ref === ref
        ? []
        : [[["ref"], ref] satisfies KeyEdit]),
      ...agent.edits,
      ...Object.entries(hasCiReview(flags) ? teamKeys(ofFile) : {}).map(
        ([key, value]): KeyEdit => [[key], value],
      ),
    ],
    notes: [
      ...(tests ? [tests.note] : []),
      ...offered
        .filter(([key, value]) => key in own && !isSame(own[key], value))
        .map(
          ([key, value]) => `${SETTINGS_FILE} keeps its own "${key}", in place of ${JSON.stringify(value)}.`,
        ),
      ...agent.notes,
    ],
  };
}

/** As `checkoutSettings` will read the file, where it leaves to the repository where records go. */
async function settingsFrom(content: Buffer | null, { ref, dir }: Settings): Promise<Settings> {
  const settings = await parseSettings(content, { ref });
  return settings.ref ? settings : parseSettings(content, { dir });
}

export async function planSettings(
  ledger: Ledger,
  flags: SettingsFlags & { upgrade?: boolean },
): Promise<PlannedSettings> {
  const before = readIfPresent(join(ledger.repo.root, SETTINGS_FILE));
  // Opening the ledger has read these bytes as settings already.
  const own = (before ? await parseDocument(before, SETTINGS_FILE, "") : {}) as Keys;
  const { edits, notes } = editsFor(ledger, own, await parseSettings(before), flags);
  const unchanged = { content: before, settings: ledger.settings, hasRefKey: "ref" in own };
  if (edits.length === 0) return { ...unchanged, notes, warnings: [] };

  const edit = (text: string): string => edits.reduce((done, one) => withKey(done, ...one), text);
  if (before && !isObject(jsonIn(utf8Text(before)))) {
    const warning = `${SETTINGS_FILE} is not JSON in UTF-8, so it is kept as it is. Put these keys in it, and run the same command again: ${JSON.stringify(jsonIn(edit("{}")))}`;
    if (hasCiReview(flags)) throw refusal("invalid_input", "Nothing was written.", warning);
    return { ...unchanged, notes: [], warnings: [warning] };
  }
  const content = Buffer.from(edit(before?.toString() ?? "{}\n"));
  const settings = await settingsFrom(content, ledger.settings);
  return { content, settings, hasRefKey: unchanged.hasRefKey || !flags.upgrade, notes, warnings: [] };
}
