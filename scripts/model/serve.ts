import { explain, isFinishing } from "../system/command.ts";
import type { Source } from "./catalogue.ts";
import { ensureLlamaCpp, type LlamaServer, NoLlamaCpp, startLlamaServer } from "./llama-cpp.ts";
import { ensureWeights } from "./weights.ts";

/** Starts the model that was chosen, or else the first of the defaults that can be had, and explains each failure. */
export async function firstToStart<Started>(
  choice: string | undefined,
  defaults: string[],
  start: (candidate: string) => Promise<Started>,
): Promise<Started | undefined> {
  const candidates = choice === "none" ? [] : choice ? [choice] : defaults;
  for (const [index, candidate] of candidates.entries()) {
    if (index > 0) console.warn(`Falling back to ${candidate}, a smaller model that makes more mistakes.`);
    try {
      return await start(candidate);
    } catch (error) {
      if (isFinishing()) throw error;
      console.warn(`Cannot use ${candidate}: ${explain(error)}`);
      if (error instanceof NoLlamaCpp) break;
    }
  }
  return undefined;
}

export async function serveModel(source: Source, args: string[]): Promise<LlamaServer> {
  // Check for llama.cpp first, so that gigabytes of weights are not downloaded for nothing.
  await ensureLlamaCpp("llama-server");
  const weights = await ensureWeights(source);
  console.log(`Starting the local model ${source.name}`);
  const server = await startLlamaServer(weights, args);
  void server.exited.then((status) => {
    if (status === 0 || isFinishing()) return;
    console.error(`${source.name} stopped with status ${status}. Restart Dormouse.\n${server.lastOutput()}`);
  });
  return server;
}
