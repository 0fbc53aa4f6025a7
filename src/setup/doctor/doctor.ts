import { checkoutSettings } from "../../ledger/checkout-settings.js";
import { openLedger, type RepositoryOptions, withRepository } from "../../ledger/ledger.js";
import { forgoIndex } from "../../ledger/read/index-table.js";
import { chooseRemote } from "../../ledger/write/destination.js";
import { DEFAULT_SETTINGS, REVIEW_WORKFLOW_FILES } from "../../settings/settings.js";
import { ReviewReportError, unlessFailing, withSystemCode } from "../../util/errors.js";
import { presentHost } from "../init-workflow.js";
import { checkAgent } from "./agent.js";
import { type Diagnosis, type DoctorCheck, problem, type Remark } from "./checks.js";
import { checkGit } from "./git.js";
import { checkHooks } from "./hooks.js";
import { checkHost } from "./host.js";
import { checkPin } from "./pin.js";
import { checkRecords } from "./records.js";
import { checkSettings } from "./settings.js";

/** A failure that the tool knows. Any other is a bug, and is thrown on. */
function knownFailure(thrown: unknown): ReviewReportError {
  const error = withSystemCode(thrown);
  if (error instanceof ReviewReportError) return error;
  throw error;
}

/** Looks for what a user would otherwise find out late. It writes nothing, fetches nothing, and starts no agent. */
export function diagnose(options: RepositoryOptions = {}): Promise<Diagnosis> {
  return withRepository(options, async (repo) => {
    const { root } = repo;
    forgoIndex(repo);
    const settings = await checkoutSettings(repo).catch(knownFailure);
    const isReadable = !(settings instanceof ReviewReportError);
    const ledger = await openLedger(repo, isReadable ? settings : DEFAULT_SETTINGS);
    const remote = await unlessFailing("invalid_input", chooseRemote(ledger, undefined), null);

    const checks: DoctorCheck[] = [];
    // One check that fails must not hide the others.
    const add = async (topic: DoctorCheck["topic"], checking: Promise<Remark[]>): Promise<void> => {
      const remarks = await checking.catch((thrown: unknown) => {
        const { message, hint } = knownFailure(thrown);
        return [problem(`This could not be checked. ${message} ${hint}`)];
      });
      checks.push(...remarks.map((remark) => ({ topic, ...remark })));
    };
    await add("git", checkGit(ledger));
    await add("settings", checkSettings(ledger, root, isReadable ? null : settings));
    // Where CI does the review, a clone needs neither hooks nor an agent.
    const reviewingHost = presentHost(root, REVIEW_WORKFLOW_FILES);
    if (!reviewingHost) await add("hooks", checkHooks(ledger));
    // These would be judged by settings that nobody chose.
    if (isReadable) {
      if (!reviewingHost) await add("agent", checkAgent(ledger));
      await add("pin", checkPin(ledger, remote));
      if (reviewingHost) await add("host", checkHost(ledger, reviewingHost));
      await add("records", checkRecords(ledger, remote));
    }
    return { ok: checks.every(({ status }) => status !== "problem"), checks };
  });
}
