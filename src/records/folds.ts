// The parts of a page that a host shows closed. Users' text cannot open or close one, since no line of it starts with a
// tag or a heading.

export const FOLD_END = "\n\n</details>";

/** `title` is the tool's own words: a host reads it as HTML. */
export function foldStart(title: string): string {
  return `<details>\n<summary>${title}</summary>\n\n`;
}

/** Makes a fold of each `##` section. */
export function folded(...sections: (string | false | null | undefined)[]): string {
  const each = sections.flatMap((text) => (text ? text.split(/\n\n(?=## )/) : []));
  return each
    .map((text) => text.trim().replace(/^## (.*)\n\n/, (_heading, title) => foldStart(title)) + FOLD_END)
    .join("\n\n");
}

/** Makes a `##` section of each fold again. */
export function unfolded(page: string): string {
  return page.replace(/\n<details>\n<summary>(.*)<\/summary>/g, "\n## $1").replaceAll(FOLD_END, "");
}
