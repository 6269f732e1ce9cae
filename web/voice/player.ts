// Speaks replies one after the other, each from its first sentence on, while the rest is still being written.

import { create } from "zustand";
import { onSessionEnd, rawApi } from "../api/session.ts";
import { onForgetting } from "../chat/forgetting.ts";

export const usePlayer = create<{ speaking?: string | undefined; fault?: string | undefined }>(() => ({}));

/** Web Audio decodes the bytes, so the content security policy needs no media source. */
let context: AudioContext | undefined;
let playback = new AbortController();
let queue = Promise.resolve();

onSessionEnd(stopSpeaking);
onForgetting(stopSpeaking);

/** Call this on a press, since some browsers start audio only after a user gesture. */
export function resumeAudio(): AudioContext {
  context ??= new AudioContext();
  void context.resume();
  return context;
}

export function stopSpeaking(): void {
  playback.abort();
  playback = new AbortController();
  usePlayer.setState({ speaking: undefined, fault: undefined });
}

export function speak(run: string): void {
  const { signal } = playback;
  queue = queue.then(async () => {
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
      const sound = await resumeAudio().decodeAudioData(await response.arrayBuffer());
      await playing;
      signal.throwIfAborted();
      playing = play(sound, signal);
    }
  } finally {
    await playing;
  }
}

function play(buffer: AudioBuffer, signal: AbortSignal): Promise<void> {
  const source = new AudioBufferSourceNode(resumeAudio(), { buffer });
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
