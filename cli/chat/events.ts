import { setTimeout as sleep } from "node:timers/promises";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { Api } from "../api.ts";
import { Failure } from "../failure.ts";

export interface Done {
  status: "completed" | "incomplete" | "waiting" | "stopped" | "failed";
  text: string;
  choices?: { label: string; command: string }[];
}

export type RunEvent =
  | { event: "delta"; data: { text: string } }
  | { event: "tool_call"; data: { name: string } }
  | { event: "reset" | "tool_result" | "compaction" };

/** With the pauses between them, these take about a minute. */
const RECONNECTIONS = 15;

/** Reads a run's events to the end, reconnecting when the stream breaks. */
export async function followRun(api: Api, run: string, listen: (event: RunEvent) => void): Promise<Done> {
  let lastId: string | undefined;
  for (let failures = 0; failures < RECONNECTIONS; failures++) {
    try {
      const headers = lastId ? { "last-event-id": lastId } : undefined;
      const { body } = await api.send("GET /api/events", { query: { run }, headers });
      const events = body?.pipeThrough(new TextDecoderStream()).pipeThrough(new EventSourceParserStream());
      for await (const { id, event, data } of events ?? []) {
        [lastId, failures] = [id, 0];
        if (event === "done") return JSON.parse(data) as Done;
        listen({ event, data: JSON.parse(data) } as RunEvent);
      }
    } catch (error) {
      if (error instanceof Failure && error.kind !== "unreachable" && error.code !== "internal") throw error;
    }
    await sleep(Math.min(250 * 2 ** failures, 5000));
  }
  throw new Failure("unreachable", `${api.url} stopped answering. Your message is stored, as run ${run}.`);
}
