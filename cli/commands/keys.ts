import { Command } from "@commander-js/extra-typings";
import { KEY_SCOPES } from "../../src/actor/account/scopes.ts";
import { connect, emailOption, signedIn, tokenOption } from "../connection.ts";
import { note, print, table } from "../output.ts";
import { positiveNumber } from "../program.ts";

const DAY_MS = 24 * 60 * 60_000;

export const keys = new Command("keys").description("List, make and revoke API keys");

keys
  .command("list")
  .description("List the keys")
  .action(async () => {
    const result = await connect().json("GET /api/keys");
    const rows = result.keys.map(({ id, hint, scopes, usedAt, name }) => [
      id,
      `…${hint}`,
      scopes.join(","),
      usedAt ? `used ${usedAt.slice(0, 10)}` : "never used",
      name,
    ]);
    print(result, table(rows));
  });

keys
  .command("create")
  .description("Make a key, and print it this once. It needs a sign-in, since no key can make another")
  .argument("<name>")
  .option("--scope <scopes...>", KEY_SCOPES.join(", "), ["all"])
  .option("--days <days>", "after which it expires", positiveNumber)
  .addOption(emailOption)
  .addOption(tokenOption)
  .action(async (name, { scope, days, ...options }) => {
    const body = {
      name,
      scopes: scope.flatMap((list) => list.split(",")) as (typeof KEY_SCOPES)[number][],
      expiresAt: days ? new Date(Date.now() + days * DAY_MS).toISOString() : undefined,
    };
    const made = await signedIn(options, (api) => api.json("POST /api/keys", { body }));
    print(made, made.key);
    note(`That is ${made.id}. It cannot be shown again.`);
  });

keys
  .command("revoke")
  .description("Revoke a key at once. It needs a sign-in")
  .argument("<id>")
  .addOption(emailOption)
  .addOption(tokenOption)
  .action(async (id, options) => {
    print(
      await signedIn(options, (api) => api.json("DELETE /api/keys/{id}", { params: { id } })),
      `Revoked ${id}.`,
    );
  });
