import { eq } from "drizzle-orm";
import { type Actor, type DeferredCall, type Linker, listLinks } from "../../actor/index.ts";
import { hostedGroups } from "./chats.ts";
import { withdrawRpc } from "./operations.ts";
import { parseTelegramId, TELEGRAM_CHANNEL, WITHDRAW_JOB } from "./place.ts";
import { telegramSettings } from "./settings.ts";
import { groups } from "./tables.ts";

export const telegramLinker: Linker = {
  channel: TELEGRAM_CHANNEL,
  hasNoAccounts: true,
  subject: (_actor, { room }) => room,
  remapAddress: (_actor, address) => address,
  async deepLink(env, code) {
    if (!telegramSettings(env)) return undefined;
    const { getBot } = await import("./bot.ts");
    return `https://t.me/${await getBot(env).username()}?start=${code}`;
  },
  release({ db, env, agenda }, { subject }) {
    const person = parseTelegramId(subject);
    const hosted = db.update(groups).set({ host: null }).where(eq(groups.host, person)).returning().all();
    const ref = JSON.stringify([person, ...hosted.map(({ chat }) => chat)]);
    if (telegramSettings(env)) agenda.enqueue({ lane: WITHDRAW_JOB, job: WITHDRAW_JOB, ref });
  },
};

export function linkedPeople({ db }: Actor): number[] {
  return listLinks(db).flatMap(({ channel, subject }) =>
    channel === TELEGRAM_CHANNEL ? parseTelegramId(subject) : [],
  );
}

export function onTelegramDelete(actor: Actor): DeferredCall | undefined {
  const input = [...linkedPeople(actor), ...hostedGroups(actor).map(({ chat }) => chat)];
  return input.length > 0 && telegramSettings(actor.env) ? { name: withdrawRpc.name, input } : undefined;
}
