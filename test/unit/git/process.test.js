import { describe, expect, test } from "vitest";
import { gitFailure } from "../../../src/git/process.js";

describe("faults leave the report pending, and use no review", () => {
  test("Git's own complaint of a full disk gets the hint about space", () => {
    const said = "fatal: unable to write loose object file: No space left on device";
    expect(gitFailure(["unpack-objects"], said).hint).toContain("df -h");
    expect(gitFailure(["unpack-objects"], "fatal: bad object").hint).toContain("git status");
  });
});
