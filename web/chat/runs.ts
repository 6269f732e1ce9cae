import { create } from "zustand";
import { refresh } from "../api/cache.ts";
import { type RunEvent, readRun } from "../api/events.ts";
import { api, onSessionEnd } from "../api/session.ts";
import { dropForgotten, onForgetting } from "./forgetting.ts";
import { applyEvent, BLANK_REPLY, type Reply } from "./reply.ts";
import { argumentIn } from "./wording.ts";

/** The runs that this page has followed, by id. They go on while the user looks at another conversation. */
export const useReplies = create<Record<string, Reply>>(() => ({}));

let following = new AbortController();

onSessionEnd(() => {
  following.abort();
  following = new AbortController();
  useReplies.setState({}, true);
});

// A step shows its arguments, which may include what was erased.
onForgetting(() => {
  for (const [run, reply] of Object.entries(useReplies.getState()))
    useReplies.setState({ [run]: { ...reply, steps: [] } });
});

/** The phrase that the previous run previewed forgetting. The run in which the user confirms erases it. */
let previewed: string | undefined;

/** Follows a run to its end. Returns false if it was already being followed, or the session ended. */
export async function follow(run: string): Promise<boolean> {
  if (useReplies.getState()[run]) return false;
  const { signal } = following;
  let reply = BLANK_REPLY;
  const show = (next: Reply): void => {
    reply = next;
    if (!signal.aborted) useReplies.setState({ [run]: reply });
  };
  show(reply);
  let phrase: string | undefined;
  const onEvent = (next: RunEvent): void => {
    show(applyEvent(reply, next));
    if (next.event === "tool_call" && next.data.name === "memory_forget")
      phrase = argumentIn(next.data.arguments, "text");
    if (next.event !== "done") return;
    if (next.data.forgot) dropForgotten(phrase ?? previewed);
    previewed = next.data.forgot ? undefined : phrase;
  };
  await readRun(run, signal, onEvent).catch((error: Error) =>
    show({
      ...reply,
      role: "notice",
      text: `This answer could not be shown. ${error.message}`,
      state: "done",
    }),
  );
  if (signal.aborted) return false;
  await refresh();
  return true;
}

export async function stopRun(run: string): Promise<void> {
  await api("POST /api/runs/{id}/stop", { params: { id: run } });
}
