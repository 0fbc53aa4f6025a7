// Brings a pull request's comments up to date. It is safe to repeat, and posts only what is missing.

import type { PlacedFinding } from "../gate/findings/place.js";
import { isOpenBlocker } from "../gate/rules/judged-finding.js";
import { MASK } from "../util/credentials.js";
import { code, joinBlocks, paragraph, withoutMentions } from "../util/markdown.js";
import { printableLines, shorten } from "../util/text.js";
import { locationNow } from "../views/browse/finding-words.js";
import type { Host, PullRequest, Remark, Spot, Thread } from "./host.js";
import { statusOf } from "./hosts/http.js";
import { blocksMark, findingMark, findingOf, hasMark, replyMark, SUMMARY_MARK } from "./marks.js";

/** The next job posts the rest, and the summary names the worst. */
const MOST_THREADS_AT_ONCE = 50;
const LONGEST_SUGGESTION = 10_000;
const [BLOCKS, DOES_NOT_BLOCK] = ["**Blocks the merge**", "**Does not block**"];

/** GitLab carries out a line that starts with a slash, such as `/merge`, so a finding's lines are indented. */
const passage = (text: string): string => paragraph(shorten(text, 3000), " ");

/** Only a suggestion that replaces the very lines that were reviewed, and that a comment holds as it is, can be applied. */
function suggestionBlock(host: Host, { suggestion, place }: PlacedFinding, { lines }: Spot): string | false {
  if (suggestion === undefined || !lines || place?.lines !== "same") return false;
  const text = suggestion.replaceAll("\r\n", "\n").replace(/\n$/, "");
  const isPlain = !text.includes("```") && !text.includes(MASK) && printableLines(text) === text;
  const tag = host.suggestionTag(lines.last - lines.first + 1);
  return isPlain && text.length <= LONGEST_SUGGESTION && `\`\`\`${tag}\n${text && `${text}\n`}\`\`\``;
}

function findingComment(host: Host, finding: PlacedFinding, spot: Spot): string {
  const { blocking, severity, id, impact, evidence, action } = finding;
  const where = spot.lines ? "" : `, at ${code(shorten(locationNow(finding), 200))}`;
  return joinBlocks([
    `${blocking ? BLOCKS : DOES_NOT_BLOCK} (${severity}, id ${code(shorten(id, 100))})${where}: ${passage(impact)}`,
    `**Why:** ${passage(evidence)}`,
    `**To do:** ${passage(action)}`,
    suggestionBlock(host, finding, spot),
    "Is this wrong? Someone who may decide can reply `/review dismiss REASON`.",
  ]);
}

/** The best first. A host takes a comment only on a line that its diff shows. */
function spotsOf({ place }: PlacedFinding): Spot[] {
  if (!place) return [];
  const { path, line, end_line } = place;
  return [...(line ? [{ path, lines: { first: line, last: end_line ?? line } }] : []), { path }];
}

export class Conversation {
  constructor(
    private readonly host: Host,
    private readonly pull: PullRequest,
    private readonly remarks: readonly Remark[],
  ) {}

  /** When the host's reply is lost, the comment may be there all the same. */
  private async post(text: string, mark: string, send: (body: string) => Promise<unknown>): Promise<boolean> {
    const body = bodyOf(text, mark);
    try {
      return (await send(body)) !== false;
    } catch (error) {
      if ((statusOf(error) ?? 500) < 500) throw error;
      const isThere = (await this.host.remarksOn(this.pull)).some((remark) => hasMark(remark, mark));
      return isThere || (await send(body)) !== false;
    }
  }

  async reply(to: Remark, text: string): Promise<void> {
    await this.post(text, replyMark(to), (body) => this.host.comment(this.pull, body, to.thread));
  }

  async summarise(text: string): Promise<void> {
    const { host, pull } = this;
    const [earlier, body] = [
      this.remarks.find((one) => hasMark(one, SUMMARY_MARK)),
      bodyOf(text, SUMMARY_MARK),
    ];
    if (!earlier) await this.post(text, SUMMARY_MARK, () => host.comment(pull, body));
    else if (earlier.body !== body) await host.edit(pull, earlier, body);
  }

  /** Gives each open finding a thread, and resolves every other thread of ours. */
  async showFindings(findings: readonly PlacedFinding[]): Promise<void> {
    const { host, pull } = this;
    const threads = new Map(this.remarks.map(({ thread }) => [findingOf(thread), thread]));
    const unposted = findings.filter(({ id, state }) => state === "open" && !threads.has(id));
    for (const finding of unposted.filter(({ place }) => place).slice(0, MOST_THREADS_AT_ONCE))
      for (const spot of spotsOf(finding)) {
        const text = findingComment(host, finding, spot);
        if (await this.post(text, findingMark(finding.id), (body) => host.startThread(pull, spot, body)))
          break;
      }
    for (const [id, thread] of threads) {
      const finding = findings.find((one) => one.id === id);
      if (id === undefined || !thread) continue;
      if (finding && isOpenBlocker(finding)) await this.showThatItBlocks(finding, thread);
      else if (finding?.state !== "open" && !thread.isResolved) await host.setResolved(pull, thread, true);
    }
  }

  /** A thread may be resolved, or say that it does not block, from before a later review or a stricter rule. */
  private async showThatItBlocks(
    { id, impact, record_sha256 }: PlacedFinding,
    thread: Thread,
  ): Promise<void> {
    const { host, pull } = this;
    const mark = blocksMark(id, record_sha256);
    const saysOtherwise = thread.isResolved || thread.remarks[0]?.body.startsWith(DOES_NOT_BLOCK);
    if (saysOtherwise && !thread.remarks.some((remark) => hasMark(remark, mark)))
      await this.post(`${BLOCKS} until it is fixed or decided: ${passage(impact)}`, mark, (body) =>
        host.comment(pull, body, thread),
      );
    if (thread.isResolved) await host.setResolved(pull, thread, false);
  }
}

function bodyOf(text: string, mark: string): string {
  return `${withoutMentions(text)}\n\n${mark}`;
}
