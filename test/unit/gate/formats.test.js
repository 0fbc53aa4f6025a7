// What the host's formats make of a verdict, on plain data.
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { shown } from "../../support/plain/answers.js";
import { Scenario, textOf } from "../../support/plain/scenario.js";
import { finding } from "../../support/repo.js";
import { HOSTILE } from "../../support/text.js";

const debt = (more) => finding({ return_route: "debt_follow_up", ...more });

test("a flood of hostile findings stays text, worst first, and within the host's limits", async () => {
  const text = `${HOSTILE.join("\n")}\n::stop-commands::x\n ##[error]y @someone #12 ${"€".repeat(3_000)}`;
  const many = (make, name) =>
    Array.from({ length: 60 }, (_, index) =>
      make({
        id: `${name}-${index}`,
        severity: index === 59 ? "critical" : "low",
        location: "a.js:20",
        impact: text,
        evidence: text,
        action: text,
      }),
    );
  const repo = new Scenario({}, { "a.js": textOf("a") }).branch("feature");
  const report = repo.review({ "a.js": { 20: "new" } }, [...many(finding, "blocker"), ...many(debt, "debt")]);
  repo.dismiss(report, "blocker-0", "Not so.");
  repo.commit({ "a,b\n::stop-commands::x <b>|.js": "x" });

  const lines = (await shown(repo, "github")).trimEnd().split("\n");
  const ofLevel = (level) => lines.filter((line) => line.startsWith(`::${level} `));
  expect(
    lines.filter(
      (line) => !/^(?:::(?:error|warning|notice) |- |FAILED|Next)/.test(line) || line.includes("##["),
    ),
  ).toEqual([]);
  expect([ofLevel("error").length, ofLevel("warning").length]).toEqual([10, 10]);
  expect(ofLevel("error")[0]).toMatch(
    /^::error file=a.js,line=20,title=critical%2C blocks%3A Spec \(blocker-59\)::/,
  );
  expect(ofLevel("error")[9]).toContain("And 52 more");
  expect(ofLevel("notice")[0]).toContain("decided by Tech lead (self-reported): Not so.");

  const comment = await shown(repo, "markdown");
  expect(Buffer.byteLength(comment)).toBeLessThan(65_536);
  const html = new MarkdownIt({ html: true }).render(comment);
  expect(html.match(/<h\d>.*?[:(]/g).map((heading) => heading.slice(4, -1).trim())).toEqual([
    "Review gate",
    "Blockers",
    "Files that fail",
    "Findings that do not block",
    "Decisions",
    "Reviews",
  ]);
  expect(html).not.toMatch(/<(?:script|img|a|b|hr)\b/);
  expect(html.replace(/<code.*?<\/code>/gs, "")).not.toMatch(/@someone|#12/);
  expect(comment).toMatch(
    /blocker-59.*And \d+ more.*dismissed, decided by Tech lead \(self-reported\): Not so\./s,
  );
});

test("a file's name cannot end its annotation", async () => {
  const repo = new Scenario().branch("feature");
  repo.commit({ "a,b\n::stop-commands::x <b>.js": "x" });
  expect(await shown(repo, "github")).toMatch(
    /^::error file=a%2Cb%0A%3A%3Astop-commands%3A%3Ax <b>.js,title=not reviewed::/m,
  );
});

test("the comment names all that passed with no reviewer, and who answers for it", async () => {
  const settings = { unreviewed_ok: ["docs/"], exempt: [{ author: "Dev", paths: ["deps.lock"] }] };
  const repo = new Scenario(settings).branch("feature");
  repo.review({ "src/limit.js": "export const tries = 6;\n" });
  repo.commit({ "src/limit.js": "// Six.\nexport const tries = 6;\n" });
  repo.approve({ rationale: "Only a comment changed." });
  repo.commit({ "docs/a.md": "x", "deps.lock": "y" });
  const comment = await shown(repo, "markdown");
  expect(comment).toMatch(
    /^## Review gate: OK.*### Decisions.*approved by Tech lead \(self-reported\): Only a comment changed\./s,
  );
  expect(/### Passed with no reviewer.*?<details>/s.exec(comment)[0].match(/^\| `.*?` \| \w+/gm)).toEqual([
    "| `deps.lock` | exempt",
    "| `src/limit.js` | approved",
    "| `docs/a.md` | needs",
  ]);
});
