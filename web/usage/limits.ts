import type { Output } from "../api/routes.ts";

type Limits = Output<"GET /api/usage">["plan"]["limits"];

export const LIMITS: Record<keyof Limits, string> = {
  messagesPerMinute: "Messages a minute",
  dailyTokens: "Tokens a day",
  storageMb: "Storage, in MB",
  schedules: "Schedules",
};

export function limitsInWords(limits: Limits): Record<string, string> {
  return Object.fromEntries(
    Object.entries(LIMITS).map(([key, label]) => [label, limits[key as keyof Limits].toLocaleString()]),
  );
}
