import { basename } from "node:path";
import type { Ledger } from "../../ledger/ledger.js";
import type { Base } from "../../ledger/snapshot/base.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import { LENSES } from "../../records/findings.js";
import {
  lensesWithoutCommand,
  PRESET_FORMS,
  PRESET_NAMES,
  parsePreset,
  presetIn,
  presetText,
  type ReviewerCommand,
} from "../../settings/reviewers.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { mention } from "../../util/commands/spell.js";
import { invalidValue, refusal } from "../../util/errors.js";
import { shorten } from "../../util/text.js";
import { type AgreedReviewers, requireAgreed } from "../agents/agreed-reviewers.js";
import { installCommand, installedAgents, missingAgent } from "../agents/presets/all.js";
import { rememberedAgent } from "../agents/remembered-agent.js";
import type { TargetView } from "../target/view.js";
import type { Reviewer } from "./roles.js";
import { isAnalyser } from "./roles.js";

/** Who does a review. */
export interface ReviewerConfig {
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

interface Choice {
  with?: string;
  quick?: boolean;
}

/** The command of every lens, if they have the same. */
export function soleReviewer(reviewers: readonly Reviewer[]): ReviewerCommand | undefined {
  const commands = reviewers.filter(({ role }) => role !== "advisory").map(({ command }) => command);
  return new Set(commands.map((command) => JSON.stringify(command))).size === 1 ? commands[0] : undefined;
}

/** It starts nothing, and refuses an agent that is not installed. */
export async function chooseReviewers(
  { repo, settings: { reviewers: set } }: Ledger,
  { with: named, quick }: Choice,
  retyped: (changed: Choice) => string,
): Promise<ReviewerConfig> {
  const repeat = (agent: string): string => retyped({ with: agent });
  const typed = named ?? (lensesWithoutCommand(set).length > 0 ? rememberedAgent(repo) : undefined);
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
    const own = `Commands of your own go in ${SETTINGS_FILE}; ${mention("run", { help: true })} has an example.`;
    const problems = missing.map((lens) => ({ path: `reviewers.${lens}`, message }));
    const summary = "No reviewer is set up: name an agent with --with, or set `reviewers`.";
    throw refusal("invalid_input", summary, `${agentAdvice(repeat)} ${own}`, problems);
  }

  const reviewers = LENSES.map(
    (role): Reviewer => ({ role, command: preset ?? set[role] ?? set.lenses ?? [] }),
  );
  if (quick && !soleReviewer(reviewers))
    throw invalidValue(
      "--quick",
      "needs one reviewer for all the questions, and the settings name several",
      `Run \`${retyped({ quick: undefined })}\`.`,
    );
  // A linter is no hunt for bugs, so an agent does that beside it.
  const agent = reviewers.find(({ command }) => presetIn(command))?.command;
  if (agent && !presetIn(set.advisory ?? [])) reviewers.push({ role: "advisory", command: agent });
  if (set.advisory) reviewers.push({ role: "advisory", command: set.advisory });
  const verifier = preset ?? set.verifier;
  const absent = missingAgent([...reviewers.map(({ command }) => command), verifier ?? []]);
  if (absent) {
    const other = installedAgents().length > 0 ? ` ${agentAdvice(repeat)}` : "";
    throw invalidValue(preset ? "--with" : "reviewers", absent.message, absent.hint + other);
  }
  return { preset, reviewers, verifier };
}

/** The base whose settings name the reviewers. Neither the checkout's own `base` setting nor a branch beneath it must choose them. */
export async function baseThatNamesReviewers({
  ledger,
  delivery,
  hasDefaultBase,
  asked,
  work,
}: TargetView): Promise<Base | undefined> {
  const isChosen =
    asked.given.base !== undefined || (!hasDefaultBase && delivery?.base.name !== (await work()).base?.name);
  if (delivery?.base.isBranch && isChosen) return delivery.base;
  return (await findDefaultBase(ledger.repo, null)).defaultBase ?? delivery?.base;
}

export function everyRole(
  reviewers: readonly Reviewer[],
  verifier: ReviewerCommand | undefined,
): { role: string; command: ReviewerCommand }[] {
  return [...reviewers, ...(verifier ? [{ role: "verifier", command: verifier }] : [])];
}

export interface VettedReviewers {
  reviewers: Reviewer[];
  /** The roles whose command the base has not agreed to. */
  unagreed: string[];
  warnings: string[];
}

/** `trusting` is the command that would start the branch's own commands, or null when that was typed. */
export async function vetReviewers(
  config: ReviewerConfig,
  agreed: AgreedReviewers,
  trusting: string | null,
): Promise<VettedReviewers> {
  const warnings: string[] = [];
  let { reviewers } = config;
  // `--with` works on any branch, so it goes on without such a command.
  const { advisory } = agreed.ledger.settings.reviewers;
  const doubt = config.preset && trusting && advisory && (await agreed.doubtAbout(advisory));
  if (doubt) {
    reviewers = reviewers.filter((one) => !isAnalyser(one));
    warnings.push(`reviewers.advisory was not run: ${doubt}. --trust-branch starts it.`);
  }
  const all = everyRole(reviewers, config.verifier);
  if (trusting)
    await requireAgreed(
      agreed,
      all.map(({ role, command }) => [role, command]),
      trusting,
    );

  const unagreed: string[] = [];
  for (const { role, command } of all) if (await agreed.isUnagreed(command)) unagreed.push(role);
  for (const name of PRESET_NAMES)
    if (all.some(({ command }) => Array.isArray(command) && basename(command[0] ?? "") === name))
      warnings.push(
        `The settings start ${name} with arguments of their own, so the branch's agent settings and memory files may steer it. The tool's own arguments prevent that: write "${name}" in place of the list.`,
      );
  return { reviewers, unagreed, warnings };
}
