// GitLab has no client of its own for JavaScript.

import * as z from "zod";
import { patientFetch, replyTo } from "./http.js";

/** One project's part of GitLab's API. A route is a method and what follows `/projects/:id`, or after `//` any path. */
export interface GitlabApi {
  call<T>(route: string, form: z.ZodType<T>, body?: object): Promise<T>;
  /** Every page. */
  list<T>(path: string, item: z.ZodType<T>): Promise<T[]>;
}

/** `signIn` is the header that holds the token. */
export function gitlabApi(baseUrl: string, signIn: Record<string, string>, project: string): GitlabApi {
  const send = async (route: string, body?: object): Promise<Response> => {
    const [method, path = ""] = route.split(" ");
    const url =
      baseUrl + (path.startsWith("//") ? path.slice(1) : `/projects/${encodeURIComponent(project)}${path}`);
    const headers = { ...signIn, "content-type": "application/json" };
    // A redirect would take the token along.
    const response = await patientFetch(url, {
      method,
      headers,
      body: JSON.stringify(body),
      redirect: "manual",
    });
    if (response.ok) return response;
    throw Object.assign(new Error(`${response.status} ${await response.text()}`), {
      status: response.status,
    });
  };
  return {
    call: (route, form, body) => replyTo(route, form, async () => (await send(route, body)).json()),
    list: (path, item) =>
      replyTo(`GET ${path}`, z.array(item), async () => {
        const pages: unknown[] = [];
        for (let page: string | null = "1"; page; ) {
          const response: Response = await send(`GET ${path}?per_page=100&page=${page}`);
          pages.push(await response.json());
          page = response.headers.get("x-next-page");
        }
        return pages.flat();
      }),
  };
}
