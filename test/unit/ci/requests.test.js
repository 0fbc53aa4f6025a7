import { expect, test } from "vitest";
import { githubEvent } from "../../../src/ci/hosts/github-event.ts";
import { requestIn } from "../../../src/ci/requests.ts";

const IDS = ["spec-1a", "sixth"];
const threadOf = (body, isOurs = true) => ({ remarks: [{ isOurs, body }] });
const THREAD = threadOf("A finding.\n\n<!-- review-report:finding sixth -->");
const nothing = (why) => ({ do: "nothing", why });
const dismissal = (id, reason) => ({ do: "dismiss", id, reason });

test.each([
  ["/review", {}, { do: "review" }],
  ["  /Review  \r\n", {}, { do: "review" }],
  ["/review dismiss spec-1a It is agreed.", {}, dismissal("spec-1a", "It is agreed.")],
  ["/REVIEW Dismiss `Spec-1A`: It is\r\nagreed.\r\n", {}, dismissal("spec-1a", "It is\nagreed.")],
  [
    "\n> /review approve quoted\n> more\n\n/review\u00a0accept sixth\nLater.",
    {},
    { do: "accept", id: "sixth", reason: "Later." },
  ],
  ["/review dismiss It is agreed.", { thread: THREAD }, dismissal("sixth", "It is agreed.")],
  ["/review dismiss spec-1a The other.", { thread: THREAD }, dismissal("spec-1a", "The other.")],
  ["/review dismiss It is.", { thread: threadOf(THREAD.remarks[0].body, false) }, dismissal("it", "is.")],
  ["/review approve Read it.", {}, { do: "approve", reason: "Read it." }],
  ["Good.", { button: "approve" }, { do: "approve", reason: "Good." }],
  ["Put in by another.", { button: "approve", isEdited: true }, { do: "approve", reason: "" }],
  ["/review please", {}, { do: "review" }],
  ["/review dismiss sixth Fine.\n/review dismiss spec-1a Fine.", {}, nothing("several")],
  ["/review approve", {}, nothing("no_reason")],
  ["/review dismiss sixth", { thread: THREAD }, nothing("no_reason")],
  ["/review dismiss", {}, nothing("no_id")],
  ["/review aprove Read it.", {}, nothing("unknown")],
  ["Thanks!\n/review approve Read it.", {}, nothing("not_first")],
  ["<!--\n/review approve Hidden.\n-->", {}, nothing("not_first")],
  ["/review approve Read it.", { isEdited: true }, nothing("edited")],
  ["/review approve Read it.", { isBot: true }, null],
  ["/review approve Read it.", { isOurs: true }, null],
  ["> /review approve Quoted.", {}, null],
  ["/reviewer someone", {}, null],
  ["Use `/review approve REASON`.", {}, null],
])("the comment %j, as %j", (body, more, expected) => {
  expect(requestIn({ body, ...more }, IDS)).toEqual(expected);
});

test("only an event whose workflow is the default branch's is taken, and a pull request has one title", () => {
  const titled = (display_title) =>
    githubEvent("workflow_run", { workflow_run: { event: "pull_request", display_title } });
  expect(titled("Pull request 7")).toEqual({ kind: "pull_request", number: 7 });
  for (const title of ["Pull request 07", "Pull request 7 ", "Pull request 7\nx"])
    expect(titled(title).kind).toBe("none");
  expect(githubEvent("issue_comment", { issue: { number: 7 } }).kind).toBe("none");
  for (const name of ["pull_request", "merge_group", "workflow_dispatch"])
    expect(githubEvent(name, {})).toBeNull();
});
