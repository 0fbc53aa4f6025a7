import { describe, expect, test } from "vitest";
import { gitFailure } from "../../../src/git/process.js";

describe("faults leave the report pending, and use no review", () => {
  test("Git's own complaint of a full disk gets the hint about space", () => {
    const said = "fatal: unable to write loose object file: No space left on device";
    expect(gitFailure(["unpack-objects"], said).hint).toContain("df -h");
    expect(gitFailure(["unpack-objects"], "fatal: bad object").hint).toContain("git status");
  });

  test("only a Git that is absent or lacks a flag gets the hint about its version", () => {
    const isBlamed = (said) => gitFailure(["cat-file"], said).hint.includes("2.39");
    const own = ["spawn git ENOENT", "error: unknown option `batch-command'\nusage: git cat-file"];
    const others = ["fatal: bad object", "fatal: unable to write new index file", "it ended with SIGKILL"];
    expect([...own, ...others].filter(isBlamed)).toEqual(own);
  });
});
