import brief from "../../../templates/critics/fixer.md?raw";
import type { Ledger } from "../../ledger/ledger.js";
import { findDefaultBase } from "../../ledger/snapshot/base-choice.js";
import { type AnswerRules, answerSchemaFor } from "../../review/agents/agent.js";
import { agreedReviewers, requireAgreed } from "../../review/agents/agreed-reviewers.js";
import { withSubmission } from "../../review/submit/submission.js";
import { presetIn } from "../../settings/reviewers.js";
import { SETTINGS_FILE } from "../../settings/settings.js";
import { maskCredentials } from "../../util/credentials.js";
import { problemsOf, type ReviewReportError, refusal } from "../../util/errors.js";
import { requireSchema } from "../../util/schema-check.js";
import { onStop } from "../../util/stop.js";
import { count } from "../../util/text.js";
import { ContractAgents } from "./ask-agent.js";
import {
  contractCommand,
  type LoadedContract,
  loadContract,
  loadOpenContract,
  saveContract,
} from "./files.js";
import type { ModeOptions } from "./prepare.js";
import type { Contract } from "./rules/contract.js";
import { openFindings } from "./rules/readiness.js";
import { type ContractFinding, fixerAnswerSchema } from "./rules/schemas.js";
import { stampContract } from "./rules/stamp.js";
import { perfPolicy } from "./rules/validation.js";
import { type ContractVerifyOptions, type VerifiedContract, verifyIn } from "./verify.js";

export interface ContractFixOptions extends Omit<ContractVerifyOptions, keyof ModeOptions | "critics"> {
  /** Count the passes from zero again. It is for a person who has looked at what was left. */
  restart?: boolean;
}

export interface FixedContract extends VerifiedContract {
  /** The fixer's passes in this call. */
  passes: number;
  /** Its passes on this contract, earlier calls included. */
  verifyFixIterations: number;
  maxFixIterations: number;
  /** The cap is reached, and the open blockers are for a person. */
  escalated: boolean;
}

const GATE_KEYS = ["id", "type", "changeType", "perfBudgetPolicy", "confidenceScore", "cosmetic"];

/** Edits that would relax the gate rather than meet it. */
function forbiddenEdits(before: Contract, after: Contract): string[] {
  return [
    ...GATE_KEYS.filter((key) => before.fields[key] !== after.fields[key]).map((key) => `changed ${key}`),
    ...before.risks.filter((risk) => !after.risks.includes(risk)).map((risk) => `took away ${risk}`),
    ...(after.isPromoted ? ["set the status to promoted"] : []),
    ...(before.maxFixIterations === after.maxFixIterations ? [] : ["changed maxFixIterations"]),
  ];
}

function fixerFailed(loaded: LoadedContract, messages: readonly string[]): ReviewReportError {
  return refusal(
    "reviewer_failed",
    "The fixer did not do its pass. The contract is as it was before that pass.",
    `Check reviewers.fixer in ${SETTINGS_FILE}, then run \`${contractCommand("fix", loaded)}\`; or edit the contract and run \`${contractCommand("verify", loaded)}\`.`,
    messages.map((message) => ({ path: "fixer", message })),
  );
}

const EDITED_TEXT: AnswerRules<string | undefined> = {
  keys: ["contract_text"],
  schema: fixerAnswerSchema,
  read: (document) => requireSchema(fixerAnswerSchema, document, "its output", "").contract_text,
};

/** One pass over all the blockers. An edit that cannot be used is undone. */
async function runFixer(
  ledger: Ledger,
  loaded: LoadedContract,
  blockers: readonly ContractFinding[],
  pass: number,
): Promise<void> {
  const { path, contract, conventions } = loaded;
  const { fixer } = ledger.settings.reviewers;
  if (!fixer) throw fixerFailed(loaded, ["has no command"]);
  const about = { changeType: contract.changeType, perfBudgetPolicy: perfPolicy(contract, conventions) };
  const answer = presetIn(fixer) && EDITED_TEXT;
  // A preset gives the whole text back, and would put the mask in the secret's place.
  if (answer && maskCredentials(loaded.text) !== loaded.text)
    throw fixerFailed(loaded, ["was not asked, since the contract holds a secret; take that out first"]);
  const readOnly = answer && {
    contract_text: loaded.text,
    answer_schema: answerSchemaFor(fixer, answer.schema),
  };
  const request = { brief, contractId: loaded.id, path, pass, ...about, blockers, ...readOnly };
  const forgetStop = onStop({ beforeEnd: () => saveContract(loaded, loaded.text) });
  const call = { who: "The fixer", command: fixer, request, values: { contract: path }, answer };
  const outcome = await new ContractAgents(ledger).ask(call).finally(forgetStop);
  if ("answer" in outcome && outcome.answer) saveContract(loaded, outcome.answer);
  const faults = "failure" in outcome ? [outcome.failure] : [];
  try {
    const edited = await loadContract({ cwd: ledger.repo.layout.cwd, contract: path });
    faults.push(...forbiddenEdits(contract, edited.contract));
    // The count is ours, whatever the fixer wrote there.
    if (faults.length === 0)
      return saveContract(loaded, stampContract(edited.text, { verifyFixIterations: pass }));
  } catch (error) {
    faults.push(
      ...problemsOf(error).map((problem) => `left it unreadable: ${problem.path}: ${problem.message}`),
    );
  }
  saveContract(loaded, loaded.text);
  throw fixerFailed(loaded, faults);
}

/** Verifies, lets the fixer at the open blockers, and verifies again, until none is left or the cap is reached. */
export function fixContract(options: ContractFixOptions): Promise<FixedContract> {
  return withSubmission(options, async (submission) => {
    const { contract, conventions } = await loadOpenContract(options);
    const cap = contract.maxFixIterations ?? conventions.maxFixIterations;
    const earlier = options.restart ? 0 : contract.verifyFixIterations;
    const warnings = new Set<string>();
    for (let passes = 0; ; passes++) {
      const verified = await verifyIn(submission, options);
      for (const warning of verified.warnings) warnings.add(warning);
      const loaded = await loadOpenContract(options);
      const blockers = verified.promotable ? [] : openFindings(verified.findings, "blocker");
      const used = earlier + passes;
      if (blockers.length === 0 || used >= cap) {
        const escalated = blockers.length > 0;
        const next = escalated ? contractCommand("verify", loaded) : verified.next;
        const counts = { passes, verifyFixIterations: used, maxFixIterations: cap };
        return { ...verified, ...counts, escalated, warnings: [...warnings], next };
      }
      options.onProgress?.(`Fix pass ${used + 1} of ${cap}: ${count(blockers.length, "blocker")}.`);
      const agreed = await agreedReviewers(
        submission.ledger,
        (await findDefaultBase(submission.ledger.repo, null)).defaultBase,
      );
      const { fixer } = agreed.ledger.settings.reviewers;
      if (fixer && !options.trustBranch)
        await requireAgreed(
          agreed,
          [["fixer", fixer]],
          contractCommand("fix", loaded, { "trust-branch": true }),
        );
      await runFixer(agreed.ledger, loaded, blockers, used + 1);
    }
  });
}
