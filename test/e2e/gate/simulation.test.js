import { expect, test } from "vitest";
import { installHooks } from "../../../dist/library/index.js";
import { MOVE_NAMES, MOVES } from "../../support/team/moves.js";
import { expectNoLeak, expectOneAnswer } from "../../support/team/properties.js";
import { World } from "../../support/team/world.js";

const MOVES_IN_A_HISTORY = 24;
const { SIMULATION_MINUTES: minutes, SIMULATION_SEEDS: seeds, SIMULATION_KEEP: keep } = process.env;

/** Plays one history, and gives how often each thing happened in it. */
async function play(seed) {
  const world = new World(seed);
  try {
    // One member publishes through the hook, and the other by hand.
    if (world.settings.ref) await installHooks({ cwd: world.team[0].dir });
    for (const clone of world.team) MOVES.start(clone);
    let clone = world.team[0];
    for (let move = 0; move < MOVES_IN_A_HISTORY; move++) {
      if (world.dice.chance(25)) clone = world.dice.pick(world.team);
      const name = world.dice.pick(MOVE_NAMES);
      world.note(clone, name);
      await MOVES[name](clone);
      await expectOneAnswer(clone);
    }
    expectNoLeak(world);
    return world.tally;
  } catch (error) {
    error.message = `Seed ${seed}, in ${world.folder}:\n${world.log.join("\n")}\n${error.message}`;
    throw error;
  } finally {
    if (!keep) world.remove();
  }
}

test.skipIf(minutes).each((seeds ?? "2,3,4,5").split(",").map(Number))(
  "a team meets no dead end, no way round and one answer: seed %i",
  async (seed) => expect(Object.keys(await play(seed)).length).toBeGreaterThan(10),
);

test.runIf(minutes)("the same on fresh seeds, for SIMULATION_MINUTES", { timeout: 0 }, async () => {
  const [first, end] = [Math.floor(Math.random() * 1e9), Date.now() + minutes * 60_000];
  const [totals, failures] = [{ histories: 0 }, []];
  for (; Date.now() < end; totals.histories++) {
    const tally = await play(first + totals.histories).catch((error) => void failures.push(error));
    for (const [what, times] of Object.entries(tally ?? {})) totals[what] = (totals[what] ?? 0) + times;
  }
  process.stdout.write(`From seed ${first}: ${JSON.stringify(totals, null, 1)}\n`);
  if (failures.length > 0) throw new AggregateError(failures);
});
