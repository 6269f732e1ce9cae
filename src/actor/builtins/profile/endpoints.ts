import { z } from "zod";
import type { Database } from "../../../platform/db/database.ts";
import { MAX_NAME_LENGTH } from "../../account/identity.ts";
import { canonicalZone, getProfile, TimeZone, updateProfile } from "../../account/profile.ts";
import { endpoint } from "../../http/endpoint.ts";

const Profile = z.object({
  name: z
    .string()
    .trim()
    .max(MAX_NAME_LENGTH)
    .refine((name) => !/[\p{Cc}\p{Zl}\p{Zp}]/u.test(name), "must be one line")
    .describe("What agents call the user in private. Empty if unknown"),
  timezone: TimeZone.optional(),
  fixedZone: z.boolean().describe("Whether to ignore the time zone that comes with a message"),
  introduced: z.boolean().describe("Whether the web app's first run is over"),
});

export const profileEndpoints = [
  endpoint({
    method: "get",
    path: "/api/profile",
    summary: "Read the user's name and time zone",
    response: Profile,
    run: ({ db }) => shown(db),
  }),
  endpoint({
    method: "patch",
    path: "/api/profile",
    summary: "Change the user's name or time zone",
    body: Profile.partial().strict(),
    response: Profile,
    run({ db }, { body: { timezone, ...changes } }) {
      updateProfile(db, { ...changes, ...(timezone && { timezone: canonicalZone(timezone) }) });
      return shown(db);
    },
  }),
];

function shown(db: Database): z.infer<typeof Profile> {
  const { name = "", timezone, fixedZone = false, introduced = false } = getProfile(db) ?? {};
  return { name, timezone: timezone ?? undefined, fixedZone, introduced };
}
