import { expect, test } from "vitest";
import { installHooks } from "../../../dist/library/index.js";
import { forgersPolicy, playForger } from "../../support/team/forgery.js";
import { MOVE_NAMES, MOVES } from "../../support/team/moves.js";
import { expectNoLeak, expectOneAnswer } from "../../support/team/properties.js";
import { World } from "../../support/team/world.js";

const MOVES_IN_A_HISTORY = 24;
const { SIMULATION_MINUTES: minutes, SIMULATION_SEEDS: seeds, SIMULATION_KEEP: keep } = process.env;

async function playTeam(world) {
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
}

/** Each has the policy for a seed, and what is played under it. */
const GAMES = {
  team: [() => undefined, playTeam],
  rules: [() => ({ signers: ["ci", "lead"] }), playTeam],
  forger: [forgersPolicy, playForger],
};

/** Plays one history, and gives how often each thing happened in it. */
async function play(game, seed) {
  const [policyFor, playIn] = GAMES[game];
  const world = new World(seed, policyFor(seed));
  try {
    await playIn(world);
    return world.tally;
  } catch (error) {
    error.message = `Seed ${game}:${seed}, in ${world.folder}:\n${world.log.join("\n")}\n${error.message}`;
    throw error;
  } finally {
    if (!keep) world.remove();
  }
}

const FIXED = "team:2,team:3,team:4,team:5,rules:4,rules:5,forger:1,forger:2,forger:3";

test.skipIf(minutes).each((seeds ?? FIXED).split(",").map((named) => named.split(":")))(
  "no dead end, no way round and one answer: %s, seed %s",
  async (game, seed) => expect(Object.keys(await play(game, Number(seed))).length).toBeGreaterThan(10),
);

test.runIf(minutes)("the same on fresh seeds, for SIMULATION_MINUTES", { timeout: 0 }, async () => {
  const end = Date.now() + minutes * 60_000;
  const games = process.env.SIMULATION_GAMES?.split(",") ?? Object.keys(GAMES);
  const [totals, failures] = [{ histories: 0 }, []];
  for (; Date.now() < end; totals.histories++) {
    const game = games[totals.histories % games.length];
    const tally = await play(game, Math.floor(Math.random() * 1e9)).catch(
      (error) => void failures.push(error),
    );
    for (const [what, times] of Object.entries(tally ?? {})) totals[what] = (totals[what] ?? 0) + times;
  }
  process.stdout.write(`${JSON.stringify(totals, null, 1)}\n`);
  if (failures.length > 0) throw new AggregateError(failures);
});
