import { Command } from "@commander-js/extra-typings";
import { Api } from "../api.ts";
import { Failure } from "../failure.ts";
import { print } from "../output.ts";
import { dropLogin, type Login, savedLogin } from "../saved-login.ts";

export const logout = new Command("logout")
  .description("Delete the saved key, and revoke it if login made it")
  .action(async () => {
    const login = savedLogin();
    dropLogin();
    if (login) await revokeLogin(login);
    print({ url: login?.url ?? null }, login ? `Signed out of ${login.url}.` : "You were not signed in.");
  });

export async function revokeLogin({ url, key, own }: Login): Promise<void> {
  if (!own) return;
  await new Api(url, key).send("DELETE /api/me/key").catch(({ kind, code, message }: Failure) => {
    if (code === "unauthorized") return;
    throw new Failure(
      kind,
      `${message} The key ending in ${key.slice(-4)} is gone from here, but not revoked.`,
      code,
    );
  });
}
