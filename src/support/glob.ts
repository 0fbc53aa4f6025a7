const WILDCARDS: Record<string, string> = { "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" };

/** `*` and `?` stay inside one folder; `**` crosses folders. Everything else is literal. */
function globPattern(glob: string): RegExp {
  return new RegExp(
    `^${glob.replace(/\*\*\/|\*\*|[*?]|[\\^$.+()[\]{}|]/g, (token) => WILDCARDS[token] ?? `\\${token}`)}$`,
    "s",
  );
}

export function matchesGlob(text: string, glob: string): boolean {
  return globPattern(glob).test(text);
}
