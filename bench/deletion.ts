// What erasing costs as an account grows, and what it does to another user's turns meanwhile.
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { EventType, type MatrixClient, MsgType, Preset } from "matrix-js-sdk";
import { call, importConversations, newUser, send } from "./api.ts";
import { computeRatio, printSummaries, type Rounds, summarise } from "./comparison.ts";
import { withStage } from "./contenders.ts";
import { TOKEN } from "./instant-model.ts";
import { DOOR, signUp, until, withMatrix } from "./matrix.ts";
import { percentile, round } from "./statistics.ts";
import { newWriter } from "./synthetic.ts";
import { report } from "./target.ts";

const SIZES = { "10,000": 10_000, "100,000": 100_000 };
const MEMORIES = 100;
const ROUNDS = 5;
const DELETIONS = 10;
const REDACTIONS = 10;
const QUIET_TURNS = 30;

/** Deletes chats and memories of two users in alternation, and then has the larger account forget a phrase. */
export function measureDeletion(): Promise<void> {
  return withStage({}, async ({ workerd: { dormouse: url }, user }) => {
    const writer = newWriter();
    const owners: [size: string, token: string][] = [];
    for (const [size, messages] of Object.entries(SIZES)) {
      const memories = Array.from({ length: MEMORIES }, () => writer.words(6));
      owners.push([size, (await user({ history: newWriter().history(messages), memories })).token]);
    }

    const timeRound = async (): Promise<Rounds[number]> => {
      const times: Rounds[number] = {};
      for (let n = 0; n < DELETIONS; n++) {
        const [message, statement] = [writer.message(), writer.message()];
        for (const [size, token] of n % 2 ? owners.toReversed() : owners) {
          const conversation = crypto.randomUUID();
          await timeTurn(url, token, { message, conversation });
          const { id } = await call<{ id: string }>(`${url}/api/memories`, token, {
            type: "fact",
            statement,
          });
          for (const [what, path] of [
            ["chat", `conversations/${conversation}`],
            ["memory", `memories/${id}`],
          ]) {
            const ms = await time(() => call(`${url}/api/${path}`, token, undefined, "DELETE"));
            times[`${what}, ${size}`] = [...(times[`${what}, ${size}`] ?? []), ms];
          }
        }
      }
      return times;
    };
    await timeRound();
    const rounds: Rounds = [];
    while (rounds.length < ROUNDS) rounds.push(await timeRound());
    console.log("A deletion by the number of messages in its account, in ms");
    printSummaries(summarise(rounds));
    for (const what of ["chat", "memory"]) {
      const { ratio, text } = computeRatio(rounds, `${what}, 100,000`, `${what}, 10,000`);
      report(
        `Deleting a ${what} among 100,000 messages`,
        ratio,
        { atMost: 1.5 },
        `times that among 10,000 (${text})`,
      );
    }

    const [, token = ""] = owners.at(-1) ?? [];
    await timeTurn(url, token, { message: "The word is zanziquor" });
    await reportBystander("a phrase is forgotten among 100,000 messages", url, (await user()).token, () =>
      call(`${url}/api/forget`, token, { text: "zanziquor" }),
    );
  });
}

/** A guest takes back ten questions that they put to the agent of an owner with 100,000 messages. */
export function measureRedactions(): Promise<void> {
  return withMatrix({}, async ({ synapse, workerd: { dormouse: url }, clients, settings }) => {
    const [owner, guest] = [await signUp(synapse.url), await signUp(synapse.url)];
    clients.push(owner, guest);
    const { token } = await newUser(settings);
    const writer = newWriter();
    await importConversations(url, token, writer.history(SIZES["100,000"]));
    await call(`${url}/api/config`, token, { agents: { assistant: { guests: [guest.getUserId()] } } }, "PUT");
    const { room, agent } = await linkedRoom(url, token, owner);
    await owner.invite(room, guest.getSafeUserId());
    await guest.joinRoom(room);

    const answers = (): number =>
      (guest.getRoom(room)?.getLiveTimeline().getEvents() ?? []).filter(
        (event) => event.getContent().body === TOKEN,
      ).length;
    const asked: string[] = [];
    while (asked.length < REDACTIONS) {
      const { event_id } = await guest.sendEvent(room, EventType.RoomMessage, {
        msgtype: MsgType.Text,
        body: `zanziquor ${writer.message()}`,
        "m.mentions": { user_ids: [agent] },
      });
      asked.push(event_id);
      await until("The guest got no answer.", () => answers() >= asked.length);
    }

    const isRecalled = async (): Promise<boolean> =>
      (
        await call<{ hits: { text: string }[] }>(
          `${url}/api/recall?q=zanziquor&scope=${encodeURIComponent(`room:matrix:${room}`)}`,
          token,
        )
      ).hits.some((hit) => hit.text.includes("zanziquor"));
    if (!(await isRecalled())) throw new Error("The guest's messages were not stored.");
    await reportBystander("a guest redacts ten messages", url, (await newUser(settings)).token, async () => {
      await Promise.all(asked.map((id) => guest.redactEvent(room, id)));
      for (let tries = 0; await isRecalled(); tries++) {
        if (tries === 600) throw new Error("A redacted message was not erased.");
        await sleep(100);
      }
    });
  });
}

/** A room with the agent of a web account, which a code in the front door's invitation links. */
async function linkedRoom(
  url: string,
  token: string,
  owner: MatrixClient,
): Promise<{ room: string; agent: string }> {
  const offer = await text(await send(`${url}/api/chat/stream`, token, { message: "/link" }));
  const { room_id: room } = await owner.createRoom({ preset: Preset.PrivateChat });
  await owner.invite(room, DOOR, { reason: /!link (\w+)/.exec(offer)?.[1] ?? "" });
  const agent = (): string | undefined =>
    owner
      .getRoom(room)
      ?.getJoinedMembers()
      .find(({ userId }) => userId !== DOOR && userId !== owner.getUserId())?.userId;
  await until("No agent came to the room.", () => agent() !== undefined);
  return { room, agent: agent() ?? "" };
}

/** Times another user's turns, one after another, before some work and during it. */
async function reportBystander(
  load: string,
  url: string,
  token: string,
  work: () => Promise<unknown>,
): Promise<void> {
  const turn = (): Promise<number> =>
    timeTurn(url, token, { message: "Hello", conversation: crypto.randomUUID() });
  const quiet: number[] = [];
  while (quiet.length < 2 * QUIET_TURNS) quiet.push(await turn());
  const usual = percentile(quiet.slice(QUIET_TURNS), 0.5);

  let isWorking = true;
  const during: number[] = [];
  const [took] = await Promise.all([
    time(work).finally(() => {
      isWorking = false;
    }),
    (async () => {
      while (isWorking) during.push(await turn());
    })(),
  ]);
  const median = percentile(during, 0.5);
  console.log(`Another user's turns while ${load}, in ms`);
  console.table({
    "the work": round(took, 0),
    "turns meanwhile": during.length,
    "usual p50": round(usual, 1),
    p50: round(median, 1),
    slowest: round(Math.max(...during), 0),
  });
  report(`Another user's median turn while ${load}`, median / usual, { atMost: 2 }, "times the usual");
}

function timeTurn(url: string, token: string, body: object): Promise<number> {
  return time(async () => {
    const answer = await text(await send(`${url}/api/chat/stream`, token, body));
    if (!answer.includes(TOKEN)) throw new Error(`A turn got no answer: ${answer}`);
  });
}

async function time(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
