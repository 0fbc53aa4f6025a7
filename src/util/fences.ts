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

/**
 * The code fences that start in column zero. An indented one may be part of something else, such as a YAML text, so it
 * counts only with `anyIndent`.
 */
export function findFences(lines: readonly string[], { anyIndent = false } = {}): Fence[] {
  const fences: Fence[] = [];
  for (let start = 0; start < lines.length; start++) {
    const [, indent = "", marker, tag = ""] =
      /^([ \t]*)(`{3,}(?!`)|~{3,}(?!~))([^`]*)$/.exec(lines[start] ?? "") ?? [];
    if (!marker || (indent && !anyIndent)) continue;
    const closes = (line: string): boolean => {
      const [, space = "", run = ""] = /^([ \t]*)(`+|~+)\s*$/.exec(line) ?? [];
      return run.startsWith(marker) && space.length <= (anyIndent ? indent.length + 3 : 0);
    };
    let end = start + 1;
    while (end < lines.length && !closes(lines[end] ?? "")) end++;
    const body = lines
      .slice(start + 1, end)
      .map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line))
      .join("\n");
    fences.push({ tag: tag.trim().toLowerCase(), marker, body, start, end, closed: end < lines.length });
    start = end;
  }
  return fences;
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
