import { z } from "zod";
import { getConfig, orEmpty } from "../config/config.ts";
import type { Actor } from "../interfaces/actor.ts";
import type { ConfigSection } from "../interfaces/config-section.ts";
import { getAccountPlan } from "./limits.ts";

const DEFAULT_SHARE = { tokens: 0.5, storage: 0.02 };
const DEFAULT_SCHEDULES = 5;

const Allowance = z.strictObject({
  daily_tokens: z
    .int()
    .min(0)
    .default(200_000)
    .describe("What all guests together may spend of yours in a day"),
  each: z
    .strictObject({
      daily_tokens: z.int().min(0).describe("By default half of what all may spend"),
      storage_mb: z.number().min(0).describe("By default 2% of your plan's storage"),
      schedules: z.int().min(0).describe(`By default ${DEFAULT_SCHEDULES}`),
    })
    .partial()
    .optional()
    .describe("The limits of one guest, over all your rooms"),
});

export const allowanceSection: ConfigSection<z.infer<typeof Allowance>> = {
  key: "guest_allowance",
  schema: orEmpty(Allowance),
};

/** What one guest may use. */
export function guestLimits(actor: Actor): { dailyTokens: number; bytes: number; schedules: number } {
  const { daily_tokens, each } = getConfig(actor, allowanceSection);
  return {
    dailyTokens: each?.daily_tokens ?? Math.floor(daily_tokens * DEFAULT_SHARE.tokens),
    bytes: (each?.storage_mb ?? getAccountPlan(actor).limits.storageMb * DEFAULT_SHARE.storage) * 2 ** 20,
    schedules: each?.schedules ?? DEFAULT_SCHEDULES,
  };
}
