// The peer: Cloudflare's Think, from the package in bench/think.
import { hash, randomUUID } from "node:crypto";
import { on, once } from "node:events";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../scripts/system/children.ts";
import { installOnce } from "../scripts/system/install.ts";
import { packageCommand } from "../scripts/system/paths.ts";
import { call } from "./api.ts";
import type { Chat, Past } from "./contenders.ts";
import { TOKEN } from "./instant-model.ts";

const PACKAGE = join(import.meta.dirname, "think");
const PATIENCE_MS = 120_000;
const TRANSCRIPT = '{"type":"cf_agent_chat_messages"';

/** The file of its bundle. It is installed and built in the cache, once for each version of the package. */
export async function buildThink(): Promise<string> {
  const sources = readdirSync(PACKAGE).map((file) => readFileSync(join(PACKAGE, file)));
  const installed = await installOnce(
    `think-${hash("sha256", Buffer.concat(sources)).slice(0, 12)}`,
    async (cwd) => {
      cpSync(PACKAGE, cwd, { recursive: true });
      await run("npm", ["ci", "--ignore-scripts"], { cwd });
      await run(packageCommand("wrangler"), ["deploy", "--dry-run", "--outdir", "dist"], { cwd });
    },
  );
  return join(installed, "dist/worker.js");
}

/** Speaks as Think's `useAgentChat` does: over one WebSocket that stays open, with the transcript in each request. */
export async function chatWithThink(origin: string, past?: Past): Promise<Chat> {
  const url = `${origin}/agents/assistant/${randomUUID()}`;
  const messages = past?.history.map(({ id, role, text }) => buildMessage(id, role, text)) ?? [];
  if (past) await call(url, "", { messages, memories: past.memories });

  let transcript = JSON.stringify({ messages });
  let open: WebSocket | undefined;
  const connect = async (): Promise<WebSocket> => {
    const socket = new WebSocket(url);
    socket.addEventListener("message", ({ data }) => {
      if (data.startsWith(TRANSCRIPT)) transcript = data;
    });
    await once(socket, "open", { signal: AbortSignal.timeout(PATIENCE_MS) });
    return socket;
  };

  return {
    async say(text) {
      const id = randomUUID();
      const messages = [...JSON.parse(transcript).messages, buildMessage(randomUUID(), "user", text)];
      const init = { method: "POST", body: JSON.stringify({ messages, trigger: "submit-message" }) };
      const request = JSON.stringify({ type: "cf_agent_use_chat_request", id, init });

      const start = performance.now();
      open ??= await connect();
      const frames = on(open, "message", { signal: AbortSignal.timeout(PATIENCE_MS) });
      open.send(request);
      let firstToken: number | undefined;
      for await (const [{ data }] of frames) {
        if (data.startsWith(TRANSCRIPT)) continue;
        const now = performance.now();
        const frame = JSON.parse(data);
        if (frame.id !== id || frame.type !== "cf_agent_use_chat_response") continue;
        if (frame.error) throw new Error(`Think failed: ${frame.body}`);
        if (frame.body.includes(TOKEN)) firstToken ??= now - start;
        if (frame.done) break;
      }
      if (firstToken === undefined) throw new Error("An answer of Think's did not hold the model's token.");
      return firstToken;
    },
    close: () => open?.close(),
  };
}

function buildMessage(id: string, role: string, text: string): object {
  return { id, role, parts: [{ type: "text", text }] };
}
