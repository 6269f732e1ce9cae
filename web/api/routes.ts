// The types of a call to the API, by the route's name in the generated list. The command line uses them too.
import type { Routes } from "./generated.ts";

/** A method and a path, such as "GET /api/plans/{id}". */
export type RouteName = keyof Routes;

/** A route's `params`, `query`, `headers` and `body`. A Blob is sent as its bytes, and any other body as JSON. */
export type Input<Name extends RouteName> = Routes[Name]["request"];

/** The JSON that a route answers with. */
export type Output<Name extends RouteName> = Routes[Name]["response"];

export type Body<Name extends RouteName> = Input<Name> extends { body: infer Type } ? Type : never;

export type Call<Name extends RouteName> = Input<Name> & { signal?: AbortSignal };

/** The arguments after a route's name. The call can be left out if the route requires nothing. */
export type CallArguments<Name extends RouteName, Rest extends unknown[] = []> =
  object extends Input<Name> ? [call?: Call<Name>, ...Rest] : [call: Call<Name>, ...Rest];

/** A call to any route, for the code that sends it. */
export interface AnyCall {
  params?: Record<string, string | number>;
  query?: Record<string, unknown>;
  headers?: Record<string, string>;
  body?: unknown;
  signal?: AbortSignal;
}

/** The answer to a dry run of a change to the configuration. Those routes also answer YAML, and have no schema. */
export interface ConfigPlan {
  version: number;
  changes: { path: string; before?: unknown; after?: unknown }[];
}

/** The method, and the path with its parameters and query filled in. */
export function resolveRoute(route: RouteName, { params = {}, query = {} }: AnyCall): [string, string] {
  const [method = "", template = ""] = route.split(" ");
  const path = template.replace(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(String(params[name]).toWellFormed()),
  );
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query))
    for (const each of [value ?? []].flat()) search.append(name, String(each));
  return [method, search.size > 0 ? `${path}?${search}` : path];
}
