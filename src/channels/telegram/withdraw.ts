import type { Actor } from "../../actor/index.ts";
import { logError } from "../../platform/index.ts";
import { getBot, ignoreBotRejection } from "./bot.ts";
import { findChatRoom, giveUpGroup } from "./chats.ts";
import { isGroup } from "./place.ts";

const GOODBYE = "This chat is no longer linked to an account.";

/** After a link or an account has ended. A chat that has come back meanwhile is spared. */
export async function withdrawFromChats(actor: Actor, chats: number[]): Promise<void> {
  const { call } = getBot(actor.env);
  const lost = chats.filter((chat) => !findChatRoom(actor, chat));
  for (const chat of lost.filter(isGroup)) {
    await call((api) => api.leaveChat(chat)).catch(ignoreBotRejection);
    await giveUpGroup(actor, chat);
  }
  // Last, and tried once, so that nobody is told twice.
  for (const chat of lost.filter((each) => !isGroup(each)))
    await call((api) => api.sendMessage(chat, GOODBYE)).catch((error: unknown) =>
      logError("telegram.goodbye", error),
    );
}
