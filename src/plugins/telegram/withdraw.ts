import type { Actor } from "../../actor/interfaces/actor.ts";
import { logError } from "../../platform/log.ts";
import { botOf, ignoreRejection } from "./bot.ts";
import { giveUpGroup, roomOf } from "./chats.ts";
import { isGroup } from "./place.ts";

const GOODBYE = "This chat is no longer linked to an account.";

/** After a link or an account has ended. A chat that has come back meanwhile is spared. */
export async function withdraw(actor: Actor, chats: number[]): Promise<void> {
  const { call } = botOf(actor.env);
  const lost = chats.filter((chat) => !roomOf(actor, chat));
  for (const chat of lost.filter(isGroup)) {
    await call((api) => api.leaveChat(chat)).catch(ignoreRejection);
    await giveUpGroup(actor, chat);
  }
  // Last, and tried once, so that nobody is told twice.
  for (const chat of lost.filter((each) => !isGroup(each)))
    await call((api) => api.sendMessage(chat, GOODBYE)).catch((error: unknown) =>
      logError("telegram.goodbye", error),
    );
}
