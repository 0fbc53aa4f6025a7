import { type Command, InvalidArgumentError } from "commander";
import { type CommandSpec, replyWith } from "../../cli/command.js";
import { addDestinationFlags, resultInput, TRUST_BRANCH_HELP } from "../../cli/flags.js";
import { printProgress } from "../../cli/output.js";
import type { Terminal } from "../../cli/terminal.js";
import { jsonLines } from "../../cli/views/shared.js";
import { type CloseFindingsOptions, closeContractFindings, promoteContract } from "./decide.js";
import { type ContractFixOptions, fixContract } from "./fix.js";
import {
  type ContractPlanOptions,
  checkContract,
  checkContractFindings,
  contractCost,
  planContract,
} from "./inspect.js";
import { type ContractVerifyOptions, verifyContract } from "./verify.js";
import {
  checkLines,
  costLines,
  findingsCheckLines,
  fixLines,
  planLines,
  promotionLines,
  standingLines,
  verifyLines,
} from "./views.js";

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

function progress(terminal: Terminal, json: boolean): Pick<ContractVerifyOptions, "onProgress"> {
  return json ? {} : { onProgress: (line) => printProgress(terminal, line) };
}

const CRITIC_HELP = "take this critic's answer from a file (repeats)";

const check: CommandSpec = {
  name: "check",
  summary: "Run the deterministic checks, and write nothing",
  details: "It exits 1 when there are blockers, and 2 when the contract cannot be read.",
  examples: ["review-report contract check SC-005"],
  configure: takeContract,
  run: (_flags, { cwd, args: [contract = ""] }) =>
    replyWith(checkContract({ cwd, contract }), checkLines, ({ readiness }) => readiness.promotable),
};

const plan: CommandSpec<ContractPlanOptions> = {
  name: "plan",
  summary: "Show which critics a verify would run, reuse or skip, and why",
  examples: ["review-report contract plan SC-005", "review-report contract plan SC-005 --requests --json"],
  configure: (cli) =>
    takeModes(cli).option("--requests", "print the plan as JSON, with each critic's request"),
  run: (flags, { cwd, args: [contract = ""] }) =>
    replyWith(planContract({ ...flags, cwd, contract }), flags.requests ? jsonLines : planLines),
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
  async run(flags, { cwd, args: [file = ""], terminal }) {
    const checked = checkContractFindings({ ...flags, ...(await resultInput(file, cwd, terminal)) });
    return replyWith(checked, findingsCheckLines, ({ valid }) => valid);
  },
};

const verify: CommandSpec<{ critic?: [string, string][] }> = {
  name: "verify",
  summary: "Run the checks and the planned critics, and record the outcome",
  details:
    "It writes the two findings files, stamps the contract, and keeps a full verify in the ledger. It exits 1 when blockers are open, and 5 when a planned critic gives no valid answer.",
  examples: [
    "review-report contract verify SC-005",
    "review-report contract verify SC-005 --fast --critic edge-cases=ec.json --critic security=sec.json",
  ],
  configure: (cli) =>
    addDestinationFlags(
      takeModes(cli)
        .option("--critic <name=file>", CRITIC_HELP, answerFile)
        .option("--trust-branch", TRUST_BRANCH_HELP),
    ),
  run({ critic: critics, ...flags }, { cwd, json, args: [contract = ""], terminal }) {
    const verified = verifyContract({ ...flags, cwd, contract, critics, ...progress(terminal, json) });
    return replyWith(
      verified,
      verifyLines,
      ({ promotable, openBlockers }) => promotable || openBlockers === 0,
    );
  },
};

const CLOSINGS = {
  acknowledge: ["acknowledged", "Accept findings as they are", "Rare, and harmless"],
  dismiss: ["dismissed", "Close findings that are mistaken", "AC3 covers this"],
} as const;

function closing(name: keyof typeof CLOSINGS): CommandSpec<CloseFindingsOptions> {
  const [status, summary, example] = CLOSINGS[name];
  return {
    name,
    summary,
    details: "The finding stays closed in later runs, whatever its number then.",
    examples: [`review-report contract ${name} SC-005 EC-002 --owner "Team lead" --rationale "${example}"`],
    configure: (cli) =>
      addDestinationFlags(
        takeContract(cli)
          .argument("<finding...>", "ids from the last verify")
          .requiredOption("--owner <name>", "the person who answers for this (required)")
          .requiredOption("--rationale <text>", "why (required)"),
      ),
    run: (flags, { cwd, args: [contract = "", ...findings] }) =>
      replyWith(closeContractFindings({ ...flags, cwd, contract, findings, status }), (standing) =>
        standingLines(standing, [`Now ${status}: ${findings.join(", ")}`]),
      ),
  };
}

const closings = [closing("acknowledge"), closing("dismiss")];

const promote: CommandSpec = {
  name: "promote",
  summary: "Mark a contract promoted, if a fresh full verify has no open blocker",
  details:
    "It exits 1 when blockers are open, 2 without a full verify, and 4 when the verify is out of date.",
  examples: ["review-report contract promote SC-005"],
  configure: takeContract,
  run: (_flags, { cwd, args: [contract = ""] }) =>
    replyWith(promoteContract({ cwd, contract }), promotionLines, ({ promoted }) => promoted),
};

const fix: CommandSpec<ContractFixOptions> = {
  name: "fix",
  summary: "Verify and let the fixer edit, until no blocker is left or the cap is reached",
  details:
    "The cap is maxFixIterations, 3 by default, and counts earlier calls. It exits 1 when blockers remain.",
  examples: ["review-report contract fix SC-005"],
  configure: (cli) =>
    addDestinationFlags(
      takeContract(cli)
        .option("--restart", "count the passes from zero again")
        .option("--trust-branch", TRUST_BRANCH_HELP),
    ),
  run(flags, { cwd, json, args: [contract = ""], terminal }) {
    const fixed = fixContract({ ...flags, cwd, contract, ...progress(terminal, json) });
    return replyWith(fixed, fixLines, ({ promotable }) => promotable);
  },
};

const cost: CommandSpec = {
  name: "cost",
  summary: "Sum the tokens that critics reported",
  examples: ["review-report contract cost", "review-report contract cost SC-005"],
  configure: (cli) => cli.argument("[contract]", "an id or a path (default: every contract)"),
  run: (_flags, { cwd, args: [contract] }) => replyWith(contractCost({ cwd, contract }), costLines),
};

export const command: CommandSpec = {
  name: "contract",
  summary: "Review a contract: a change's specification, before it is built",
  details:
    "Contracts are Markdown files in .manifest/contracts/. Critics review one, and the fixer edits it; each is an agent or a command of your own.",
  examples: [
    "review-report contract check SC-005",
    "review-report contract verify SC-005",
    "review-report contract promote SC-005",
  ],
  subcommands: [check, plan, checkFindings, verify, ...closings, promote, fix, cost],
};
