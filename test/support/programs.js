// Outside programs, which a new machine may lack. The tests take only Node, Git and a POSIX shell with its tools for granted.
import { TestRunner } from "vitest";
import which from "which";

/** Skips the running test, naming the program, or fails it where `.ci/run` has promised them all. */
export function lacks(name) {
  const reason = `needs ${name}, which is not on PATH`;
  if (process.env.REQUIRE_PROGRAMS) throw new Error(`This test ${reason}. Have .ci/run install it.`);
  TestRunner.getCurrentTest().context.skip(reason);
}

export function needs(...names) {
  for (const name of names) if (!which.sync(name, { nothrow: true })) lacks(name);
}
