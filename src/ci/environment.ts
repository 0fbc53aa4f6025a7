// The job's variables. A secret is taken out of them, so that no program that the job starts inherits it.

import { mention } from "../util/commands/spell.js";
import { invalidValue } from "../util/errors.js";

export const SET_UP = `This command is for the workflows that ${mention("init", { team: true, with: "AGENT" })} writes. ${mention("doctor")} checks the host's set-up.`;

export function variable(name: string, hint = SET_UP): string {
  const value = process.env[name];
  if (value?.trim()) return value;
  throw invalidValue(name, "is not set", hint);
}

export function takeSecret(name: string, hint = SET_UP): string {
  const value = variable(name, hint);
  delete process.env[name];
  return value;
}

/** Variables that sign Git in at one server. No file then holds the token. */
export function gitAccess(server: string, user: string, token: string): Record<string, string> {
  const at = Number(process.env.GIT_CONFIG_COUNT ?? 0);
  return {
    GIT_CONFIG_COUNT: `${at + 1}`,
    [`GIT_CONFIG_KEY_${at}`]: `http.${server}/.extraheader`,
    [`GIT_CONFIG_VALUE_${at}`]: `Authorization: Basic ${Buffer.from(`${user}:${token}`).toString("base64")}`,
  };
}

/** Sets variables for as long as some work takes. */
export async function withVariables<T>(
  variables: Record<string, string>,
  work: () => Promise<T>,
): Promise<T> {
  const before = Object.keys(variables).map((name) => [name, process.env[name]] as const);
  Object.assign(process.env, variables);
  try {
    return await work();
  } finally {
    for (const [name, value] of before)
      if (value === undefined) delete process.env[name];
      else process.env[name] = value;
  }
}
