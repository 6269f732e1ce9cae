// Speaks replies one after the other, each from its first sentence on, while the rest is still being written.

import { create } from "zustand";
import { onSessionEnd, rawApi } from "../api/session.ts";
import { onForgetting } from "../chat/forgetting.ts";

export const usePlayer = create<{ speaking?: string | undefined; fault?: string | undefined }>(() => ({}));

/** It decodes bytes, so the page's policy need not let in any source of media. */
let context: AudioContext | undefined;
let hushed = new AbortController();
let line = Promise.resolve();

onSessionEnd(hush);
onForgetting(hush);

/** Some browsers let sound start only from a press. */
export function wake(): AudioContext {
  context ??= new AudioContext();
  void context.resume();
  return context;
}

export function hush(): void {
  hushed.abort();
  hushed = new AbortController();
  usePlayer.setState({ speaking: undefined, fault: undefined });
}

export function speak(run: string): void {
  const { signal } = hushed;
  line = line.then(async () => {
    if (signal.aborted) return;
    usePlayer.setState({ speaking: run, fault: undefined });
    const fault = await sayAll(run, signal).catch((error: Error) => `Not spoken. ${error.message}`);
    if (!signal.aborted) usePlayer.setState({ speaking: undefined, fault: fault ?? undefined });
  });
}

/** Each sentence is paid for, so only one is fetched ahead of the one that is playing. */
async function sayAll(run: string, signal: AbortSignal): Promise<void> {
  let playing = Promise.resolve();
  try {
    for (let from: string | null = "0-0"; from !== null; ) {
      const response: Response = await rawApi("POST /api/runs/{id}/speech", {
        params: { id: run },
        query: { from },
        signal,
      });
      from = response.headers.get("X-Next");
      if (response.status === 204) continue;
      const sound = await wake().decodeAudioData(await response.arrayBuffer());
      await playing;
      signal.throwIfAborted();
      playing = play(sound, signal);
    }
  } finally {
    await playing;
  }
}

function play(buffer: AudioBuffer, signal: AbortSignal): Promise<void> {
  const source = new AudioBufferSourceNode(wake(), { buffer });
  source.connect(source.context.destination);
  return new Promise((resolve) => {
    const end = (): void => {
      signal.removeEventListener("abort", end);
      source.stop();
      resolve();
    };
    signal.addEventListener("abort", end);
    source.addEventListener("ended", end);
    source.start();
  });
}
