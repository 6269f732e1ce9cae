/** Messages are numbered for each bot and chat. If the operator changes the bot, the numbers start again. */
export interface Series {
  bot: number;
  chat: number | string;
}

/** A private chat has its person's id, and a group's is negative. */
export function isGroup(chat: number | string): boolean {
  return Number(chat) < 0;
}

export function toMessageId({ bot, chat }: Series, message: number): string {
  return `telegram:${chat}@${bot}#${message}`;
}

/** Undefined for a message of another series, such as this chat's before it became a supergroup. */
export function parseMessageId(series: Series, id: string | undefined): number | undefined {
  const message = Number(id?.split("#")[1]);
  return id === toMessageId(series, message) ? message : undefined;
}
