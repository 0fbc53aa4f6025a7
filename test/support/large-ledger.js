import { buildLedger } from "../../scripts/bench/ledger.mjs";
import { Repo, scenario, scratch } from "./repo.js";

const built = scenario(async () => {
  const repo = new Repo(scratch());
  await buildLedger(repo.dir, 200);
  repo.git("checkout", "-q", "-f", "-b", "feature");
  repo.commit({ "src/limit.js": "export const tries = 6;\n" });
  return { repo };
});

/** The benchmark's ledger on `main`, with a change on `feature`. */
export async function largeLedger() {
  return (await built()).repo;
}
