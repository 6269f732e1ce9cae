import { logError } from "../../../platform/log.ts";
import type { Actor } from "../../interfaces/actor.ts";

export interface DeepLink {
  channel: string;
  url: string;
}

/** A channel that is down offers none, and the code can still be typed. */
export async function deepLinksFor({ linkers, env }: Actor, code: string): Promise<DeepLink[]> {
  const links: DeepLink[] = [];
  for (const { channel, deepLink } of linkers) {
    const url = await deepLink?.(env, code).catch((error: unknown) =>
      logError("link.deep", error, { channel }),
    );
    if (url) links.push({ channel, url });
  }
  return links;
}
