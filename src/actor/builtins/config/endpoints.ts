import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { applyConfig, configVersion, currentConfig, planConfig } from "../../config/config.ts";
import { applyMergePatch, formatPath } from "../../config/diff.ts";
import { MAX_CONFIG_BYTES } from "../../config/validate.ts";
import { listConfigVersions, requireConfigVersion } from "../../config/versions.ts";
import { endpoint, RawResponse, Timestamp, timestamp, Upload } from "../../http/endpoint.ts";
import { limitUploadBody } from "../../http/upload.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { EndpointInput, UploadPolicy } from "../../interfaces/http.ts";
import { decodeConfigText, parseYaml, toYaml } from "./text.ts";

const DOCUMENT: UploadPolicy = {
  type: "application/yaml",
  schema: z.looseObject({}).describe("See /api/config/schema. JSON is taken too"),
  maxBytes: MAX_CONFIG_BYTES,
  costly: true,
  advice: "Long instructions belong in a file of the workspace.",
};

const Accept = z.object({ accept: z.string().optional() });
const ByVersion = z.object({ version: z.coerce.number().int().min(0) });

const WRITE = {
  // Strict, because a misspelt dry run would be a real one.
  query: z.strictObject({
    dry_run: z
      .stringbool()
      .optional()
      .describe("Change nothing, and answer {version, changes: [{path, before, after}]}"),
  }),
  headers: Accept.extend({
    "if-match": z
      .string()
      .regex(/^(\*|(W\/)?"?\d+"?)$/, "is not an ETag of the configuration")
      .optional(),
  }),
  response: RawResponse,
};

type Write = EndpointInput<unknown, z.infer<typeof WRITE.query>, z.infer<typeof WRITE.headers>>;

export const configEndpoints = [
  endpoint({
    method: "get",
    path: "/api/config",
    summary: "Read the configuration, as JSON or, if that is accepted, YAML. The ETag is its version",
    scope: "config:read",
    headers: Accept,
    response: RawResponse,
    run: (actor, { headers }) => show(currentConfig(actor), headers.accept),
  }),
  endpoint({
    method: "put",
    path: "/api/config",
    summary: "Replace the configuration, and get it back with its defaults",
    scope: "config",
    ...WRITE,
    body: Upload,
    upload: DOCUMENT,
    run: async (actor, input) => write(actor, await read(input.body), input),
  }),
  endpoint({
    method: "patch",
    path: "/api/config",
    summary: "Change part of the configuration: maps merge, null removes a key, and anything else replaces",
    scope: "config",
    ...WRITE,
    body: Upload,
    upload: DOCUMENT,
    async run(actor, input) {
      const patch = await read(input.body);
      return write(actor, applyMergePatch(currentConfig(actor).document, patch), input);
    },
  }),
  endpoint({
    method: "get",
    path: "/api/config/versions",
    summary: "List the versions that are kept, newest first",
    scope: "config:read",
    response: z.object({
      versions: z.array(
        z.object({ version: z.int(), at: Timestamp, author: z.string(), changed: z.array(z.string()) }),
      ),
    }),
    run: ({ db }) => ({
      versions: listConfigVersions(db).map((kept) => ({ ...kept, at: timestamp(kept.at) })),
    }),
  }),
  endpoint({
    method: "get",
    path: "/api/config/versions/{version}",
    summary: "Read an earlier version",
    scope: "config:read",
    params: ByVersion,
    headers: Accept,
    response: RawResponse,
    run: ({ db }, { params: { version }, headers }) =>
      show({ version, document: requireConfigVersion(db, version) }, headers.accept),
  }),
  endpoint({
    method: "post",
    path: "/api/config/versions/{version}/restore",
    summary: "Apply an earlier version, as a new one. Version 0 is the defaults",
    scope: "config",
    params: ByVersion,
    ...WRITE,
    run: (actor, input) => write(actor, requireConfigVersion(actor.db, input.params.version), input),
  }),
];

async function read(body: AsyncIterable<Uint8Array>): Promise<unknown> {
  return parseYaml(decodeConfigText(await buffer(limitUploadBody(body, DOCUMENT))));
}

function write(actor: Actor, document: unknown, { query, headers, origin }: Write): Promise<Response> {
  const tag = headers["if-match"]?.match(/\d+/)?.[0];
  const expected = tag === undefined ? undefined : Number(tag);
  if (!query.dry_run) {
    applyConfig(actor, document, { expectedVersion: expected, origin });
    return show(currentConfig(actor), headers.accept);
  }
  const version = configVersion(actor.db);
  const plan = planConfig(actor, document, expected);
  const changes = plan.changes.map((change) => ({ ...change, path: formatPath(change.path) }));
  return show({ version, document: { version, changes } }, headers.accept);
}

async function show(config: { version: number; document: object }, accept = ""): Promise<Response> {
  const headers = { ETag: `"${config.version}"`, "Cache-Control": "no-store" };
  if (!accept.includes("yaml")) return Response.json(config.document, { headers });
  const text = await toYaml(config.document);
  return new Response(text, { headers: { ...headers, "Content-Type": "application/yaml" } });
}
