import { createParser } from "eventsource-parser";
import { backOff, isTransient } from "./request.ts";
import { rawApi } from "./session.ts";

/** The Worker writes at least every 15 s, so a stream this quiet has died without closing. */
const SILENCE_MS = 40_000;

export type Outcome = "ok" | "error" | "unknown" | "waiting";
export type Surface = "terminal" | "browser" | "editor" | "search" | "media" | "action";

export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
  surface?: Surface;
}

export type RunEvent =
  | { event: "delta"; data: { text: string } }
  | { event: "tool_call"; data: ToolCall }
  | { event: "tool_result"; data: { id: string; outcome: Outcome } }
  | { event: "compaction"; data: { restart: boolean } }
  | { event: "done"; data: { status: string; text: string; forgot?: boolean } }
  | { event: "reset" }
  // These two report the connection's state, and do not come from the Worker.
  | { event: "connected" }
  | { event: "disconnected" };

/** Streams a run's events until it ends, reconnecting as needed. EventSource cannot send a token. */
export async function readRun(
  run: string,
  signal: AbortSignal,
  onEvent: (event: RunEvent) => void,
): Promise<void> {
  let lastId: string | undefined;
  let failures = 0;
  let done = false;

  async function connect(): Promise<void> {
    const silence = new AbortController();
    const watch = (): number => window.setTimeout(() => silence.abort(), SILENCE_MS);
    let watchdog = watch();
    const parser = createParser({
      onEvent({ id, event, data }) {
        lastId = id;
        failures = 0;
        done = event === "done";
        onEvent({ event, data: JSON.parse(data) } as RunEvent);
      },
    });
    const write = (text: string): void => {
      clearTimeout(watchdog);
      watchdog = watch();
      parser.feed(text);
    };
    const { body } = await rawApi("GET /api/events", {
      query: { run },
      headers: lastId ? { "last-event-id": lastId } : {},
      signal: AbortSignal.any([signal, silence.signal]),
    });
    onEvent({ event: "connected" });
    await body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
  }

  while (!signal.aborted) {
    await connect().catch((error: unknown) => {
      if (!isTransient(error)) throw error;
    });
    if (done || signal.aborted) return;
    onEvent({ event: "disconnected" });
    await new Promise((resolve) => setTimeout(resolve, backOff(failures++)));
  }
}
