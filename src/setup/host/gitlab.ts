import * as z from "zod";
import type { GitlabApi } from "../../ci/hosts/gitlab-api.js";
import { unless } from "../../ci/hosts/http.js";
import { CI_KEY, ENVIRONMENT, GITLAB_TOKEN } from "../../ci/names.js";
import type { HostSetUp, Need } from "./needs.js";

export const GITLAB_LIMIT =
  "GitLab cannot keep a secret from a branch: whoever can push one can read the keys, and so forge a review. The gate holds against an author or agent who leaves the pipeline alone, and against a fork. docs/team.md has the details.";

/** A protected variable reaches no merge request of an ordinary branch. */
function variable(key: string, job: "record" | "review", value: string): Need<GitlabApi> {
  const scope = `${ENVIRONMENT}/${job}`;
  const form = z.object({ key: z.string(), environment_scope: z.string(), protected: z.boolean() });
  return {
    secret: key,
    fault: `No unprotected variable ${key} is there for the environment ${scope} alone.`,
    wayOn: {
      step: `Under Settings > CI/CD > Variables, add ${key} for the environment ${scope}, not protected, with ${value}.`,
    },
    async isMet(api) {
      const named = (await api.list("/variables", form)).filter((one) => one.key === key);
      const isOpen = job === "record" && named.some((one) => one.environment_scope !== scope);
      return !isOpen && named.some((one) => one.environment_scope === scope && !one.protected);
    },
  };
}

function protection(branch: string, who: string): Need<GitlabApi> {
  const route = `GET /protected_branches/${encodeURIComponent(branch)}`;
  return {
    fault: `${branch} is not protected from force pushes.`,
    wayOn: {
      step: `Under Settings > Repository, protect ${branch}, with no force push, and let ${who} push to it.`,
    },
    isMet: async (api) =>
      (await unless([404], api.call(route, z.object({ allow_force_push: z.boolean() }))))
        ?.allow_force_push === false,
  };
}

export function gitlabNeeds({
  defaultBranch,
  ledgerBranch,
  modelKey,
  keyFile,
}: HostSetUp): Need<GitlabApi>[] {
  const project = z.object({
    only_allow_merge_if_pipeline_succeeds: z.boolean(),
    allow_merge_on_skipped_pipeline: z.boolean().nullable(),
  });
  return [
    variable(CI_KEY, "record", `the text of ${keyFile}. Then delete that file`),
    variable(
      GITLAB_TOKEN,
      "record",
      "a project access token that has the role Developer and the scopes api and write_repository",
    ),
    variable(modelKey, "review", "the agent's key"),
    {
      fault: "A merge request can be merged without a pipeline that has succeeded.",
      wayOn: {
        step: 'Under Settings > Merge requests, switch on "Pipelines must succeed", and leave skipped pipelines out.',
      },
      async isMet(api) {
        const found = await api.call("GET", project);
        return found.only_allow_merge_if_pipeline_succeeds && !found.allow_merge_on_skipped_pipeline;
      },
    },
    protection(defaultBranch, "no one"),
    protection(ledgerBranch, "developers"),
  ];
}
