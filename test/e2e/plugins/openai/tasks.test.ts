// The prompts here have the shapes of those that chat apps send, in other words.
import { afterAll, describe, expect, test } from "vitest";
import titleRequest from "../../../support/client-title-request.json";
import { startDormouse } from "../../../support/dormouse.ts";
import { assistant, openaiClient, system, user } from "../../../support/openai.ts";
import { call, refuse } from "../../../support/scripted-model.ts";

const dormouse = await startDormouse();
const { model } = dormouse;
afterAll(() => dormouse.stop());

const CHAT = "USER: My kayak is stored at Pier Nine.\nASSISTANT: Noted.";
const HISTORY = [user("My kayak is stored at Pier Nine."), assistant("Noted.")];
const task = (wish, rest = "") =>
  user(`### Task:\n${wish}\n### Chat History:\n<chat_history>\n${CHAT}\n</chat_history>${rest}`);

const TASKS = {
  "a title for a tagged history": titleRequest.messages,
  tags: [task("List up to three tags for the themes of the chat history.")],
  "follow-ups": [task("Suggest some follow-up questions that the user could put next.")],
  "search queries": [task("Decide whether search queries are needed, and write them.")],
  autocompletion: [
    task("You are an autocompletion engine. Continue the text.", "\n<text>Where is my</text>"),
  ],
  "a title under a model's own system prompt": [system("You are a pirate."), task("Make a 3-5 word title.")],
  "a title before a labelled transcript": [
    user("Provide a short title for the conversation.\n\nConversation:\nUser: My kayak\nAI: Noted."),
  ],
  "a title after one": [user(`${CHAT}\n\nSum up the above conversation as a title.`)],
  "a name for a fenced chat": [
    user(
      "From the chat history, give this conversation a name.\n\nHere's the conversation:\n\n```\nMy kayak\n```",
    ),
  ],
  "a title by system prompt, for JSON": [
    system("Summarize the conversation into a title of ten words, without punctuation."),
    user('[{"role":"user","mainText":"My kayak"}]'),
  ],
  "a title by system prompt, for tags": [
    system("You summarize. Generate a title that captures the conversation."),
    user("<conversation>\n<user>\nMy kayak\n</user>\n</conversation>"),
  ],
  "a title by system prompt, for a bare message": [
    system("Write a title for a chat from its first message. Return only the title."),
    user("My kayak is stored at Pier Nine."),
  ],
  "a title in Chinese": [
    system("请把用户的会话总结为 10 个字以内的标题"),
    user("user: kayak\nassistant: 好的"),
  ],
  "a title for one message": [user('Summarize in a 10-word Title. The message: "My kayak"')],
  "a rephrased question": [user("You are an AI question rephraser. Rephrase: where is my kayak?")],
  "a title after the chat's own messages": [
    ...HISTORY,
    user("Generate a short title for our conversation, without any punctuation."),
  ],
  "a summary as a last system message": [
    ...HISTORY,
    system("Summarize the discussion briefly in 100 words or less to use as a prompt."),
  ],
};

const MESSAGES = {
  "a title for something else": [user("Suggest a title for my kayak blog post. Return only the title.")],
  "a title for the chat, asked as a person would": [
    ...HISTORY,
    user("What would be a good title for our conversation?"),
  ],
  "a title for a talk with someone else": [
    ...HISTORY,
    user("Give me a title for the conversation I had with Ann, only the title."),
  ],
  "a question wrapped in retrieved context": [
    user(
      `### Task:\nRespond to the user query using the context.\n<context>\n${CHAT}\n</context>\n<user_query>\nWhere is it?\n</user_query>`,
    ),
  ],
  "a task in Markdown": [user("### Task:\nRemind me to wax the kayak.\n### Title:\nChores")],
  "a pasted transcript": [
    user(`Write a follow-up email from this conversation:\n<transcript>\n${CHAT}\n</transcript>`),
  ],
  "a pasted chat to summarise": [user(`Summarise this conversation and remember it:\n${CHAT}`)],
  "a system prompt that wants follow-ups": [
    system("Suggest follow-up questions to keep the conversation going."),
    user("My kayak leaks."),
  ],
  "a long system prompt that mentions titles and JSON": [
    system(`You can suggest a title for the chat. ${"Be kind. ".repeat(60)}Write tables as JSON.`),
    user("My kayak leaks."),
  ],
  "a system prompt that wants a title on each answer": [
    system("Start every answer with a title for the conversation, with no punctuation."),
    user("My kayak leaks."),
  ],
};

describe.concurrent("a client's own request", () => {
  test.for(Object.keys(TASKS))("for %s takes one small call, and leaves nothing behind", async (name) => {
    const { owner, ask, conversations } = await openaiClient(dormouse);
    expect(await ask(TASKS[name])).toBe("{}");
    expect(await conversations()).toEqual([]);
    expect(await owner.recall("kayak")).toEqual([]);
    expect((await owner.ok("GET", "/api/usage")).usage).toMatchObject([
      { model: "cheap", cause: "client_task", calls: 1 },
    ]);
  });

  test.for(Object.keys(MESSAGES))("is not mistaken for %s", async (name) => {
    const { ask, conversations } = await openaiClient(dormouse);
    expect(await ask(MESSAGES[name])).toMatch(/^Echo: /);
    expect(await conversations()).toHaveLength(1);
  });

  test("gets no memory and no tools, and its JSON comes without a fence", async () => {
    const { owner, ask, stream } = await openaiClient(dormouse);
    await owner.store("The kayak is called Marmalade");
    model.cheap.on("A fenced title", () => ['```json\n{"title": "Kayak"}\n```']);
    const messages = [task("A fenced title, as JSON.")];
    expect(await ask(messages)).toBe('{"title": "Kayak"}');
    expect(await stream(messages).finalContent()).toBe('{"title": "Kayak"}');
    const [request] = model.cheap.requests("A fenced title");
    expect(request.prompt).not.toContain("Marmalade");
    expect(request.tools).toBeUndefined();
  });

  test("can have its title as a forced call", async () => {
    const { create, conversations } = await openaiClient(dormouse);
    model.cheap.on("A called title", () => [call("set_title", { title: "Kayak" })]);
    const tools = [{ type: "function", function: { name: "set_title" } }];
    const { choices } = await create([task("A called title.")], { tools, tool_choice: "required" });
    expect(choices[0].message.tool_calls).toMatchObject([
      { function: call("set_title", { title: "Kayak" }) },
    ]);
    expect(await conversations()).toEqual([]);
  });

  test("is cut down to its ends if it quotes a long chat", async () => {
    const { ask } = await openaiClient(dormouse);
    await ask([user(`A long title.\n<chat_history>\n${`${CHAT}\n`.repeat(5000)}</chat_history>\nIn Dutch.`)]);
    const [{ question }] = model.cheap.requests("A long title");
    expect(question.length).toBeLessThan(20_000);
    expect(question).toMatch(/In Dutch\.$/);
  });

  test("is told when the model fails", async () => {
    const { ask } = await openaiClient(dormouse);
    model.cheap.on("A doomed title", () => refuse(400, "The model is unwell"));
    await expect(ask([task("A doomed title.")])).rejects.toThrow(/502.*unwell/);
  });
});
