import { hostname } from "node:os";
import { Command } from "@commander-js/extra-typings";
import { Api } from "../api.ts";
import { emailOption, signedIn, tokenOption } from "../connection.ts";
import { note, print } from "../output.ts";
import { LOGIN_FILE, type Login, savedLogin, saveLogin } from "../saved-login.ts";
import { revokeLogin } from "./logout.ts";

export const login = new Command("login")
  .description("Sign in, and keep an API key for this computer. With --with-token, a key is kept as it is")
  .addOption(emailOption)
  .addOption(tokenOption)
  .action(async (options) => {
    const earlier = savedLogin();
    const current = await signedIn(options, loginFor);
    saveLogin(current);
    const { url, key } = current;
    if (earlier && earlier.key !== key)
      await revokeLogin(earlier).catch(({ message }: Error) => note(message));
    const { account } = await new Api(url, key).json("GET /api/me");
    print({ url, account, file: LOGIN_FILE }, `Signed in to ${url}. The key is in ${LOGIN_FILE}.`);
    if (process.env.DORMOUSE_API_KEY)
      note("DORMOUSE_API_KEY is set, and is used instead for as long as it is.");
  });

async function loginFor(api: Api, token: string): Promise<Login> {
  const caller = await api.json("GET /api/me");
  if (caller.key) return { url: api.url, key: token, own: false };
  const body = { name: `dormouse on ${hostname()}`.slice(0, 100) };
  const { key } = await api.json("POST /api/keys", { body });
  return { url: api.url, key, own: true };
}
