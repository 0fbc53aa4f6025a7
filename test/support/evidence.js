export const sarif = (...runs) => ({
  version: "2.1.0",
  runs: runs.map((run) => ({ tool: { driver: { name: "scan" } }, ...run })),
});
export const at = (artifactLocation, text = "Wrong.") => ({
  message: { text },
  locations: [{ physicalLocation: { artifactLocation, region: { startLine: 1 } } }],
});

export const planOf = (tasks) =>
  Object.entries(tasks)
    .flatMap(([task, skills]) => [
      `### ${task}: A task\n`,
      "- **assigned_skills**: [`unguided`]",
      "- **implementation_skill_guidance**:",
      ...skills.map((skill) => `  - **skill**: \`${skill}\`\n    **applicable_behavior**: Do it well.`),
      "- **log**:\n  - **skill**: `elsewhere`\n",
    ])
    .join("\n");
export const HEADER = "| Task | Skill | Status | How/where |\n| --- | --- | --- | --- |";
export const notesOf = (rows, header = HEADER) =>
  `# Notes\n\n## Skill Application Evidence\n\n${header}\n${rows}\n\n## Later\n\n${HEADER}\n| T9 | x | y | z |\n`;
