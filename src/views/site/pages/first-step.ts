import { spell } from "../../../util/commands/spell.js";
import { html } from "../html.js";

/** What the pages of an empty ledger say. */
export const FIRST_STEP = html`<section class="card first-step"><h2>No review is saved here yet</h2>
  <p>On a branch with a committed change, have an agent review it, and then make this site again:</p>
  <pre><code>${spell("run", { with: "claude" })}</code></pre>
  <p class="faint">For other agents, see <code>${spell("run", { help: true })}</code>.
  If your team has reviews already, fetch them with <code>${spell("sync", { "no-push": true })}</code>.</p></section>`;
