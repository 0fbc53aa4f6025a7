import { basename } from "node:path";
import type { Ledger } from "../../ledger/ledger.js";
import { readableSettingsAt } from "../../ledger/read/agreed-settings.js";
import { LENSES } from "../../record/findings.js";
import { installCommand, installedAgents, missingAgent } from "../../runner/presets.js";
import {
  lensesWithoutCommand,
  PRESET_FORMS,
  PRESET_NAMES,
  parsePreset,
  presetText,
  type ReviewerCommand,
} from "../../settings/reviewers.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { invalidValue, refusal } from "../../support/errors.js";
import { shorten, sortedJson } from "../../support/text.js";
import type { TargetView } from "../../target/view.js";
import type { Role } from "./request.js";

export interface Reviewer<R extends Role = Exclude<Role, "verifier">> {
  role: R;
  command: ReviewerCommand;
}

/** Who does a review. */
export interface Staff {
  /** What `--with` names, spelled the usual way. */
  preset: string | undefined;
  reviewers: Reviewer[];
  verifier: ReviewerCommand | undefined;
}

/** How to go on with an agent that is there. `repeat` gives the command that was typed, with `--with` and this name. */
function agentAdvice(repeat: (agent: string) => string): string {
  const found = installedAgents();
  if (found.length > 0)
    return `Found on PATH: ${found.join(", ")}. None was started. Run ${found.map((name) => `\`${repeat(name)}\``).join(" or ")}.`;
  return `None of ${PRESET_NAMES.join(", ")} is on PATH. Install one, as with \`${installCommand("claude")}\`, sign in to it, and run \`${repeat("claude")}\`.`;
}

/** It starts nothing, and refuses an agent that is not installed. */
export async function chooseStaff(
  { settings: { reviewers: set } }: Ledger,
  typed: string | undefined,
  repeat: (agent: string) => string,
): Promise<Staff> {
  const parsed = typed === undefined ? undefined : parsePreset(typed);
  if (parsed === null)
    throw invalidValue(
      "--with",
      `is "${shorten(typed ?? "", 60)}"; allowed: ${PRESET_FORMS}`,
      agentAdvice(repeat),
    );
  const preset = parsed && presetText(parsed);
  const missing = preset ? [] : lensesWithoutCommand(set);
  if (missing.length > 0) {
    const message = "has no command, nor has reviewers.lenses";
    const own = `Commands of your own go in ${SETTINGS_FILE}; \`review-report run --help\` has an example.`;
    const problems = missing.map((lens) => ({ path: `reviewers.${lens}`, message }));
    const summary = "Each lens needs a reviewer: name an agent with --with, or set `reviewers`.";
    throw refusal("invalid_input", summary, `${agentAdvice(repeat)} ${own}`, problems);
  }

  const reviewers = LENSES.map(
    (role): Reviewer => ({ role, command: preset ?? set[role] ?? set.lenses ?? [] }),
  );
  if (set.advisory) reviewers.push({ role: "advisory", command: set.advisory });
  const verifier = preset ?? set.verifier;
  const absent = missingAgent([...reviewers.map(({ command }) => command), verifier ?? []]);
  if (absent) {
    const other = installedAgents().length > 0 ? ` ${agentAdvice(repeat)}` : "";
    throw invalidValue(preset ? "--with" : "reviewers", absent.message, absent.hint + other);
  }
  return { preset, reviewers, verifier };
}

/** `--with` is for any branch, so it starts no command that only the branch's own settings name. */
export async function vetStaff(
  staff: Staff,
  view: TargetView,
): Promise<{ reviewers: Reviewer[]; warnings: string[] }> {
  const { advisory } = view.ledger.settings.reviewers;
  const base = view.delivery?.base.commit;
  if (staff.preset && advisory && base) {
    const agreed = (await readableSettingsAt(view.ledger.repo, base)).reviewers.advisory;
    if (sortedJson(agreed) !== sortedJson(advisory)) {
      const warning =
        "reviewers.advisory was not run: --with starts it only when the base's settings have the same command.";
      return { reviewers: staff.reviewers.filter(({ role }) => role !== "advisory"), warnings: [warning] };
    }
  }
  const commands = [...staff.reviewers.map(({ command }) => command), staff.verifier ?? []];
  const unguarded = PRESET_NAMES.filter((name) =>
    commands.some((command) => Array.isArray(command) && basename(command[0] ?? "") === name),
  );
  const warnings = unguarded.map(
    (name) =>
      `The settings start ${name} with arguments of their own, so the branch's agent settings and memory files may steer it. The preset prevents that: write "${name}" in place of the list.`,
  );
  return { reviewers: staff.reviewers, warnings };
}
