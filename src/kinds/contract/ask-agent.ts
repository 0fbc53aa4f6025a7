import { emptyTree } from "../../git/objects.js";
import type { Ledger } from "../../ledger/ledger.js";
import {
  type AgentCall,
  type Answered,
  askAgent,
  askInCheckout,
  jsonFor,
  requestLimit,
} from "../../review/agents/agent.js";
import { inertSuffixFor, ReviewCheckout } from "../../review/agents/checkout.js";
import { missingAgent } from "../../review/agents/presets/all.js";
import { masked, maskerOf } from "../../util/credentials.js";

/** Asks critics or the fixer. A command starts in the work tree, and a preset in a checkout of HEAD that cannot steer it. */
export class ContractAgents {
  private checkout: Promise<ReviewCheckout> | undefined;

  constructor(
    private readonly ledger: Ledger,
    /** Several are asked at once. */
    private readonly isShared = false,
  ) {}

  /** `{name}` in a command's arguments is filled from `values`. */
  async ask<T = undefined>(unmasked: Omit<AgentCall<T>, "cwd">): Promise<Answered<T>> {
    const { ledger } = this;
    const call = { ...unmasked, request: masked(unmasked.request) };
    const { command, values, request } = call;
    if (Array.isArray(command)) {
      const fill = (word: string): string =>
        word.replace(
          /\{(\w+)\}/g,
          (match, name: string) => (Object.hasOwn(values, name) && values[name]) || match,
        );
      return askAgent(ledger, { ...call, command: command.map(fill), cwd: ledger.repo.root });
    }
    const absent = missingAgent([command]);
    if (absent) return { failure: `${absent.message}. ${absent.hint}` };
    const limit = requestLimit(ledger, command);
    if (Buffer.byteLength(jsonFor(command, request)) > limit)
      return {
        failure: `was not asked: its request is larger than reviewers.max_request_bytes, which is ${limit}`,
      };

    this.checkout ??= this.openCheckout();
    return askInCheckout(ledger, await this.checkout, call, this.isShared);
  }

  private async openCheckout(): Promise<ReviewCheckout> {
    const { repo } = this.ledger;
    const head = await repo.objects.resolveCommit("HEAD");
    const tree = head ?? emptyTree(repo.layout.format);
    return ReviewCheckout.open({
      content: { repo, tree },
      head,
      mask: maskerOf(),
      inertSuffix: inertSuffixFor(tree),
    });
  }
}
