import { type Command, InvalidArgumentError } from "commander";
import { closeContractFindings, promoteContract } from "../../contract/decide.js";
import { type ContractFixOptions, fixContract } from "../../contract/fix.js";
import {
  type ContractPlanOptions,
  checkContract,
  checkContractFindings,
  contractCost,
  planContract,
} from "../../contract/inspect.js";
import { verifyContract } from "../../contract/verify.js";
import type { DestinationOptions } from "../../ledger/write/destination.js";
import { count } from "../../support/text.js";
import type { CommandSpec } from "../command.js";
import {
  checkLines,
  costLines,
  fixLines,
  planLines,
  promotionLines,
  standingLines,
  verifyLines,
} from "../contract-views.js";
import { addDestinationFlags, resultInput } from "../flags.js";
import { printProgress, problemLines } from "../output.js";

function takeContract(cli: Command): Command {
  return cli.argument("<contract>", "an id in .manifest/contracts/, or a path");
}

function takeModes(cli: Command): Command {
  return takeContract(cli)
    .option("--fast", "edge-cases and security only; cannot be promoted")
    .option("--force", "reuse nothing (it outranks --fast)");
}

function answerFile(value: string, earlier: [string, string][] = []): [string, string][] {
  const [, name, file] = /^([^=]+)=(.+)$/s.exec(value) ?? [];
  if (!name || !file) throw new InvalidArgumentError("It must be NAME=FILE, as in security=answer.json.");
  return [...earlier, [name, file]];
}

const check: CommandSpec = {
  name: "check",
  summary: "Run the deterministic checks, and write nothing",
  details: "It exits 1 when there are blockers, and 2 when the contract cannot be read.",
  examples: ["review-report contract check SC-005"],
  configure: takeContract,
  async run(_flags, { cwd, args: [contract = ""] }) {
    const checked = await checkContract({ cwd, contract });
    return { json: checked, ok: checked.readiness.promotable, lines: () => checkLines(checked) };
  },
};

const plan: CommandSpec<ContractPlanOptions> = {
  name: "plan",
  summary: "Show which critics a verify would run, reuse or skip, and why",
  examples: ["review-report contract plan SC-005", "review-report contract plan SC-005 --requests --json"],
  configure: (cli) =>
    takeModes(cli).option("--requests", "print the plan as JSON, with each critic's request"),
  async run(flags, { cwd, args: [contract = ""] }) {
    const planned = await planContract({ ...flags, cwd, contract });
    return {
      json: planned,
      lines: () => (flags.requests ? JSON.stringify(planned, null, 2).split("\n") : planLines(planned)),
    };
  },
};

const checkFindings: CommandSpec<{ contract?: string; critic?: string }> = {
  name: "check-findings",
  summary: "Check a critic's answer against the strict schema",
  details: "It mends nothing. It exits 1 when the answer is invalid, and lists every problem.",
  examples: ["review-report contract check-findings answer.json --critic security --contract SC-005"],
  configure: (cli) =>
    cli
      .argument("<file>", "a JSON file, or - for standard input")
      .option("--critic <name>", "also require that every finding is this critic's, and open")
      .option("--contract <contract>", "also require that every fragment is in this contract"),
  async run(flags, { cwd, args: [file = ""] }) {
    const checked = await checkContractFindings({ ...flags, ...(await resultInput(file, cwd)) });
    const { valid, problems } = checked;
    return {
      json: checked,
      ok: valid,
      lines: () =>
        valid
          ? [`Valid: ${count(checked.count, "finding")}.`]
          : [`Invalid: ${count(problems.length, "problem")}.`, ...problemLines(problems)],
    };
  },
};

