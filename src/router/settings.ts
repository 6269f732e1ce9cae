import { z } from "zod";
import { HttpUrl, optionalSettings, settings } from "../platform/settings.ts";

export const secretSettings = settings(
  {
    AUTH_SECRET: z
      .string()
      .min(32, "must have at least 32 characters")
      .describe(
        "At least 32 random characters, generated in `.dev.vars`. It signs cookies and tokens, and whoever holds it is the operator. Changing it signs everyone out",
      ),
  },
  "Sign-in needs it to be a long random string.",
);

export const issuerSettings = optionalSettings({
  AUTH_ISSUER: z.string().describe("The `iss` of [an outside issuer](#an-outside-issuer) to trust"),
  AUTH_JWKS_URL: HttpUrl.describe("Its public keys"),
  AUTH_AUDIENCE: z.string().describe("The `aud` that its tokens must have"),
});
