// The gate, `sync`, and the commands that only show things.
import { floor, text, tool, usualLedger } from "../jobs.mjs";
import { product } from "../product.mjs";
import { commitAnew, forgetIndex, restore } from "../repositories.mjs";

export function everydayRows(repositories, { records }) {
  const ledger = (count = records) => usualLedger(repositories, count);
  const among = `${text(records)} records`;

  const check = (cwd, base, before) =>
    tool(cwd, ["check", "--base", base], {
      before,
      expect: ({ files }) => files.filter(({ status }) => status === "reviewed").length === 100,
    });
  const reviewed = async (count) => {
    repositories.review(await ledger(count));
    return ledger(count);
  };

  const answers = {
    list: (list) => list.records.filter(({ standing }) => standing === "stands").length === records,
    findings: ({ findings }) => findings.length > 0,
    stats: ({ totals }) => totals.reviews === records,
  };
  const browsing = (command, target) => ({
    id: command,
    work: `\`${command}\`, ${among}`,
    baseline: "the read floor",
    target,
    async jobs() {
      const cwd = await ledger();
      restore(cwd);
      const work = tool(cwd, [command], { before: () => commitAnew(cwd), expect: answers[command] });
      return { work, baseline: floor(cwd) };
    },
  });

  return [
    {
      id: "check-records",
      work: `a passing \`check\` of 100 files, ${among}`,
      baseline: "the same with no other record",
      target: 2.5,
      async jobs() {
        const job = (cwd) => check(cwd, "main", () => commitAnew(cwd));
        return { work: job(await reviewed(records)), baseline: job(await reviewed(0)) };
      },
    },
    {
      id: "check-clone",
      work: `a passing \`check\` of 100 files in a fresh clone, ${among}`,
      baseline: "the read floor",
      target: 1.5,
      async jobs() {
        const cwd = repositories.clone(await reviewed(records));
        return { work: check(cwd, "origin/main", () => forgetIndex(cwd)), baseline: floor(cwd) };
      },
    },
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
      work: `\`show\` by SHA-256, ${among}`,
      baseline: "the same with no other record",
      async jobs() {
        const job = (cwd) => {
          const { report_sha256: hash } = repositories.review(cwd);
          return tool(cwd, ["show", hash], {
            before: () => commitAnew(cwd),
            expect: ({ sha256 }) => sha256 === hash,
          });
        };
        return { work: job(await ledger()), baseline: job(await ledger(0)) };
      },
    },
    browsing("list", 0.8),
    browsing("findings", 1.5),
    browsing("stats"),
  ];
}
