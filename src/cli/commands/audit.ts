import { type AuditOptions, auditLedger } from "../../audit/ledger/audit.js";
import { type CommandSpec, replyWith } from "../command.js";
import { progressBar } from "../progress-bar.js";
import { auditLines } from "../views/shared.js";

export const command: CommandSpec<AuditOptions> = {
  name: "audit",
  summary: "Check that nothing in the ledger was altered or removed",
  details:
    "It writes nothing to the repository, and runs nothing from it. It exits 1 on any problem, and 2 in a clone that lacks too much to tell, such as a shallow one.",
  examples: [
    "review-report audit",
    "review-report audit --checkpoint ../last-audit.json --save-checkpoint ../last-audit.json",
  ],
  configure: (cli) =>
    cli
      .option("--reader <name>", "git (the default), or isomorphic for a second opinion with no Git binary")
      .option("--require-signed", "every record needs a good signature, beside it or on its commit")
      .option("--allowed-signers <file>", "your own SSH allowed-signers file (implies --require-signed)")
      .option("--checkpoint <file>", "every record in this checkpoint must still be here")
      .option("--save-checkpoint <file>", "list today's records there, if the audit finds no problem"),
  async run(flags, { cwd, terminal }) {
    const bar = progressBar(terminal, "Auditing");
    return replyWith(auditLedger({ ...flags, cwd, onProgress: bar.show }).finally(bar.clear), auditLines);
  },
};
