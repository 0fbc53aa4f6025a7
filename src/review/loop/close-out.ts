// The planner's step "validate fix 3". Tests that the fix has just passed are not run again.

import { join } from "node:path";
import type { NextAction } from "../../gate/next/actions.js";
import { commandLine } from "../../util/text.js";
import { type Validated, validateWith } from "../fix/validate.js";
import { askedWith } from "../target/asked.js";
import type { Crew } from "./crew.js";
import { runsOn } from "./notes.js";
import { Stopped } from "./outcome.js";
import type { Standing } from "./standing.js";
import { asValidation, testCommit } from "./tests.js";

/** `ID=PATH`. That a fix in another file mends a blocker is a claim, and the loop makes none that the fixer has not. */
function claimFor({ view, fix, status }: Standing, id: string): string {
  const landed = fix?.commit ? fix.attempts.at(-1) : undefined;
  const claim = landed?.answer.fixed_elsewhere.find(
    (one) => one.id === id && landed.changes.some(({ path }) => path === one.path),
  );
  if (claim) return `${id}=${join(view.ledger.repo.root, claim.path)}`;
  const [next = "", ...alternatives] = [...status.alternatives, status.next];
  const reason = `No review is left, and the file of the blocker ${id} has not changed.`;
  throw new Stopped("needs_person", reason, { next, next_by: "person", alternatives });
}

export function closeOut(
  standing: Standing,
  action: NextAction & { do: "validate" },
  { tests }: Crew,
): Promise<Validated> {
  const { view, fix, wider } = standing;
  const fixed = action.fixedElsewhere.map((id) => claimFor(standing, id));
  const options = { ...askedWith(view.asked, wider).options, command: action.command ?? tests[0], fixed };
  return validateWith(options, async (now, { argv, snapshotHash }) => {
    const known = runsOn(fix, now).filter(({ command }) => command === commandLine(argv));
    const [run] = known.length > 0 ? known : await testCommit(now, now.capture.head ?? "", [argv]);
    if (run?.outcome === "passed") return { validation: asValidation(run, snapshotHash), after: now };
    throw new Stopped("tests_failed", `The fix after review 3 fails \`${commandLine(argv)}\`.`, {
      test_output: run?.output,
    });
  });
}
