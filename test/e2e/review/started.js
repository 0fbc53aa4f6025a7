// How a preset would start its agent, for tests that start none.
import { onTestFinished, vi } from "vitest";
import { withLedger } from "../../../src/ledger/ledger.js";
import { presetCommand } from "../../../src/review/agents/presets/all.js";
import { Repo, scratch } from "../../support/repo.js";

export const given = (args, flag) => args[args.indexOf(flag) + 1];

/** Until the test ends, the user has these files in their home, and these variables. */
export function asUser({ home = {}, env = {} } = {}) {
  const variables = { HOME: new Repo(scratch()).put(home).dir, ...env };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

/** `look` gets the launch while its temporary files are still there. */
export function started(name, repo, user, look) {
  asUser(user);
  const file = (path, text) => new Repo(scratch()).put({ [path]: text }).path(path);
  return withLedger({ cwd: repo.dir }, async (ledger) =>
    look(await presetCommand({ name, model: null }, {}, { cwd: repo.dir, ledger, file })),
  );
}
