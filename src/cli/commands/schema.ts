import { jsonSchema, schemaNames } from "../../review/input/schemas.js";
import { type CommandSpec, replyWith } from "../command.js";
import { jsonLines } from "../views/shared.js";

export const command: CommandSpec<{ strict?: boolean }> = {
  name: "schema",
  summary: "Print the JSON Schema of an input or a record",
  examples: ["review-report schema result", "review-report schema lens-answer --strict"],
  configure: (cli) =>
    cli
      .argument("<name>", schemaNames().join(", "))
      .option("--strict", "for a model's structured output: every key is required, and null means not given"),
  run: ({ strict }, { args: [name = ""] }) =>
    replyWith(Promise.resolve(jsonSchema(name, { strict })), jsonLines),
};
