// Fenced code blocks, by CommonMark's rules.

import MarkdownIt from "markdown-it";

export interface Fence {
  tag: string;
  marker: string;
  body: string;
  /** Index of the opening line. */
  start: number;
  /** Index of the closing line, or the number of lines when there is none. */
  end: number;
  closed: boolean;
}

const MARKER = /^[ \t]*(?:```|~~~)/;

const parser = new MarkdownIt("zero").enable("fence").disable(["inline", "text_join"]);
// Any other line is skipped, since a token for each would make a large text take gigabytes.
parser.block.ruler.at("paragraph", (state, line) => {
  state.line = line + 1;
  return true;
});

/** A fence that is indented far may be a part of something else, such as a YAML text, so it counts only with `anyIndent`. */
export function findFences(lines: readonly string[], { anyIndent = false } = {}): Fence[] {
  if (!lines.some((line) => MARKER.test(line))) return [];
  // Only the lines with a marker matter, and a stray CR in another would shift the numbers.
  const markers = lines.map((line) => {
    if (!MARKER.test(line)) return ".";
    return (anyIndent ? line.trimStart() : line).replaceAll("\r", " ");
  });
  return parser.parse(`${markers.join("\n")}\n`, {}).map(({ map, markup, info, content }): Fence => {
    const [start, next] = map as [number, number];
    const end = start + content.split("\n").length;
    const indent = /^[ \t]*/.exec(lines[start] ?? "")?.[0] ?? "";
    const body = lines
      .slice(start + 1, end)
      .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line));
    return {
      tag: info.trim().toLowerCase(),
      marker: markup,
      body: body.join("\n"),
      start,
      end,
      closed: end < next,
    };
  });
}

/** Users' text as its prose and its fenced code, in order. */
export function textBlocks(text: string): ({ lines: string[] } | { code: string; tag: string })[] {
  const lines = text.split(/\r?\n/);
  const blocks: ReturnType<typeof textBlocks> = [];
  let from = 0;
  for (const { tag, body, start, end, closed } of findFences(lines, { anyIndent: true })) {
    if (!closed && body.trim() === "") break;
    const isLanguage = /^[\w+#.-]*$/.test(tag);
    const code = isLanguage ? body : `${lines[start]?.replace(/^\s*[`~]+/, "")}\n${body}`;
    blocks.push({ lines: lines.slice(from, start) }, { code, tag });
    from = end + 1;
  }
  return [...blocks, { lines: lines.slice(from) }];
}
