import { z } from "zod";
import { UserError } from "../../../platform/errors.ts";
import { type ApiKey, createKey, listKeys, revokeKeys, useKey } from "../../account/keys.ts";
import { KEY_SCOPES } from "../../account/scopes.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import { disconnectRevoked } from "../../http/revocations.ts";
import type { Endpoint } from "../../interfaces/http.ts";

const Scopes = z.array(z.enum(KEY_SCOPES)).min(1).max(KEY_SCOPES.length);
const Revoked = z.object({ id: z.string() });
const Key = Revoked.extend({
  name: z.string(),
  hint: z.string().describe("The key's last four characters"),
  scopes: Scopes,
  createdAt: Timestamp,
  expiresAt: Timestamp.nullable(),
  usedAt: Timestamp.nullable().describe("Roughly when it was last used"),
}).meta({ id: "ApiKey" });

const NewKey = z.strictObject({
  name: z.string().trim().min(1).max(100),
  scopes: Scopes.default(["all"]),
  expiresAt: z.iso
    .datetime({ offset: true })
    .refine((time) => Date.parse(time) > Date.now(), "must be in the future")
    .nullish(),
});

export const keyEndpoints: readonly Endpoint[] = [
  endpoint({
    method: "post",
    path: "/api/keys",
    summary: "Make an API key. This answer is the only one that holds it",
    scope: "token",
    body: NewKey,
    status: 201,
    response: Key.extend({ key: z.string() }),
    run(actor, { body: { name, scopes, expiresAt } }) {
      const expiry = expiresAt ? Date.parse(expiresAt) : null;
      const { key, text } = createKey(actor, { name, scopes: [...new Set(scopes)], expiresAt: expiry });
      return { ...toKeyResponse(key), key: text };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/keys",
    summary: "List the API keys, oldest first",
    response: z.object({ keys: z.array(Key) }),
    run: ({ db }) => ({ keys: listKeys(db).map(toKeyResponse) }),
  }),
  endpoint({
    method: "delete",
    path: "/api/keys/{id}",
    summary: "Revoke an API key",
    scope: "token",
    params: Revoked,
    response: Revoked,
    run(actor, { params: { id } }) {
      if (revokeKeys(actor.db, id) === 0) throw new UserError("not_found", `There is no API key "${id}".`);
      disconnectRevoked(actor);
      return { id };
    },
  }),
  endpoint({
    method: "get",
    path: "/api/me",
    summary: "Name the caller's account, and the API key if the call is made with one",
    scope: "nothing",
    response: z.object({ account: z.string(), key: Key.optional() }),
    run: ({ account, db }, { credential }) => ({
      account,
      key: credential?.kind === "key" ? toKeyResponse(useKey(db, credential.hash)) : undefined,
    }),
  }),
  endpoint({
    method: "delete",
    path: "/api/me/key",
    summary: "Revoke the API key that the call is made with",
    scope: "nothing",
    response: Revoked,
    run(actor, { credential }) {
      if (credential?.kind !== "key")
        throw new UserError("invalid", "This call was not made with an API key.");
      const { id } = useKey(actor.db, credential.hash);
      revokeKeys(actor.db, id);
      disconnectRevoked(actor);
      return { id };
    },
  }),
];

function toKeyResponse(key: ApiKey): z.infer<typeof Key> {
  const { id, name, hint, scopes, createdAt, expiresAt, usedAt } = key;
  return {
    id,
    name,
    hint,
    scopes,
    createdAt: timestamp(createdAt),
    expiresAt: expiresAt === null ? null : timestamp(expiresAt),
    usedAt: usedAt === null ? null : timestamp(usedAt),
  };
}
