import { expect, test } from "vitest";
import { DEFAULT_SETTINGS } from "../../../src/settings/settings.ts";
import { teamKeys, teamWarnings } from "../../../src/setup/init-team.ts";

test("a team's own rules stay after CI's, which is added once, and those that keep it out are named", () => {
  const rules = [
    { paths: ["pay/"], decided_by: ["@ann"] },
    { paths: ["docs/"], reviewed_by: ["dev"], decided_by: ["lead"] },
  ];
  const before = { ...DEFAULT_SETTINGS, allowed_signers: "keys", rules };
  const added = teamKeys(before);
  expect(added).toEqual({
    host_signers: ["ci"],
    rules: [{ paths: ["*"], reviewed_by: ["ci"], decided_by: ["role:write"] }, ...rules],
  });
  const after = { ...before, ...added };
  expect(teamKeys(after)).toEqual({});
  expect(teamWarnings(after)).toEqual([
    expect.stringMatching(/^Rule 3 does not let ci review/),
    expect.stringMatching(/^Rule 3 names no login or role/),
  ]);
});
