// The gate, `sync`, and the commands that only show things.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { floor, text, tool, usualLedger } from "../jobs.mjs";
import { product } from "../product.mjs";
import { restore } from "../repositories.mjs";

/** A first call may take what it took before there was a cache. */
const FIRST_CALL_TARGETS = { list: 2.2, findings: 8, stats: 6.5 };

export function everydayRows(repositories, { records }) {
  const ledger = (count = records) => usualLedger(repositories, count);
  const among = `${text(records)} records`;

  const check = (id, where, prepare) => ({
    id,
    work: `a passing \`check\` of 100 files${where}, ${among}`,
    baseline: "the read floor",
    target: 1,
    async jobs() {
      repositories.review(await ledger());
      const [cwd, base] = prepare(await ledger());
      const expect = ({ files }) => files.filter(({ status }) => status === "reviewed").length === 100;
      return { work: tool(cwd, ["check", "--base", base], { expect }), baseline: floor(cwd) };
    },
  });

  const answers = {
    list: (list) => list.records.filter(({ standing }) => standing === "stands").length === records,
    findings: ({ findings }) => findings.length > 0,
    stats: ({ totals }) => totals.reviews === records,
  };
  const browsing = (command, isFirst) => ({
    id: `${command}-${isFirst ? "first" : "again"}`,
    work: `\`${command}\`, ${isFirst ? "first call" : "from the second call"}, ${among}`,
    baseline: "the read floor",
    target: isFirst ? FIRST_CALL_TARGETS[command] : 0.8,
    runs: isFirst ? 5 : undefined,
    async jobs() {
      const cwd = await ledger();
      restore(cwd);
      const forget = () => rmSync(join(cwd, ".git/review-report/cache"), { recursive: true, force: true });
      const work = tool(cwd, [command], {
        before: isFirst ? forget : undefined,
        isRepeat: !isFirst,
        expect: answers[command],
      });
      return { work, baseline: floor(cwd) };
    },
  });

  return [
    check("check", "", (cwd) => [cwd, "main"]),
    check("check-clone", " in a fresh clone", (cwd) => [repositories.clone(cwd), "origin/main"]),
    {
      id: "sync",
      work: `first \`sync\` of ${text(records)} anchors`,
      baseline: "one wildcard `git push` of them",
      target: 3,
      runs: 5,
      async jobs() {
        const source = await ledger();
        restore(source);
        const cwd = repositories.copyPath;
        const before = () => repositories.unpublishedCopy(source);
        const anchors = `${product.ANCHORS}/*`;
        return {
          work: tool(cwd, ["sync"], { before, expect: ({ pushed }) => pushed.length === records }),
          baseline: {
            cwd,
            before,
            commands: [["git", "push", "--quiet", "origin", `${anchors}:${anchors}`]],
          },
        };
      },
    },
    {
      id: "show",
      work: `\`show\` by SHA-256, from the second call, ${among}`,
      baseline: "the same with no other record",
      target: 2.5,
      async jobs() {
        const job = (cwd) => {
          const { report_sha256: hash } = repositories.review(cwd);
          return tool(cwd, ["show", hash], { isRepeat: true, expect: ({ sha256 }) => sha256 === hash });
        };
        return { work: job(await ledger()), baseline: job(await ledger(0)) };
      },
    },
    ...[false, true].flatMap((isFirst) => Object.keys(answers).map((command) => browsing(command, isFirst))),
  ];
}
