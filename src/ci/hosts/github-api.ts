import * as z from "zod";
import { patientFetch, replyTo } from "./http.js";

type Parameters = Record<string, unknown>;

/** One repository's part of GitHub's API. A route is as GitHub's docs give it, after `/repos/{owner}/{repo}`. */
export interface GithubApi {
  call<T>(route: string, form: z.ZodType<T>, parameters?: Parameters): Promise<T>;
  /** Every page. */
  list<T>(route: string, item: z.ZodType<T>, parameters?: Parameters): Promise<T[]>;
  /** A query gets `$owner` and `$repo` too. */
  query<T>(text: string, form: z.ZodType<T>, variables: Parameters): Promise<T>;
}

/** `repository` is `OWNER/NAME`. */
export async function githubApi(baseUrl: string, token: string, repository: string): Promise<GithubApi> {
  const { Octokit, paginateRest } = await import("./octokit.js");
  const client = new (Octokit.plugin(paginateRest))({
    auth: token,
    baseUrl,
    request: { fetch: patientFetch },
  });
  const [owner, repo] = repository.split("/");
  const headers = { "x-github-api-version": "2022-11-28" };
  const whole = (route: string): string => route.replace(/ |$/, " /repos/{owner}/{repo}");
  return {
    call: (route, form, parameters) =>
      replyTo(route, form, async () => {
        return (await client.request(whole(route), { owner, repo, headers, ...parameters })).data;
      }),
    list: (route, item, parameters) =>
      replyTo(route, z.array(item), () =>
        client.paginate(whole(route), { owner, repo, headers, per_page: 100, ...parameters }),
      ),
    query: (text, form, variables) =>
      replyTo("a query", form, () => client.graphql(text, { owner, repo, ...variables })),
  };
}