const verify: CommandSpec<{ critic?: [string, string][] }> = {
  name: "verify",
  summary: "Run the checks and the planned critics, and record the outcome",
  details:
    "It writes the two findings files, stamps the contract, and retains a full verify in the ledger. It exits 1 when blockers are open, and 5 when a planned critic gives no valid answer.",
  examples: [
    "review-report contract verify SC-005",
    "review-report contract verify SC-005 --fast --critic edge-cases=ec.json --critic security=sec.json",
  ],
  configure: (cli) =>
    addDestinationFlags(
      takeModes(cli).option(
        "--critic <name=file>",
        "take this critic's answer from a file (repeats)",
        answerFile,
      ),
    ),
  async run({ critic, ...flags }, { cwd, json, args: [contract = ""] }) {
    const verified = await verifyContract({
      ...flags,
      cwd,
      contract,
      critics: critic,
      onProgress: json ? undefined : printProgress,
    });
    return {
      json: verified,
      ok: verified.promotable || verified.openBlockers === 0,
      lines: () => verifyLines(verified),
    };
  },
};

interface DecisionFlags extends DestinationOptions {
  owner: string;
  rationale: string;
}

function closing(
  name: string,
  status: "acknowledged" | "dismissed",
  summary: string,
  example: string,
): CommandSpec<DecisionFlags> {
  return {
    name,
    summary,
    details: "The finding stays closed in later runs, whatever its number then.",
    examples: [
      `review-report contract ${name} SC-005 EC-002 --owner "Product owner" --rationale "${example}"`,
    ],
    configure: (cli) =>
      addDestinationFlags(
        takeContract(cli)
          .argument("<finding...>", "ids from the last verify")
          .requiredOption("--owner <name>", "the person who answers for this (required)")
          .requiredOption("--rationale <text>", "why (required)"),
      ),
    async run(flags, { cwd, args: [contract = "", ...findings] }) {
      const standing = await closeContractFindings({ ...flags, cwd, contract, findings, status });
      return {
        json: standing,
        lines: () => standingLines(standing, [`Now ${status}: ${findings.join(", ")}`]),
      };
    },
  };
}

const promote: CommandSpec = {
  name: "promote",
  summary: "Mark a contract promoted, if a fresh full verify has no open blocker",
  details:
    "It exits 1 when blockers are open, 2 without a full verify, and 4 when the verify is out of date.",
  examples: ["review-report contract promote SC-005"],
  configure: takeContract,
  async run(_flags, { cwd, args: [contract = ""] }) {
    const promotion = await promoteContract({ cwd, contract });
    return { json: promotion, ok: promotion.promoted, lines: () => promotionLines(promotion) };
  },
};

const fix: CommandSpec<ContractFixOptions> = {
  name: "fix",
  summary: "Verify and let the fixer edit, until no blocker is left or the cap is reached",
  details:
    "The cap is maxFixIterations, 3 by default, and counts earlier calls. It exits 1 when blockers remain.",
  examples: ["review-report contract fix SC-005"],
  configure: (cli) =>
    addDestinationFlags(takeContract(cli).option("--restart", "count the passes from zero again")),
  async run(flags, { cwd, json, args: [contract = ""] }) {
    const fixed = await fixContract({
      ...flags,
      cwd,
      contract,
      onProgress: json ? undefined : printProgress,
    });
    return { json: fixed, ok: fixed.promotable, lines: () => fixLines(fixed) };
  },
};

const cost: CommandSpec = {
  name: "cost",
  summary: "Sum the tokens that critics reported",
  examples: ["review-report contract cost", "review-report contract cost SC-005"],
  configure: (cli) => cli.argument("[contract]", "an id or a path (default: every contract)"),
  async run(_flags, { cwd, args: [contract] }) {
    const summed = await contractCost({ cwd, contract });
    return { json: summed, lines: () => costLines(summed) };
  },
};

export const command: CommandSpec = {
  name: "contract",
  summary: "Verify a contract: deterministic checks, planned critics and a computed gate",
  details:
    "Contracts are Markdown files in .manifest/contracts/. Critics and the fixer are your own commands.",
  examples: [
    "review-report contract check SC-005",
    "review-report contract verify SC-005",
    "review-report contract promote SC-005",
  ],
  subcommands: [
    check,
    plan,
    checkFindings,
    verify,
    closing("acknowledge", "acknowledged", "Accept findings as they are", "Rare, and harmless"),
    closing("dismiss", "dismissed", "Close findings that are mistaken", "AC3 covers this"),
    promote,
    fix,
    cost,
  ],
};
