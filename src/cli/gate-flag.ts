import { InvalidArgumentError, Option } from "commander";
import { foldKeyword } from "../support/schema-check.js";

/** `--gate`, in any letter case. The first of `gates` is the default. */
export function gateFlag(gates: readonly [string, ...string[]]): Option {
  return new Option("--gate <name>", `the kind of review: ${gates.join(", ")}`)
    .default(gates[0])
    .argParser((typed) => {
      const gate = gates.find((name) => foldKeyword(name) === foldKeyword(typed));
      if (gate) return gate;
      throw new InvalidArgumentError(`Allowed: ${gates.join(", ")}.`);
    });
}
