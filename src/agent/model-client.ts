import { hash } from "../cortex/hash.ts";
import type { Dialect } from "./chat-protocol.ts";
import {
  type Meter,
  type Model,
  type ModelAnswer,
  ModelError,
  type ModelRequest,
  RequestRefused,
} from "./model.ts";
import { type Blame, explain, Fault, mayBeTheMedia, waitBeforeRetry } from "./model-fault.ts";
import { type Connection, requestOnce } from "./model-request.ts";
import { corrected, type Provider, quirksOf } from "./providers.ts";
import type { Media } from "./transcript.ts";

export interface ModelEndpoint extends Connection, Blame {
  /** Told from the URL if left out. */
  provider: Provider | undefined;
}

/**
 * A model behind an OpenAI-compatible endpoint, with retries. It remembers what the endpoint has
 * refused, so one connection should serve all the steps of a turn.
 */
export function connectModel(endpoint: ModelEndpoint, meter: Meter): Model {
  const { baseUrl, model, provider } = endpoint;
  let working: Dialect = {
    model,
    provider: hash("provider", baseUrl, model).slice(0, 16),
    quirks: quirksOf(baseUrl, provider),
    seesImages: true,
  };
  return async (request) => {
    const media = request.entries.flatMap((entry) => (entry.role === "user" && entry.media) || []);
    let dialect = working;
    for (let failures = 0; ; request.onReset()) {
      try {
        const answer = await requestOnce(endpoint, dialect, meter, request);
        working = dialect;
        const unseen = dialect.seesImages ? [] : media;
        return withNotes(
          { ...answer, model },
          unseen.map(
            ({ name }) =>
              `The model did not accept the attachment ${name}, so it answered without seeing it.`,
          ),
        );
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        const next = plainer(dialect, error, media) ?? unconstrained(dialect, error, request);
        const wait = next ? 0 : waitBeforeRetry(error, failures++);
        if (wait === undefined) {
          const Failure = [400, 413, 422].includes(error.status) ? RequestRefused : ModelError;
          throw new Failure(explain(error, endpoint));
        }
        await scheduler.wait(wait, { signal: request.signal });
        dialect = next ?? dialect;
      }
    }
  };
}

export function withNotes(answer: ModelAnswer, notes: readonly string[]): ModelAnswer {
  const { reply } = answer;
  return notes.length > 0
    ? { ...answer, reply: { ...reply, notes: [...notes, ...(reply.notes ?? [])] } }
    : answer;
}

/** Support for schemas goes by the model and by the schema, and no two providers word the refusal alike. */
function unconstrained(
  dialect: Dialect,
  { status, detail }: Fault,
  { format }: ModelRequest,
): Dialect | undefined {
  const refused = [400, 404, 422].includes(status) || /schema|grammar|response_format/i.test(detail);
  if (!format || !dialect.quirks.takesSchema || !refused) return undefined;
  return { ...dialect, quirks: { ...dialect.quirks, takesSchema: false } };
}

/** A way to ask again without what may have been refused. */
function plainer(dialect: Dialect, fault: Fault, media: readonly Media[]): Dialect | undefined {
  const quirks = corrected(dialect.quirks, fault.status, fault.detail);
  if (quirks) return { ...dialect, quirks };
  const blamesImages = dialect.seesImages && media.length > 0 && mayBeTheMedia(fault);
  return blamesImages ? { ...dialect, seesImages: false } : undefined;
}
