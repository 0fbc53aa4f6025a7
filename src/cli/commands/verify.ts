import { verifyEnvelope, verifyRecord } from "../../audit/verify.js";
import { seeHelp } from "../../util/commands/hints.js";
import { invalidValue } from "../../util/errors.js";
import { type CommandSpec, replyWith } from "../command.js";
import { resultInput } from "../flags.js";
import { auditLines } from "../views/shared.js";

export const command: CommandSpec<{ envelope?: string }> = {
  name: "verify",
  summary: "Check that one record is intact, or that a saved receipt is true",
  details: "It exits 1 when the record was altered, or Git does not hold what the receipt says.",
  examples: ["review-report verify 3fa9c1", "review-report verify --envelope envelope.json"],
  configure: (cli) =>
    cli
      .argument("[record]", "a path, or the start of a SHA-256")
      .option("--envelope <file>", "the receipt that `write --json` printed, or - for standard input"),
  async run({ envelope: file }, { cwd, args: [record], terminal }) {
    if (record !== undefined && file === undefined)
      return replyWith(verifyRecord({ cwd, record }), auditLines);
    if (record !== undefined || file === undefined)
      throw invalidValue("usage", "give either a record or --envelope", seeHelp("verify"));
    const { result: envelope, resultFile: envelopeFile } = await resultInput(file, cwd, terminal);
    return replyWith(verifyEnvelope({ cwd, envelope, envelopeFile }), auditLines);
  },
};
