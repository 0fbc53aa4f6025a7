/** What `hooks install` or `hooks remove` did to one hook. */
export interface HookChange {
  hook: "pre-push" | "stop";
  /** From the top of the work tree, unless it lies outside. */
  path: string;
  /** The file is in the work tree, so a commit shares it with the team. */
  is_shared: boolean;
  /** `manual` means that nothing was changed, because the file is not ours to change. */
  outcome: "installed" | "kept" | "removed" | "absent" | "manual";
  /** It refuses a push that the gate would fail. */
  blocks: boolean;
  /** After installing the pre-push hook: the path of the hook that publishes once a push has landed, if there can be one. */
  publisher?: string | null;
  /** For `manual`: why, and what to do. */
  instruction: string | null;
  /** The lines to add. */
  lines: string[];
}
