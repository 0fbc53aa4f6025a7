import { jsonSchema, SCHEMA_NAMES } from "../../upkeep/schemas.js";
import { type CommandSpec, replyWith } from "../command.js";
import { jsonLines } from "../views.js";

export const command: CommandSpec = {
  name: "schema",
  summary: "Print a JSON Schema",
  examples: ["review-report schema result"],
  configure: (cli) => cli.argument("<name>", SCHEMA_NAMES.join(", ")),
  run: (_flags, { args: [name = ""] }) => replyWith(Promise.resolve(jsonSchema(name)), jsonLines),
};
