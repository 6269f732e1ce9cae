import { z } from "zod";
import { HttpUrl, optionalSettings, UserError } from "../platform/index.ts";

export const matrixSettings = optionalSettings({
  MATRIX_HOMESERVER_URL: HttpUrl.describe("The homeserver of the [appservice](../hosting/synapse.md)"),
  MATRIX_SERVER_NAME: z
    .string()
    .regex(/^[\w.:[\]-]+$/, "must be the part of a user id after the colon")
    .describe("The part of its user ids after the colon"),
  MATRIX_AS_TOKEN: z.string().describe("The registration's `as_token`"),
  MATRIX_HS_TOKEN: z.string().describe("Its `hs_token`"),
  MATRIX_PREFIX: z
    .string()
    .regex(/^[a-z0-9]+$/, "must be lower-case letters and digits")
    .default("dormouse")
    .describe("Names the users `@dormouse` and `@dormouse_*`"),
});

export type Matrix = NonNullable<ReturnType<typeof matrixSettings>>;

export function requireMatrix(env: object): Matrix {
  const matrix = matrixSettings(env);
  if (matrix) return matrix;
  throw new UserError(
    "bad_setting",
    "Matrix is off: MATRIX_HOMESERVER_URL, MATRIX_SERVER_NAME, MATRIX_AS_TOKEN and MATRIX_HS_TOKEN are missing.",
  );
}
