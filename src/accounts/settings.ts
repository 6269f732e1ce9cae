import { z } from "zod";
import { HttpUrl, optionalSettings, type Settings, settings } from "../platform/index.ts";

export interface Mail {
  url: string;
  key: string;
  from: string;
  /** The origin of links in emails. Never taken from a request, since anyone can forge the Host header. */
  home: string;
}

export const ProviderId = z.enum(["github", "google", "oidc"]);

export interface SignInProvider {
  id: z.infer<typeof ProviderId>;
  name: string;
  clientId: string;
  clientSecret: string;
  issuer?: string;
}

const sender = optionalSettings({
  MAIL_FROM: z
    .string()
    .regex(/@/, "must be an address, such as Dormouse <hello@example.org>")
    .describe("The sender of [verification and reset](../guides/accounts.md#email)"),
  MAIL_API_KEY: z.string().describe("The mail service's key"),
  MAIL_API_URL: HttpUrl.default("https://api.resend.com/emails").describe("A mail service with Resend's API"),
});
export const publicUrlSettings = settings(
  {
    PUBLIC_URL: HttpUrl.describe(
      "Where people reach Dormouse. Links in emails need it, and so does `npm run serve` behind a proxy",
    ),
  },
  "The links in emails need it.",
);

const github = optionalSettings({
  OAUTH_GITHUB_CLIENT_ID: z.string().describe("[Sign-in](../guides/accounts.md#providers) with GitHub"),
  OAUTH_GITHUB_CLIENT_SECRET: z.string().describe("Its secret"),
});
const google = optionalSettings({
  OAUTH_GOOGLE_CLIENT_ID: z.string().describe("Sign-in with Google"),
  OAUTH_GOOGLE_CLIENT_SECRET: z.string().describe("Its secret"),
});
const oidc = optionalSettings({
  OAUTH_ISSUER: HttpUrl.describe("Sign-in with any OpenID Connect provider"),
  OAUTH_CLIENT_ID: z.string().describe("Dormouse's id there"),
  OAUTH_CLIENT_SECRET: z.string().describe("Its secret"),
  OAUTH_NAME: z.string().default("single sign-on").describe("The name on its button"),
});

export const mailSettings: Settings<Mail | undefined> = (env) => {
  const given = sender(env);
  return (
    given && {
      url: given.MAIL_API_URL,
      key: given.MAIL_API_KEY,
      from: given.MAIL_FROM,
      home: publicUrlSettings(env).PUBLIC_URL,
    }
  );
};

export const getSignInProviders: Settings<SignInProvider[]> = (env) => {
  const [hub, goog, other] = [github(env), google(env), oidc(env)];
  const providers: (SignInProvider | undefined)[] = [
    hub && {
      id: "github",
      name: "GitHub",
      clientId: hub.OAUTH_GITHUB_CLIENT_ID,
      clientSecret: hub.OAUTH_GITHUB_CLIENT_SECRET,
    },
    goog && {
      id: "google",
      name: "Google",
      clientId: goog.OAUTH_GOOGLE_CLIENT_ID,
      clientSecret: goog.OAUTH_GOOGLE_CLIENT_SECRET,
    },
    other && {
      id: "oidc",
      name: other.OAUTH_NAME,
      clientId: other.OAUTH_CLIENT_ID,
      clientSecret: other.OAUTH_CLIENT_SECRET,
      issuer: other.OAUTH_ISSUER,
    },
  ];
  return providers.filter((provider) => provider !== undefined);
};
