import { eq } from "drizzle-orm";
import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Errand } from "../../actor/interfaces/table-policy.ts";
import { listLinks } from "../../actor/linking/links.ts";
import type { Linker } from "../../actor/interfaces/merger.ts";
import { hostedGroups } from "./chats.ts";
import { withdraw } from "./operations.ts";
import { CHANNEL, idOf, WITHDRAW_JOB } from "./place.ts";
import { telegramSettings } from "./settings.ts";
import { groups } from "./tables.ts";

export const linker: Linker = {
  channel: CHANNEL,
  bringsNothing: true,
  subject: (_actor, { room }) => room,
  rehome: (_actor, address) => address,
  async deepLink(env, code) {
    if (!telegramSettings(env)) return undefined;
    const { botOf } = await import("./bot.ts");
    return `https://t.me/${await botOf(env).username()}?start=${code}`;
  },
  release({ db, env, agenda }, { subject }) {
    const person = idOf(subject);
    const hosted = db.update(groups).set({ host: null }).where(eq(groups.host, person)).returning().all();
    const ref = JSON.stringify([person, ...hosted.map(({ chat }) => chat)]);
    if (telegramSettings(env)) agenda.enqueue({ lane: WITHDRAW_JOB, job: WITHDRAW_JOB, ref });
  },
};

export function linkedPeople({ db }: Actor): number[] {
  return listLinks(db).flatMap(({ channel, subject }) => (channel === CHANNEL ? idOf(subject) : []));
}

export function farewell(actor: Actor): Errand | undefined {
  const input = [...linkedPeople(actor), ...hostedGroups(actor).map(({ chat }) => chat)];
  return input.length > 0 && telegramSettings(actor.env) ? { name: withdraw.name, input } : undefined;
}
