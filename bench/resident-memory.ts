import { importConversations, type User } from "./api.ts";
import { buildPast, type Chat, withStage } from "./contenders.ts";
import { round } from "./statistics.ts";
import { newWriter } from "./synthetic.ts";
import { report } from "./target.ts";

const USERS = 1000;
/** They go first, so that what the process spends once on compiled code and its young heap is not charged to the rest. */
const EARLY = 100;
const AT_ONCE = 10;

/** How much workerd grows for each user whose Actor is awake after a turn and its background work. */
export function measureResidentMemory(): Promise<void> {
  return withStage({ keepAwake: true }, async ({ user, workerd, settled }) => {
    const [writer, { history }] = [newWriter(), buildPast(100)];
    const users = await Promise.all(Array.from({ length: EARLY + USERS }, () => user()));
    const residentAfter = async (some: Chat[]): Promise<number> => {
      await inBatches(some, ({ say }) => say(writer.message()));
      await settled();
      return workerd.resident() / 1e6;
    };
    const measure = async (who: string): Promise<void> => {
      const before = await residentAfter(users.slice(0, EARLY));
      const after = await residentAfter(users.slice(EARLY));
      const unit = `MB (from ${round(before, 0)} to ${round(after, 0)} over ${USERS} users)`;
      report(`Resident memory for each ${who}`, (after - before) / USERS, { atMost: 1 }, unit);
    };

    await measure("new user");
    await inBatches(users, ({ token }: User) => importConversations(workerd.dormouse, token, history));
    await workerd.restart();
    await measure("returning user");
  });
}

async function inBatches<Item>(items: Item[], work: (item: Item) => Promise<unknown>): Promise<void> {
  for (let start = 0; start < items.length; start += AT_ONCE)
    await Promise.all(items.slice(start, start + AT_ONCE).map(work));
}
