import { foldKeyword } from "../../util/schema-check.js";
import { markdown, plain, skillsIn, tasksIn, withPlainSpaces } from "./words.js";

export interface PlannedSkill {
  task: string;
  skill: string;
  line: number;
}

/** A nested list adds two token levels: the list and its item. */
const ONE_LIST_DEEPER = 2;

/** The names in backticks that a value starts with. What follows them is a remark. */
function quotedNames(value: string): string | undefined {
  return /^[\s*[]*((?:`[^`]+`[, ]*)+)/.exec(value)?.[1];
}

/** Each task's skills, and the lines of any guidance that is under no task's heading. */
export function readPlan(text: string): { planned: PlannedSkill[]; strayLines: number[] } {
  const planned: PlannedSkill[] = [];
  const strayLines: number[] = [];
  const tokens = markdown.parse(withPlainSpaces(text), {});
  let task: { id: string; tag: string } | null = null;
  /** How deep the open list of guidance starts. */
  let guidance: number | null = null;
  for (const [index, token] of tokens.entries()) {
    const opener = tokens[index - 1];
    if (token.type !== "inline") continue;
    if (opener?.type === "heading_open") {
      const [id] = tasksIn(token.content);
      if (id) task = { id, tag: opener.tag };
      else if (task && opener.tag <= task.tag) task = null;
      guidance = null;
      continue;
    }
    for (const [offset, typed] of token.content.split("\n").entries()) {
      const line = (token.map?.[0] ?? 0) + offset + 1;
      const [, label = "", value = ""] = /^([^:]*):(.*)$/.exec(typed) ?? [];
      const field = foldKeyword(plain(label));
      let names: string | undefined;
      if (field === "implementation_skill_guidance") {
        guidance = token.level;
        names = quotedNames(value);
        if (!task) strayLines.push(line);
      } else if (guidance === null || field === "applicable_behavior") continue;
      else if (field === "skill") names = quotedNames(value) ?? value;
      else if (offset === 0 && token.level <= guidance) guidance = null;
      else if (offset === 0 && token.level === guidance + ONE_LIST_DEEPER) names = quotedNames(typed);
      if (task) for (const skill of skillsIn(names ?? "")) planned.push({ task: task.id, skill, line });
    }
  }
  return { planned, strayLines };
}
