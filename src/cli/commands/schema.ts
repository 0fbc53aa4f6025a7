import { jsonSchema, SCHEMA_NAMES } from "../../upkeep/schemas.js";
import type { CommandSpec } from "../command.js";

export const command: CommandSpec = {
  name: "schema",
  summary: "Print a JSON Schema",
  examples: ["review-report schema result"],
  configure: (cli) => cli.argument("<name>", SCHEMA_NAMES.join(", ")),
  async run(_flags, { args: [name = ""] }) {
    const schema = jsonSchema(name);
    return { json: schema, lines: () => JSON.stringify(schema, null, 2).split("\n") };
  },
};
