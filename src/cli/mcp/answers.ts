import type { CallToolResult } from "@modelcontextprotocol/server";
import { invalidValue, withSystemCode } from "../../util/errors.js";
import { isObject, sortedJson } from "../../util/text.js";
import { failureOf } from "../output.js";
import { type Pages, pagesOf } from "./pages.js";
import type { CallContext, Tool } from "./tools.js";

const MOST_KEPT = 8;

const failed = (error: unknown): Pages => pagesOf(failureOf(withSystemCode(error)), true);

function noSuchPage(why: string): CallToolResult {
  const hint = "Call the tool again with no offset, and then with each next_offset and the same arguments.";
  return failed(invalidValue("offset", why, hint)).at(0) as CallToolResult;
}

/** Answers calls, and keeps the latest long answers: pages then belong together, and turning one does nothing again. */
export class ToolAnswers {
  private readonly kept = new Map<string, Pages>();

  async to(name: string, tool: Tool, input: unknown, context: CallContext): Promise<CallToolResult> {
    const { offset, ...asked } = isObject(input) ? input : {};
    // Some agents send null for an argument that they leave out.
    const key = (): string =>
      sortedJson([name, Object.fromEntries(Object.entries(asked).filter(([, value]) => value !== null))]);
    // The tool itself refuses an offset that is no whole number.
    const from = Number.isInteger(offset) ? Math.max(Number(offset), 0) : 0;
    let pages = from > 0 ? this.kept.get(key()) : undefined;
    if (!pages && from > 0 && !tool.annotations.readOnlyHint)
      return noSuchPage("belongs to no recent answer to these arguments, so nothing was done");
    pages ??= await tool.call(input, context).then((value) => pagesOf(value, false), failed);
    if (!pages.isOnePage) this.keep(key(), pages);
    else if (pages.at(0)?.isError) return pages.at(0) as CallToolResult;
    return pages.at(from) ?? noSuchPage("is past the end of the answer");
  }

  private keep(key: string, pages: Pages): void {
    this.kept.delete(key);
    this.kept.set(key, pages);
    for (const old of [...this.kept.keys()].slice(0, -MOST_KEPT)) this.kept.delete(old);
  }
}
