// The gate's properties, on seeded histories of plain data. `PROPERTY_HISTORIES=3000` tries more.
import { expect, test } from "vitest";
import { isPassing } from "../../../src/gate/rules/file-status.js";
import { gatePasses } from "../../../src/gate/rules/gate-answer.js";
import { isRecord, PlainClone } from "../../support/plain/clone.js";
import { Team, WAYS } from "../../support/plain/team.js";

const HISTORIES = Number(process.env.PROPERTY_HISTORIES ?? 300);
const MOVES = 16;
const FETCHED = { anchors: true };
const PLAIN = { anchors: false };

const passes = (status) => status === "undone" || isPassing(status, false);
const filesPass = ({ files }) => files.every(({ status }) => passes(status));
const statusesOf = ({ files }) => files.map(({ path, status }) => `${path} ${status}`);
const check = (team, branch, view = FETCHED) => new PlainClone(team, { ...view, branch }).check();
const stepsOf = (team, view, start) => new PlainClone(team, view).steps(start);

/**
 * Plays the histories. A hook may `count` what it meets, and `met` lists what some history must have met, so that no
 * property holds for want of cases.
 */
function property(name, met, { afterMove, beforeLanding, atEnd }) {
  test(name, { timeout: HISTORIES * 200 }, async () => {
    const seen = new Set();
    const count = (what) => seen.add(what);
    for (let seed = 1; seed <= HISTORIES; seed++) {
      const team = new Team(seed);
      const memory = {};
      try {
        for (let move = 0; move < MOVES; move++) {
          const branch =
            team.dice.chance(35) && team.dice.pick(team.branches.filter((one) => team.workOf(one).length));
          if (branch) {
            const checked = await check(team, branch);
            const afterLanding = await beforeLanding?.({ team, branch, checked, count });
            // Somebody with the right to do so merges some that fail.
            const isMerged = gatePasses(checked.answer) || team.dice.chance(40);
            const start = isMerged ? team.land(branch, team.dice.pick(WAYS)) : null;
            if (start !== null && typeof afterLanding === "function") await afterLanding(start);
          } else team.move();
          await afterMove?.({ team, count, memory });
        }
        await atEnd?.({ team, count });
      } catch (error) {
        error.message = `Seed ${seed}:\n${team.log.join("\n")}\n${error.message}`;
        throw error;
      }
    }
    expect([...seen].sort()).toEqual(expect.arrayContaining(met));
  });
}

/** The slow and obvious search: every interval of commits around a step, each judged with every record. */
async function passesInSomeInterval(clone, place, path) {
  const { line, gate } = clone;
  const { changes, places } = line.historyOf(path);
  const at = places.indexOf(place);
  const judged = async (first, last) => {
    const { answer } = await gate.judgeByAll(line.changeOver([first, last]), clone.policyBefore(first));
    return answer.files.find((file) => file.path === path);
  };
  for (let first = at; first >= 0; first--)
    for (let last = at; last < places.length; last++) {
      const states = [changes[first].old_id, ...changes.slice(first, last + 1).map(({ new_id }) => new_id)];
      if (new Set(states).size < states.length) continue;
      const file = await judged(places[first], places[last]);
      if (!passes(file.status) || (file.status === "ignored" && first < last)) continue;
      const beganBefore = ({ indexed }) => line.placeOnLine(indexed.outline.base) < place;
      if (first < last && !file.decidedBy.every(beganBefore)) continue;
      const steps = await Promise.all(places.slice(first, last + 1).map((one) => judged(one, one)));
      const isForeign = ({ record }) => !file.decidedBy.some((own) => own.record.subject === record.subject);
      const isTaken = ({ status, decidedBy }) =>
        (passes(status) || status === "blocked") && decidedBy.every(isForeign);
      const isListed = (one) =>
        clone.team.records.some(
          (kept) => kept.record.terms.commits?.includes(line.fingerprintAt(one)) && isForeign(kept),
        );
      if (
        !steps.some(isTaken) &&
        !places.slice(first, last + 1).some((one) => one !== place && isListed(one))
      )
        return true;
    }
  return false;
}

property(
  "complete: the records that are loaded give the answer of all records",
  ["carried", "blocked", "interval"],
  {
    async beforeLanding({ team, branch, checked, count }) {
      const byAll = await new PlainClone(team, { ...FETCHED, branch }).check("judgeByAll");
      expect([statusesOf(checked), checked.answer.obstacles]).toEqual([
        statusesOf(byAll),
        byAll.answer.obstacles,
      ]);
      for (const { status } of checked.files) count(status);
    },
    async atEnd({ team, count }) {
      const clone = new PlainClone(team, FETCHED);
      for (const [step, status] of Object.entries(await clone.steps())) {
        const [place, path] = [Number(step.split(" ")[0]), step.split(" ")[1]];
        const asked = [clone.line.changeOver([place, place]), clone.policyBefore(place)];
        const alone = await clone.gate.judgeByAll(...asked);
        expect(statusesOf(await clone.gate.judge(...asked)), step).toEqual(statusesOf(alone));
        if (!passes(status)) expect(await passesInSomeInterval(clone, place, path), step).toBe(false);
        else if (!passes(alone.files.find((file) => file.path === path).status)) count("interval");
      }
    },
  },
);

