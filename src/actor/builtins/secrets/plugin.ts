import { z } from "zod";
import { UserError } from "../../../platform/errors.ts";
import { HttpUrl } from "../../../platform/settings.ts";
import { deleteSecret, listSecrets, SecretName, saveSecret } from "../../account/secrets.ts";
import { endpoint, Timestamp, timestamp } from "../../http/endpoint.ts";
import type { Plugin } from "../../interfaces/plugin.ts";

const MAX_SECRETS = 100;
const ByName = z.object({ name: SecretName });

export const secrets: Plugin = {
  name: "secrets",
  on: {
    prepareTurn({ actor, private: isPrivate }) {
      const stored = isPrivate ? listSecrets(actor) : [];
      if (stored.length === 0) return undefined;
      const names = stored.map(({ name, destination }) => `{{secret:${name}}} (for ${destination})`);
      return { instructions: `In a request, these stand for the user's secrets: ${names.join(", ")}.` };
    },
  },
  http: {
    endpoints: [
      endpoint({
        method: "put",
        path: "/api/secrets/{name}",
        summary: "Store a secret. It can never be read back",
        params: ByName,
        body: z.strictObject({
          // A shorter one could not be told from ordinary text in what a server sends back.
          value: z
            .string()
            .trim()
            .min(4)
            .max(10_000)
            .refine((value) => value.isWellFormed(), "is not valid text"),
          destination: HttpUrl.describe("It is sent only to this URL's origin"),
        }),
        response: ByName.extend({ destination: z.string() }),
        run(actor, { params: { name }, body }) {
          if (listSecrets(actor).filter((secret) => secret.name !== name).length >= MAX_SECRETS) {
            throw new UserError("conflict", `An account can have ${MAX_SECRETS} secrets. Delete one first.`);
          }
          const { origin } = new URL(body.destination);
          saveSecret(actor, name, origin, body.value);
          return { name, destination: origin };
        },
      }),
      endpoint({
        method: "get",
        path: "/api/secrets",
        summary: "List the names and destinations of the secrets",
        response: z.object({ secrets: z.array(ByName.extend({ destination: z.string(), at: Timestamp })) }),
        run: (actor) => ({
          secrets: listSecrets(actor).map((secret) => ({ ...secret, at: timestamp(secret.at) })),
        }),
      }),
      endpoint({
        method: "delete",
        path: "/api/secrets/{name}",
        summary: "Delete a secret",
        params: ByName,
        response: ByName,
        run(actor, { params: { name } }) {
          if (!deleteSecret(actor, name)) throw new UserError("not_found", `There is no secret "${name}".`);
          return { name };
        },
      }),
    ],
  },
};
