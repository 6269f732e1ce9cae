// The people of a run. Like real clients, they repeat a request under the same id until it is answered.
import { setTimeout } from "node:timers/promises";
import { waitUntil } from "../../scripts/system/wait.ts";
import { shownText } from "../support/client.ts";
import { asShown, DOOR } from "../support/matrix.ts";
import { mcpUser } from "../support/mcp.ts";
import { textOf } from "./model.ts";

const CONVERSATION = "chaos";
const RETRY_MS = 300;
const PATIENCE_MS = 5 * 60_000;

/** Only a connection that fails is tried again. An error status from Dormouse ends the run. */
async function persist(attempt, stopped) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await setTimeout(RETRY_MS)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof TypeError && error.cause) || stopped.aborted || Date.now() > deadline)
        throw error;
    }
  }
}

/** An account that may post to the ledger and order from it. One on Matrix has a room, and is linked to the account. */
export async function signUp({ dormouse, matrix, ledger, reached, stopped }, { id, onMatrix, encrypted }) {
  const api = mcpUser(await dormouse.newUser());
  const again = (attempt) => persist(attempt, stopped);
  await api.connect({ shop: { url: `${ledger.origin}/mcp` } });
  // On a busy machine the model can miss its short time limit.
  for (const errand of ["post", "order"]) {
    for (let tries = 0; tries < 10 && (await api.approvals()).length === 0; tries++)
      await api.ask(`Ask for a grant to ${errand}`, "setup");
    // An order asks only after a tool's result, which a sabotaged Worker may not keep.
    if ((await api.approvals()).length > 0) await api.approve("always");
  }
  const room = onMatrix ? await linkRoom(matrix, api, encrypted, again) : undefined;
  /** What a reader of each followed run was shown, by mark. */
  const streams = new Map();

  async function follow(mark, run) {
    const events = [];
    await again(async () => {
      while (events.at(-1)?.event !== "done")
        for await (const event of api.events(run, events.at(-1)?.id)) events.push(event);
    });
    streams.set(mark, { shown: shownText(events), ...events.at(-1).data });
  }

  async function post(message) {
    const { mark, repeated, followed } = message;
    const say = () => again(() => api.say(textOf(message), CONVERSATION, { id: mark }));
    const run = await say();
    // A client that lost the answer to a kill cannot know that its message was accepted.
    if ((await reached("accepted", mark)) || repeated) await say();
    if (followed)
      follow(mark, run).catch((error) => streams.set(mark, { status: "broken", text: String(error) }));
  }

  return {
    send: (message) => (message.channel === "matrix" ? room.say(message) : post(message)),
    /** Whether it was accepted. Such a request has no id, so it is not repeated. */
    async remind({ mark, inMs }) {
      const at = new Date(Date.now() + inMs).toISOString();
      const reminder = { kind: "reminder", text: `Reminder ${mark}`, conversation: CONVERSATION, at };
      return api.ok("POST", "/api/schedules", reminder).then(
        () => true,
        () => false,
      );
    },
    /** All that this user can see. Reading starts no work in an Actor. */
    read: () =>
      again(async () => {
        const path = `/api/conversations/${CONVERSATION}/messages`;
        const { messages = [], open = [] } = (await api.request("GET", path)).body;
        const { memories } = await api.ok("GET", "/api/memories?limit=500");
        return {
          id,
          open,
          questions: messages.filter(({ role }) => role === "user").map(({ text }) => text),
          replies: messages.filter(({ role }) => role !== "user").map(({ text }) => text),
          streams: Object.fromEntries(streams),
          memories: memories.map(({ text }) => text),
          journal: await api.ok("POST", "/api/journal/verify"),
          room: await room?.read(),
        };
      }),
  };
}

async function linkRoom(matrix, api, encrypted, again) {
  const person = await (encrypted
    ? matrix.newEncryptedPerson((...args) => again(() => fetch(...args)))
    : matrix.newPerson());
  const room = await person.createRoom({ is_direct: true });
  const until = async (what, check) => {
    if (!(await waitUntil(() => setTimeout(250).then(check), PATIENCE_MS)))
      throw new Error(`Setting up a room, ${what} never came: ${JSON.stringify(await person.replies(room))}`);
  };
  const ask = async (text, reply) => {
    await person.say(room, text);
    await until(`"${reply}"`, async () => (await person.replies(room)).some((body) => body.includes(reply)));
  };
  await until("the agent", async () => (await person.membership(room, DOOR)).membership === "leave");
  await ask(`!link ${(await api.ok("POST", "/api/links/code")).code}`, "made the code yourself");
  await ask("!link confirm", "is now linked");
  await until("the change of agents", async () => (await person.members(room)).length === 2);
  await ask("!help", "!status");
  const start = (await person.wire(room)).length;

  return {
    say(message) {
      const content = { msgtype: "m.text", body: textOf(message) };
      return encrypted
        ? person.client.sendEvent(room, "m.room.message", content)
        : again(() => person.call("PUT", `rooms/${room}/send/m.room.message/${message.mark}`, content));
    },
    async read() {
      const fromAgent = (events) => events.slice(start).filter(({ sender }) => sender !== person.id);
      const shown = asShown(fromAgent(await person.timeline(room)));
      const wire = encrypted ? fromAgent(await person.wire(room)) : [];
      return {
        replies: shown.filter(({ content }) => content.body && !content["dormouse.draft"]).map(bodyOf),
        encrypted,
        drafts: shown.filter(({ content }) => content["dormouse.draft"]).map(bodyOf),
        undecrypted: shown.filter(({ type }) => type === "m.room.encrypted").length,
        plaintext: wire.filter(({ type }) => !/^m.room.(encrypted|redaction|member)$/.test(type)).length,
      };
    },
  };
}

const bodyOf = ({ content }) => content.body;