property(
  "one answer: a change passes before its merge exactly when it passes after it",
  ["passed", "failed"],
  {
    beforeLanding({ team, branch, checked, count }) {
      const [work, before] = [team.workOf(branch), team.headOf(null).tree];
      return async (start) => {
        const isGreen = filesPass(checked);
        // Where main has had the same lines meanwhile, less lands than was checked.
        const linesIn = (from, to) =>
          team.store.blobs.get(to)?.filter((line, at) => line !== team.store.blobs.get(from)?.[at]);
        const isWhole = ({ path, old_id, new_id }) =>
          `${linesIn(old_id, new_id)}` === `${linesIn(before[path], team.headOf(null).tree[path])}`;
        if (!isGreen && !work.every(isWhole)) return;
        const steps = await stepsOf(team, FETCHED, start);
        expect(Object.values(steps).every(passes), JSON.stringify([statusesOf(checked), steps])).toBe(
          isGreen,
        );
        count(isGreen ? "passed" : "failed");
      };
    },
  },
);

property(
  "green means provable: what passes with the anchors passes in a plain clone",
  ["proved", "anchor only"],
  {
    beforeLanding({ team, checked, count }) {
      if (checked.answer.obstacles.some(({ code }) => code === "record_lost")) count("anchor only");
      return async (start) => {
        if (!gatePasses(checked.answer)) return;
        expect(
          Object.entries(await stepsOf(team, PLAIN, start)).filter(([, status]) => !passes(status)),
        ).toEqual([]);
        count("proved");
      };
    },
  },
);

property("the past stays put: later work, settings and branches change no landed verdict", ["kept"], {
  async afterMove({ team, count, memory }) {
    const now = await stepsOf(team, FETCHED);
    for (const [step, status] of Object.entries(memory.steps ?? {})) {
      // A gap may yet be closed by a review of that very change, on a branch that began before it landed.
      if (passes(status)) expect(passes(now[step]), step).toBe(true);
      else if (passes(now[step])) expect(memory.openBranches, step).toBeGreaterThan(0);
      count("kept");
    }
    const firstGap = (branch) =>
      Object.keys(now).some((step) => !passes(now[step]) && parseInt(step, 10) >= branch.began);
    Object.assign(memory, { steps: now, openBranches: team.branches.filter(firstGap).length });
  },
});

property(
  "first bytes count: editing or deleting a record changes no verdict, and is reported",
  ["edited", "deleted"],
  {
    async atEnd({ team, count }) {
      const tree = team.headOf(null).tree;
      const path = team.dice.pick(Object.keys(tree).filter(isRecord));
      if (!path) return;
      const before = await stepsOf(team, PLAIN);
      const record = team.store.blobs.get(tree[path]);
      const isEdit = record.authority.findings?.length > 0;
      team.save(null, {
        [path]: isEdit
          ? team.store.put({ ...record, authority: { ...record.authority, findings: [] } })
          : null,
      });
      expect(await stepsOf(team, PLAIN)).toEqual(before);
      expect(new PlainClone(team, PLAIN).damage()).toEqual([expect.stringContaining(path)]);
      count(isEdit ? "edited" : "deleted");
    },
  },
);

property(
  "no way round: a blocked line passes only once its own goal's reviewer has seen it again",
  ["stopped", "elsewhere"],
  {
    beforeLanding({ team, branch, checked, count }) {
      for (const { path, id } of team.bugsOn(branch)) {
        const isOfBug = (bug) => bug.id === id && bug.path === path;
        const isAnswered = (blocked) =>
          team
            .recordsOf({ name: blocked.record.subject })
            .some(({ record }) => record.ordinal > blocked.record.ordinal);
        if (!team.records.some((kept) => kept.bugs?.some(isOfBug) && !isAnswered(kept))) continue;
        const { status } = checked.files.find((file) => file.path === path);
        expect(passes(status), `${id} in ${path}`).toBe(false);
        count("stopped");
      }
    },
    async atEnd({ team, count }) {
      const [blocked, other] = [team.start(), team.start()];
      const blob = team.store.put(["BUG in a new file"]);
      team.save(blocked, { one: blob });
      team.save(other, { another: blob });
      team.review(blocked);
      team.review(other, { isLazy: true });
      expect(statusesOf(await check(team, other))).toContain("another reviewed");
      count("elsewhere");
    },
  },
);

property(
  "a decision holds while its lines are unchanged and no more severe, and is named once it lapses",
  ["holds", "lapsed"],
  {
    async atEnd({ team, count }) {
      const { dice } = team;
      const branch = team.start();
      const line = `BUG ${++team.count}`;
      team.setLine(branch, "a", 0, line);
      const first = team.review(branch);
      team.dismiss(branch, first);
      const [isOnLine, isWorse] = [dice.chance(30), dice.chance(30)];
      team.setLine(
        branch,
        "a",
        isOnLine ? 0 : 1 + dice.below(7),
        isOnLine ? `${line}\t;` : `edit ${++team.count}`,
      );
      const [{ id }] = first.bugs;
      const findings = () => [{ ...first.bugs[0] }];
      team.bugsOn = findings;
      team.review(branch, {
        severity: isWorse ? "critical" : "high",
        unchanged: isOnLine ? [] : [{ id, record: first.blob }],
      });

      const { answer, files } = await check(team, branch);
      const holds = !isOnLine && !isWorse;
      expect([files.find(({ path }) => path === "a").status, answer.decisions[0].lapsed]).toEqual(
        holds ? ["overridden", []] : ["blocked", [id]],
      );
      count(holds ? "holds" : "lapsed");
    },
  },
);
