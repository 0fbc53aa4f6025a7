// Whether the host is set up for the review in CI. This is the one check that asks anyone, and only when it is given a token.

import { githubApi } from "../../ci/hosts/github-api.js";
import { gitlabApi } from "../../ci/hosts/gitlab-api.js";
import type { Ledger } from "../../ledger/ledger.js";
import { presetIn } from "../../settings/reviewers.js";
import { spell } from "../../util/commands/spell.js";
import { githubNeeds } from "../host/github.js";
import { GITLAB_LIMIT, gitlabNeeds } from "../host/gitlab.js";
import type { Need } from "../host/needs.js";
import { doctorAt, hostSetUp, keyElsewhere } from "../host/steps.js";
import { teamWarnings } from "../init-team.js";
import type { CiHost } from "../workflows.js";
import { editSettingsCommand, note, orFine, problem, type Remark } from "./checks.js";

const HOSTS = {
  github: {
    name: "github.com",
    api: "https://api.github.com",
    apiVariable: "GITHUB_API_URL",
    token: "GH_TOKEN",
  },
  gitlab: {
    name: "gitlab.com",
    api: "https://gitlab.com/api/v4",
    apiVariable: "CI_API_V4_URL",
    token: "GITLAB_TOKEN",
  },
};

async function unmet<Api>(needs: readonly Need<Api>[], api: Api): Promise<Remark[]> {
  const found: Remark[] = [];
  for (const { fault, wayOn, isMet } of needs)
    if (!(await isMet(api)))
      found.push("command" in wayOn ? problem(fault, wayOn.command) : problem(`${fault} ${wayOn.step}`));
  return found;
}

export async function checkHost(ledger: Ledger, host: CiHost): Promise<Remark[]> {
  const { repo, settings } = ledger;
  const agent = presetIn(settings.reviewers.lenses ?? []);
  if (!agent)
    return [problem("CI has no agent to review with.", spell("init", { upgrade: true, with: "AGENT" }))];
  const ofRules = teamWarnings(settings).map((warning) => note(warning, editSettingsCommand(repo)));

  const { name, api, apiVariable, token: tokenVariable } = HOSTS[host];
  const address = (await repo.config()).get("remote.origin.url") ?? "";
  const [, server, project] =
    /^(?:\w+:\/\/)?(?:[^@/]+@)?([^:/]+)(?::\d+)?[:/](.+?)(?:\.git)?\/?$/.exec(address) ?? [];
  // A token goes to no other server than the one that its owner names.
  const [url, token] = [
    process.env[apiVariable] ?? (server === name ? api : null),
    process.env[tokenVariable],
  ];
  if (!project) return [...ofRules, note("The host was not checked, since origin is no address at one.")];
  if (!url || !token) {
    const command = `${url ? "" : `${apiVariable}=URL `}${doctorAt(host)}`;
    return [
      ...ofRules,
      note(
        "The host's secrets and protections were not checked. That takes an administrator's token.",
        command,
      ),
    ];
  }

  const setUp = await hostSetUp(ledger, settings, agent);
  const found =
    host === "github"
      ? await unmet(githubNeeds(setUp), await githubApi(url, token, project))
      : await unmet(gitlabNeeds(setUp), gitlabApi(url, { "private-token": token }, project));
  const lacksKey = found.some(({ message, commands }) =>
    [message, ...commands].join().includes(setUp.keyFile),
  );
  return [
    ...ofRules,
    ...orFine(found, "It has the secrets and the protections that the review needs."),
    ...(lacksKey ? keyElsewhere(ledger, settings).map((words) => note(words)) : []),
    ...(host === "gitlab" ? [note(GITLAB_LIMIT)] : []),
  ];
}
