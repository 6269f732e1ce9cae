import { type Actor, capLiftsAt } from "../../actor/index.ts";
import { ModelError, RequestRefused } from "../../agent/index.ts";
import {
  findMemories,
  listMemoriesFromMessage,
  type Memory,
  type MemoryView,
  memoryAt,
  OWNER_VIEW,
  PRIVATE_VIEW,
  type Scope,
  spanOfWrites,
  userMessagesAfter,
} from "../../cortex/index.ts";
import { Amount, type Job, logError, RetryLater, settings, UserError } from "../../platform/index.ts";
import { forgotten, minedThrough, readUnminedBatch, type Unread } from "./backlog.ts";
import { askExtractor, extract } from "./extract.ts";
import { type NewMemory, reconcile } from "./reconcile.ts";
import { storeNewMemories } from "./store.ts";

const WORK = { lane: "write-back", job: "write-back", ref: "" };
/** The same, without waiting for the user to fall silent. */
const AT_ONCE = { ...WORK, ref: "at once" };
/** The wait doubles up to six hours. After about three days the messages wait for the user's next one. */
const OUTAGE = { maxWaitMs: 6 * 60 * 60_000, tries: 26 };
/** How many of the latest memories are looked through for what the agent wrote during a batch. */
const LATEST_MEMORIES = 100;

export const extractionSettings = settings({
  WRITE_BACK_SECONDS: Amount.max(3600, "must be at most 3600")
    .default(300)
    .describe(
      "How long a user is silent before [memories are drawn](../concepts/memory.md#write-back) from their messages",
    ),
});

export const extractionJob: Job<Actor> = {
  name: WORK.job,
  async run(actor, ref, failures) {
    const { db, agenda } = actor;
    const { batch, full } = readUnminedBatch(db);
    const last = batch.at(-1)?.message;
    if (!last) return;
    const quietAt = last.at + delayMs(actor);
    if (ref !== AT_ONCE.ref && !full && quietAt > Date.now()) return agenda.schedule(WORK, quietAt);
    try {
      await mineOrSkip(actor, batch);
    } catch (error) {
      if (error instanceof UserError && error.code === "spent") return agenda.schedule(WORK, capLiftsAt());
      if (error instanceof UserError && error.code === "suspended") return;
      if (error instanceof RetryLater) throw error;
      if (failures === 0 || !(error instanceof ModelError)) logError("write-back.waiting", error);
      if (failures + 1 >= OUTAGE.tries) return;
      throw new RetryLater(Math.min(1000 * 2 ** failures, OUTAGE.maxWaitMs));
    }
    if (readUnminedBatch(db).batch.length > 0) agenda.schedule({ ...WORK, ref }, Date.now() + 1);
    actor.emit("maintenance");
  },
};

/** Messages wait for a silence, when the provider's cache has gone cold and a change to the profile costs nothing. */
export function scheduleExtraction(actor: Actor): void {
  const { db, agenda } = actor;
  const unread = userMessagesAfter(db, minedThrough.read(db) ?? 0, 1)[0];
  if (!unread) return;
  // What the agent has just stored may have made something outdated, or may be the user's own words taken for outside text.
  const { author, source = 0 } = memoryAt(db, spanOfWrites(db)?.latest ?? 0)?.version ?? {};
  if (author === "agent" && source >= unread.seq) extractNow(actor);
  else agenda.ensure(WORK, Date.now() + delayMs(actor));
}

export function extractNow({ agenda }: Actor): void {
  agenda.runNow(AT_ONCE);
}

function delayMs({ env }: Actor): number {
  return extractionSettings(env).WRITE_BACK_SECONDS * 1000;
}

/** A provider that is up may refuse one message for good, and that must not hold up the later ones. */
async function mineOrSkip(actor: Actor, batch: readonly Unread[]): Promise<void> {
  const through = batch.at(-1)?.message.seq ?? 0;
  try {
    await mine(actor, batch);
  } catch (error) {
    if (!(error instanceof RequestRefused)) throw error;
    // Some providers reject every request in the same way, as when credit has run out. This test call then throws too.
    await askExtractor(actor, "Answer OK.", "Are you there?");
    if (batch.length > 1) for (const unread of batch) await mineOrSkip(actor, [unread]);
    else logError("write-back.skipped", error, { message: through });
  }
  minedThrough.write(actor.db, through);
}

/** Each scope has its own calls, so that nothing private reaches the memory of a room. */
async function mine(actor: Actor, batch: readonly Unread[]): Promise<void> {
  const { db } = actor;
  const before = forgotten.read(db)?.times;
  const ensureNothingForgotten = (): void => {
    if (forgotten.read(db)?.times !== before) throw new RetryLater(0);
  };
  for (const [scope, unread] of Map.groupBy(batch, ({ message }) => message.scope)) {
    const said = unread.filter(({ words }) => words !== "").map(({ message }) => message.seq);
    const byAgent = said
      .flatMap((seq) => listMemoriesFromMessage(db, seq))
      .filter(({ version }) => version.author === "agent" && !version.untrusted);
    const view = viewFor(scope, byAgent);
    const found = await extract(actor, view, unread);
    ensureNothingForgotten();
    const arrivals = [
      ...byAgent.map(
        ({ id, version, origin }): NewMemory => ({
          id,
          draft: { ...version, source: origin ?? 0 },
          importance: undefined,
          stored: true,
        }),
      ),
      ...found.map((candidate, n): NewMemory => ({ ...candidate, id: `n${n + 1}`, stored: false })),
    ].sort((a, b) => a.draft.source - b.draft.source);
    const trusted = arrivals.filter(({ draft }) => !draft.untrusted);
    const changes = await reconcile(actor, view, trusted);
    ensureNothingForgotten();
    if (arrivals.length === 0) continue;
    const doubtful = findMemories(db, OWNER_VIEW, {})
      .take(LATEST_MEMORIES)
      .filter(({ version }) => version.untrusted && said.includes(version.source ?? 0))
      .toArray();
    db.transaction(() => storeNewMemories(db, view, arrivals, changes, doubtful));
  }
}

/** What a team has stored for itself must not be drawn again for all. */
function viewFor(scope: Scope, byAgent: readonly Memory[]): MemoryView {
  if (scope !== "owner") return { reads: [scope], writes: scope };
  const teams = byAgent.map((memory) => memory.scope).filter((each) => each.startsWith("team:"));
  return { ...PRIVATE_VIEW, reads: [...PRIVATE_VIEW.reads, ...teams] };
}
