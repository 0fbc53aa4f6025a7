// Outside programs, which a new machine may lack. The tests take only Node, Git and a POSIX shell with its tools for granted.
import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { delimiter, join } from "node:path";
import { onTestFinished, TestRunner, vi } from "vitest";
import which from "which";
import { scratch } from "./repo.js";

/** Skips the running test, naming the program, or fails it where `.ci/run` has promised them all. */
export function lacks(name) {
  const reason = `needs ${name}, which is not on PATH`;
  if (process.env.REQUIRE_PROGRAMS) throw new Error(`This test ${reason}. Have .ci/run install it.`);
  TestRunner.getCurrentTest().context.skip(reason);
}

export function needs(...names) {
  for (const name of names) if (!which.sync(name, { nothrow: true })) lacks(name);
}

/** Gives the running test a Git of version 2.`minor` or later: the one on PATH, else the one at `NEWER_GIT`. */
export function needsGit(minor) {
  const isRecent = (git) => {
    const [major, own] = String(spawnSync(git, ["--version"]).stdout).match(/\d+/g) ?? [];
    return major > 2 || own >= minor;
  };
  const git =
    [which.sync("git"), process.env.NEWER_GIT ?? []].flat().find(isRecent) ?? lacks(`Git 2.${minor}`);
  const bin = scratch();
  symlinkSync(git, join(bin, "git"));
  vi.stubEnv("PATH", bin + delimiter + process.env.PATH);
  onTestFinished(() => vi.unstubAllEnvs());
}
