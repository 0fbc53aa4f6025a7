import { posix } from "node:path";
import * as z from "zod";
import type { GithubApi } from "../../ci/hosts/github-api.js";
import { unless } from "../../ci/hosts/http.js";
import { CI_KEY, ENVIRONMENT, GATE_STATUS } from "../../ci/names.js";
import { REQUEST_WORKFLOW, REVIEW_WORKFLOW_FILES } from "../../settings/settings.js";
import { spell } from "../../util/commands/spell.js";
import { commandLine, shellWord } from "../../util/text.js";
import type { HostSetUp, Need } from "./needs.js";

const OF_ENVIRONMENT = `/environments/${ENVIRONMENT}`;
const POLICIES = `${OF_ENVIRONMENT}/deployment-branch-policies`;

function ghApi(method: string, path: string, body?: object): { command: string } {
  const call = commandLine(["gh", "api", "--silent", "-X", method, `repos/{owner}/{repo}${path}`]);
  return { command: body ? `printf %s ${shellWord(JSON.stringify(body))} | ${call} --input -` : call };
}

async function exists(api: GithubApi, path: string): Promise<boolean> {
  return (await unless([404], api.call(`GET ${path}`, z.object({})))) !== null;
}

async function branchPolicies(api: GithubApi): Promise<{ name?: string; type?: string }[]> {
  const policy = z.object({ name: z.string().optional(), type: z.string().optional() });
  return (await unless([404], api.list(`GET ${POLICIES}`, policy))) ?? [];
}

const ruleForm = z.object({
  type: z.string(),
  parameters: z
    .object({ required_status_checks: z.array(z.object({ context: z.string() })).optional() })
    .optional(),
});

/** A ruleset under which a branch keeps its history, and perhaps takes only what has passed the gate. */
function protection(branch: string, isGated: boolean): Need<GithubApi> {
  const required_status_checks = [{ context: GATE_STATUS }];
  const gate = {
    type: "required_status_checks",
    parameters: { strict_required_status_checks_policy: false, required_status_checks },
  };
  const kept = ["deletion", "non_fast_forward"];
  return {
    fault: `No ruleset ${isGated ? `requires ${GATE_STATUS} for ${branch} and keeps it` : `keeps ${branch}`} from being rewritten or deleted.`,
    wayOn: ghApi("POST", "/rulesets", {
      name: `review-report: ${branch}`,
      enforcement: "active",
      conditions: { ref_name: { include: [`refs/heads/${branch}`], exclude: [] } },
      rules: [...kept.map((type) => ({ type })), ...(isGated ? [gate] : [])],
    }),
    async isMet(api) {
      const rules = await api.list("GET /rules/branches/{branch}", ruleForm, { branch });
      const checks = rules.flatMap(({ parameters }) => parameters?.required_status_checks ?? []);
      const isKept = kept.every((wanted) => rules.some(({ type }) => type === wanted));
      return isKept && (!isGated || checks.some(({ context }) => context === GATE_STATUS));
    },
  };
}

function running(path: string): Need<GithubApi> {
  const route = `/actions/workflows/${posix.basename(path)}`;
  return {
    fault: `${path} is not running.`,
    wayOn: { step: "Get it onto the default branch, and enable it under Actions." },
    isUsual: true,
    isMet: async (api) =>
      (await unless([404], api.call(`GET ${route}`, z.object({ state: z.string() }))))?.state === "active",
  };
}

/** In the order in which to meet them: no secret is set before its environment is closed to other branches. */
export function githubNeeds({
  defaultBranch,
  ledgerBranch,
  modelKey,
  keyFile,
}: HostSetUp): Need<GithubApi>[] {
  const isDefault = ({ name, type = "branch" }: { name?: string; type?: string }): boolean =>
    name === defaultBranch && type === "branch";
  const secret = (name: string, more = ""): Need<GithubApi> => ({
    secret: name,
    fault: `The environment ${ENVIRONMENT} lacks the secret ${name}.`,
    wayOn: { command: commandLine(["gh", "secret", "set", name, "--env", ENVIRONMENT]) + more },
    isMet: (api) => exists(api, `${OF_ENVIRONMENT}/secrets/${name}`),
  });
  const limited = z.object({
    deployment_branch_policy: z.object({ custom_branch_policies: z.boolean() }).nullish(),
  });
  return [
    {
      fault: `The host's default branch is not ${defaultBranch}.`,
      wayOn: { command: `git remote set-head origin --auto && ${spell("init", { upgrade: true })}` },
      isUsual: true,
      isMet: async (api) =>
        (await api.call("GET", z.object({ default_branch: z.string() }))).default_branch === defaultBranch,
    },
    {
      fault: `The environment ${ENVIRONMENT} is missing, or any branch may use its secrets.`,
      wayOn: ghApi("PUT", OF_ENVIRONMENT, {
        deployment_branch_policy: { protected_branches: false, custom_branch_policies: true },
      }),
      isMet: async (api) =>
        (await unless([404], api.call(`GET ${OF_ENVIRONMENT}`, limited)))?.deployment_branch_policy
          ?.custom_branch_policies === true,
    },
    {
      fault: `${defaultBranch} may not use the environment ${ENVIRONMENT}.`,
      wayOn: ghApi("POST", POLICIES, { name: defaultBranch, type: "branch" }),
      isMet: async (api) => (await branchPolicies(api)).some(isDefault),
    },
    {
      fault: `A branch or tag other than ${defaultBranch} may use the environment ${ENVIRONMENT}, and so read its secrets.`,
      wayOn: { step: "Remove it under Settings > Environments, and replace the keys." },
      isUsual: true,
      isMet: async (api) => (await branchPolicies(api)).every(isDefault),
    },
    secret(CI_KEY, ` < ${shellWord(keyFile)} && ${commandLine(["rm", keyFile])}`),
    secret(modelKey),
    {
      fault: `${CI_KEY} is also a secret of the repository, which any branch can read. Delete it, and replace the key.`,
      wayOn: ghApi("DELETE", `/actions/secrets/${CI_KEY}`),
      isUsual: true,
      isMet: async (api) => !(await exists(api, `/actions/secrets/${CI_KEY}`)),
    },
    protection(defaultBranch, true),
    protection(ledgerBranch, false),
    ...[REVIEW_WORKFLOW_FILES.github, REQUEST_WORKFLOW].map(running),
  ];
}
