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

/**
 * `maxIndent` is how far a marker may be indented. CommonMark allows 3, since a deeper one may be a part of something
 * else, such as a YAML text.
 */
export function findFences(lines: readonly string[], { maxIndent = 3 } = {}): Fence[] {
  const isMarker = (line: string): boolean => MARKER.test(line) && line.search(/[`~]/) <= maxIndent;
  if (!lines.some(isMarker)) return [];
  // Only the lines with a marker matter, and a stray CR in another would shift the numbers.
  const markers = lines.map((line) => (isMarker(line) ? line.trimStart().replaceAll("\r", " ") : "."));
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
  for (const { tag, body, start, end, closed } of findFences(lines, { maxIndent: Infinity })) {
    if (!closed && body.trim() === "") break;
    const isLanguage = /^[\w+#.-]*$/.test(tag);
    const code = isLanguage ? body : `${lines[start]?.replace(/^\s*[`~]+/, "")}\n${body}`;
    blocks.push({ lines: lines.slice(from, start) }, { code, tag });
    from = end + 1;
  }
  return [...blocks, { lines: lines.slice(from) }];
}
