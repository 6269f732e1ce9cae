import OpenAI from "openai";

export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const system = (content) => ({ role: "system", content });

/** A new user, with OpenAI's own library as their client. */
export async function openaiClient(dormouse, scopes = ["chat"], options = {}) {
  const owner = await dormouse.newUser();
  const { key } = await owner.ok("POST", "/api/keys", { name: "client", scopes });
  const openai = new OpenAI({ baseURL: `${dormouse.url}/v1`, apiKey: key, ...options });
  const create = (messages, more) =>
    openai.chat.completions.create({ model: "assistant", messages, ...more });
  return {
    owner,
    openai,
    create,
    ask: async (...args) => (await create(...args)).choices[0].message.content,
    stream: (messages, more) => openai.chat.completions.stream({ model: "assistant", messages, ...more }),
    conversations: async () => (await owner.ok("GET", "/api/conversations")).conversations,
  };
}
