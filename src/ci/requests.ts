// What a person's comment, or their press of a button, asks for.

import type { Remark } from "./host.js";
import { findingOf } from "./marks.js";

export type Request =
  | { do: "review" }
  | { do: "dismiss" | "accept"; id: string; reason: string }
  /** The reason is empty when a button was pressed with no comment. */
  | { do: "approve" | "withdraw"; reason: string }
  | { do: "nothing"; why: "unknown" | "not_first" | "several" | "no_id" | "no_reason" | "edited" };

const COMMAND = /^\/review(?:\s+|$)/i;
const COMMAND_ON_ANY_LINE = /^[ \t]*\/review(?:\s|$)/im;

/** The text below any quotation, as "Quote reply" puts one at the top. */
function ownWords(body: string): string {
  return body
    .replace(/\r\n?/g, "\n")
    .replace(/^(?:\s*>.*\n)*\s*/, "")
    .trimEnd();
}

/** A word as it is copied from a comment, perhaps with its backticks or a colon, and the text after it. */
function firstWord(text: string): [word: string, rest: string] {
  const [, word = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(text) ?? [];
  return [word.toLowerCase().replace(/^[`*]+|[`*:,.]+$/g, ""), rest];
}

/** `ids` are those of the pull request's findings. A reply in a finding's thread needs none. */
function commandIn(text: string, remark: Remark, ids: readonly string[]): Request {
  const words = text.replace(COMMAND, "");
  if (COMMAND_ON_ANY_LINE.test(words)) return { do: "nothing", why: "several" };
  const [verb, rest] = firstWord(words);
  if (["", "please", "again"].includes(verb) && rest === "") return { do: "review" };
  if (verb === "approve") return rest ? { do: verb, reason: rest } : { do: "nothing", why: "no_reason" };
  if (verb !== "dismiss" && verb !== "accept") return { do: "nothing", why: "unknown" };
  const [named, afterId] = firstWord(rest);
  const ofThread = findingOf(remark.thread);
  const [id, reason] = ofThread && !ids.includes(named) ? [ofThread, rest] : [named, afterId];
  if (id === "") return { do: "nothing", why: "no_id" };
  return reason ? { do: verb, id, reason } : { do: "nothing", why: "no_reason" };
}

/** Null when it asks for nothing. No bot decides, since any writer's workflow can post as one. */
export function requestIn(remark: Remark, ids: readonly string[]): Request | null {
  if (remark.isBot || remark.isOurs) return null;
  const text = ownWords(remark.body);
  if (COMMAND.test(text))
    return remark.isEdited ? { do: "nothing", why: "edited" } : commandIn(text, remark, ids);
  const own = remark.isEdited ? "" : text;
  if (remark.button === "approve") return { do: "approve", reason: own };
  if (remark.button) return { do: "withdraw", reason: own };
  return COMMAND_ON_ANY_LINE.test(text) ? { do: "nothing", why: "not_first" } : null;
}
