import { unlessAborted } from "../platform/deadline.ts";
import { type Compactor, compactIfFull } from "./context/compaction.ts";
import { sizeOfRequest } from "./context/size.ts";
import { buildModelRequest } from "./context/window.ts";
import { MAX_ANSWER_LENGTH, type Model, type ModelRequest } from "./model.ts";
import { reasonToHalt } from "./stall.ts";
import { callTool, isRead, nextCallBatch, refuseSurplus, skippedResult, type Toolbox } from "./tool.ts";
import { lastExchange, type Reply, type Step, unansweredCalls } from "./transcript.ts";

/** Where the loop keeps its state. Given the same steps after a crash, it goes on from where it was. */
export interface Checkpoints {
  readonly steps: readonly Step[];
  append(step: Step): void;
  /** Stores a step that counts only if the process dies before the next `append`. */
  writeAhead(step: Step): void;
}

export interface Agent<Context> extends Pick<ModelRequest, "signal" | "onText" | "onReset" | "onLastText"> {
  model: Model;
  toolbox: Toolbox<Context>;
  checkpoints: Checkpoints;
  compactor: Compactor;
  /** Names the requests that start alike, for the provider's cache. */
  cacheKey?: string | undefined;
  /** It makes the calls that its steps already hold, and ends without asking the model. */
  callsOnly?: boolean | undefined;
}

export interface TurnOutcome {
  status: "completed" | "incomplete" | "waiting" | "stopped" | "failed";
  /** For the user, after whatever the model wrote. */
  reason?: string;
  /** The agent stalled or ran out of steps, so a fresh one might get further. */
  halted?: boolean;
  notes?: string[] | undefined;
}

const TOO_LONG: TurnOutcome = {
  status: "incomplete",
  reason: "The answer reached the model's length limit.",
};

/** Asks the model and runs the tools it calls, until it answers without calling one. */
export async function runAgent<Context>(agent: Agent<Context>): Promise<TurnOutcome> {
  const { model, toolbox, checkpoints, compactor, signal, onText, onReset, onLastText } = agent;
  const { steps } = checkpoints;
  const request = (): ReturnType<typeof buildModelRequest> =>
    buildModelRequest(compactor.window, toolbox.tools, steps, agent.cacheKey);
  for (;;) {
    await answerCalls(agent);
    const { results } = lastExchange(steps);
    const asks = results.flatMap(({ ask }) => ask ?? []);
    if (asks.length > 0) return { status: "waiting", reason: [...new Set(asks)].join("\n\n") };
    if (agent.callsOnly) return { status: results.at(-1)?.outcome === "ok" ? "completed" : "failed" };
    const reason = reasonToHalt(steps);
    if (reason) return { status: "incomplete", reason, halted: true };
    if (writtenLength(steps) > MAX_ANSWER_LENGTH) return TOO_LONG;

    await compactIfFull(compactor, () => sizeOfRequest(request()));
    const answer = model({ ...request(), signal, onText, onReset, onLastText });
    const { reply, cutOff } = await unlessAborted(signal, answer);
    if (reply.calls.length > 0) checkpoints.append(withSurfaces(reply, toolbox));
    else if (cutOff) return { ...TOO_LONG, notes: reply.notes };
    else if (reply.text.trim() || hasNothingToAdd(steps, toolbox))
      return { status: "completed", notes: reply.notes };
    else return { status: "failed", reason: "The model sent an empty answer. Please try again." };
  }
}

/**
 * Once a call waits for the user, those after it do not run: they may depend on it. Later calls that also need
 * approval are held along with it. If the turn continues in the meantime, read-only calls still run.
 */
async function answerCalls<Context>({ toolbox, checkpoints, signal }: Agent<Context>): Promise<void> {
  const { steps } = checkpoints;
  for (let calls = unansweredCalls(steps); calls.length > 0; calls = unansweredCalls(steps)) {
    const waiting = lastExchange(steps).results.filter(({ outcome }) => outcome === "waiting");
    const ends = waiting.some(({ ask }) => ask);
    const running = nextCallBatch(toolbox.tools, calls).map(async (call) => {
      if (waiting.some(({ held }) => !held)) return skippedResult(call);
      const mayRun = waiting.length === 0 || (isRead(toolbox.tools, call) && !ends);
      return (
        refuseSurplus(steps, call) ??
        callTool(toolbox, call, (result) => checkpoints.writeAhead(result), mayRun)
      );
    });
    for (const result of running) checkpoints.append(await unlessAborted(signal, result));
  }
}

function withSurfaces<Context>(reply: Reply, { tools }: Toolbox<Context>): Reply {
  const calls = reply.calls.map((call) => ({
    ...call,
    surface: tools.find(({ name }) => name === call.name)?.surface ?? "action",
  }));
  return { ...reply, calls };
}

function writtenLength(steps: readonly Step[]): number {
  return steps.reduce((length, { role, text }) => length + (role === "assistant" ? text.length : 0), 0);
}

/**
 * An empty answer is accepted only if the last reply had text and its actions succeeded, such as "Noted" with
 * `remember`.
 */
function hasNothingToAdd<Context>(steps: readonly Step[], { tools }: Toolbox<Context>): boolean {
  const { reply, results } = lastExchange(steps);
  if (!reply?.text.trim()) return false;
  const looked = reply.calls.some((call) => isRead(tools, call));
  return !looked && results.every(({ outcome }) => outcome === "ok");
}
