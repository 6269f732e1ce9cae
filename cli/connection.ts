// Which Dormouse a command talks to, and as whom.
import { Option } from "@commander-js/extra-typings";
import { Api, parseOrigin } from "./api.ts";
import { Failure } from "./failure.ts";
import { askLine, askSecret } from "./input.ts";
import { program } from "./program.ts";
import { savedLogin } from "./saved-login.ts";

const DEFAULT_URL = "http://127.0.0.1:8787";

export interface SignInOptions {
  email?: string;
  withToken?: boolean;
}

export const emailOption = new Option("--email <address>", "the password is asked for, or read from stdin");
export const tokenOption = new Option("--with-token", "read a token in place of a password").conflicts(
  "email",
);

export function chosenUrl(): string {
  return parseOrigin(program.opts().url ?? (process.env.DORMOUSE_URL || savedLogin()?.url || DEFAULT_URL));
}

/** The saved key goes only to the Dormouse that it was saved for. */
export function connect(): Api {
  const url = chosenUrl();
  const given = process.env.DORMOUSE_API_KEY?.trim();
  if (given) return new Api(url, given);
  const login = savedLogin();
  if (login?.url === url) return new Api(url, login.key);
  throw new Failure(
    "denied",
    `You are not signed in to ${url}. Run \`dormouse login\`, or set DORMOUSE_API_KEY.`,
  );
}

/** Signs in for as long as `work` takes, which is what making and revoking keys needs. */
export async function signedIn<Result>(
  options: SignInOptions,
  work: (api: Api, token: string) => Promise<Result>,
): Promise<Result> {
  const url = chosenUrl();
  if (options.withToken) {
    const token = (await askSecret("Token:")).trim().replace(/^Bearer\s+/i, "");
    return work(new Api(url, token), token);
  }
  const email =
    options.email ?? (await askLine("Email: ", "Give --email or --with-token, and the secret on stdin."));
  const body = { email, password: await askSecret("Password:") };
  const answer = await new Api(url).send("POST /api/auth/sign-in/email", { body });
  const cookies = answer.headers.getSetCookie().map((cookie) => cookie.split(";")[0]);
  const session = new Api(url, undefined, cookies.join("; "));
  try {
    const { token } = await session.json("GET /api/auth/token");
    return await work(new Api(url, token), token);
  } finally {
    // Ignore a failed sign-out. The session expires anyway, and a new key must still be returned.
    await session.send("POST /api/auth/sign-out").catch(() => {});
  }
}
