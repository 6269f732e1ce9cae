import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, vi } from "vitest";
import { BOT, startBotApi, TOKEN } from "./bot-api.ts";
import { AUTH_SECRET } from "./dormouse.ts";

export const until = (check) => vi.waitFor(check, { timeout: 60_000, interval: 50 });
export const AT_BOT = `@${BOT.username}`;

/** The people and chats of a local Bot API server. Start Dormouse with `settings`, then call `register`. */
export async function startTelegram() {
  const api = await startBotApi();
  let serial = 1000;

  const newChat = (id, type, title) => {
    const chat = { id, type, title, last: 0, messages: [], calls: [], times: [], topics: new Set() };
    api.chats.set(id, chat);
    return chat;
  };
  const push = async (content) => {
    const update = { update_id: ++serial, ...content };
    expect(await api.deliver(update)).toBe(200);
    return update;
  };

  /** One person's view of a chat, or of one of its topics. */
  function seat(user, chat, topic) {
    const framed = (content) => ({
      date: Math.floor(Date.now() / 1000),
      chat: { id: chat.id, type: chat.type, title: chat.title },
      from: user,
      ...(topic && {
        message_thread_id: topic,
        is_topic_message: true,
        reply_to_message: { message_id: topic, from: BOT, forum_topic_created: { name: "A topic" } },
      }),
      ...content,
    });
    const messages = () => chat.messages.filter((message) => message.topic === topic);
    const isDraft = ({ buttons }) => buttons?.length === 1 && buttons[0].text === "Stop";
    const finished = () => messages().filter((message) => message.text && !isDraft(message));
    const replies = () => finished().map(({ text }) => text);
    /** Returns the update. */
    const send = (content) => push({ message: framed({ message_id: ++chat.last, ...content }) });
    const hears = (text, from = 0) =>
      until(
        () =>
          finished().findLast((message) => message.message_id > from && message.text.includes(text)) ??
          expect.fail(`No "${text}" in ${JSON.stringify(messages())}`),
      );
    return {
      user,
      chat,
      messages,
      replies,
      send,
      hears,
      say: (text, more) => send({ text, ...more }),
      draft: () => until(() => messages().findLast(isDraft) ?? expect.fail("No draft")),
      /** Waits for a new message that holds a text, and returns it. */
      async ask(text, expected, more) {
        const { message } = await send({ text, ...more });
        return hears(expected, message.message_id);
      },
      edit: ({ message }, text) => push({ edited_message: { ...message, text } }),
      /** Returns the update, and what the presser was shown. */
      async press({ message_id, buttons }, label, forged) {
        const data = forged ?? buttons.find(({ text }) => text.includes(label)).callback_data;
        const message = framed({ message_id, from: BOT });
        return until(async () => {
          const id = String(++serial);
          const update = await push({ callback_query: { id, from: user, data, message } });
          const toast = api.toasts.get(id);
          // A test can press before the bot has heard that its message arrived.
          if (!forged) expect(toast).not.toContain("no longer works");
          return { update, toast };
        });
      },
      as: (other) => seat(other.user, chat, topic),
      newTopic() {
        chat.topics.add(++chat.last);
        return seat(user, chat, chat.last);
      },
      async newGroup(title = "Sailing club") {
        const group = seat(user, newChat(-++serial, "group", title));
        await group.send({ new_chat_members: [BOT] });
        return group;
      },
      /** Turns the group into a supergroup. If `quietly`, the bot is not told. */
      async migrate({ quietly = false } = {}) {
        const next = seat(user, newChat(-1_000_000_000_000 - ++serial, "supergroup", chat.title));
        chat.migratedTo = next.chat.id;
        if (quietly) return next;
        await next.send({ migrate_from_chat_id: chat.id });
        await send({ migrate_to_chat_id: next.chat.id });
        return next;
      },
      /** Blocks the bot, or removes it from the group. */
      shut() {
        chat.shut = true;
        const { chat: where, from } = framed();
        return push({
          my_chat_member: { chat: where, from, new_chat_member: { status: "kicked", user: BOT } },
        });
      },
    };
  }

  const newPerson = (first_name = "Person") => {
    const user = { id: ++serial, is_bot: false, first_name };
    return seat(user, newChat(user.id, "private"));
  };

  return {
    api,
    settings: { TELEGRAM_BOT_TOKEN: TOKEN, TELEGRAM_API_URL: api.url },
    stop: api.stop,
    /** Runs the setup command. */
    register: ({ url }, ...args) =>
      promisify(execFile)("node", ["scripts/commands/telegram.ts", "--url", url, ...args], {
        env: { ...process.env, AUTH_SECRET },
      }),
    newPerson,
    /** A person who has followed a web account's deep link, in their private chat. */
    async linkedTo(web, person = newPerson("Owner")) {
      const { deepLinks } = await web.ok("POST", "/api/links/code");
      await person.ask(`/start ${new URL(deepLinks[0].url).searchParams.get("start")}`, "is now linked");
      return { ...person, web };
    },
    /** A file as a message describes it. Its download waits for `ready`. */
    file(content, more, ready) {
      const [file_id, bytes] = [`file-${++serial}`, Buffer.from(content)];
      api.files.set(file_id, { bytes, ready });
      return { file_id, file_size: bytes.length, ...more };
    },
  };
}
