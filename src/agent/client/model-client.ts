import { hash } from "../../platform/hash.ts";
import {
  ContextOverflow,
  type Meter,
  type Model,
  type ModelAnswer,
  ModelError,
  type ModelRequest,
  RequestRefused,
} from "../model.ts";
import type { Media } from "../transcript.ts";
import { type ModelConnection, requestOnce } from "./model-request.ts";
import {
  describeProviderError,
  isOutOfCredit,
  mayBeMediaError,
  ProviderError,
  type ProviderErrorContext,
  waitBeforeRetry,
} from "./provider-error.ts";
import { canSee, type Dialect, documentsToSend } from "./providers/dialect.ts";
import { readOutputLimit, readOverflow } from "./providers/overflow.ts";
import { correctQuirks, getQuirks, type Provider, type Quirks } from "./providers/quirks.ts";

export interface ModelEndpoint extends ModelConnection, ProviderErrorContext {
  /** Inferred from the URL if left out. */
  provider: Provider | undefined;
}

const OVERFLOW = "This conversation is too long for the model.";
/** An overflow that names no size may be the output limit's fault, so that is halved, down to this. */
const MIN_OUTPUT_TOKENS = 1024;
const CALL_PROPERLY =
  "Your last answer held a tool call as text, which did not run. Call tools only through function calling. To quote such markup, put it in a code block.";

/**
 * A model behind an endpoint, with retries. It remembers what the endpoint has refused, so one connection should
 * serve all the steps of a turn.
 */
export function connectModel(endpoint: ModelEndpoint, meter: Meter): Model {
  const { baseUrl, model, provider, windowTokens, outputTokens } = endpoint;
  let working: Dialect = {
    model,
    provider: hash("provider", baseUrl, model).slice(0, 16),
    quirks: getQuirks(baseUrl, provider, model),
    seesImages: true,
    windowTokens,
    outputTokens,
  };
  return async (request) => {
    const media = request.entries.flatMap((entry) => (entry.role === "user" && entry.media) || []);
    let dialect = working;
    let asked = request;
    for (let failures = 0; ; request.onReset()) {
      try {
        const { startedInThought, ...answer } = await requestOnce(endpoint, dialect, meter, asked);
        working = startedInThought ? withQuirks(dialect, { startsInThought: true }) : dialect;
        const unseen = media.filter((image) => !canSee(dialect, image));
        return withNotes({ ...answer, model }, unseen.map(describeUnseen));
      } catch (error) {
        if (!(error instanceof ProviderError)) throw error;
        const overflow = readOverflow(error);
        // A PDF may be larger than was estimated, and its text may still fit.
        const next = overflow
          ? withoutDocuments(dialect, request)
          : nextDialect(dialect, error, request, media);
        if (overflow && !next) {
          working = narrowed(dialect, overflow.windowTokens);
          if (error.kind === "reported") request.onReset();
          throw new ContextOverflow(OVERFLOW, overflow.windowTokens);
        }
        if (error.kind === "garbled") asked = { ...request, system: `${request.system}\n\n${CALL_PROPERLY}` };
        const wait = next ? 0 : waitBeforeRetry(error, failures++);
        if (wait === undefined) {
          const isRefused = error.kind === "filtered" || [400, 413, 422].includes(error.status);
          const Failure = isRefused && !isOutOfCredit(error) ? RequestRefused : ModelError;
          throw new Failure(describeProviderError(error, endpoint));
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

function describeUnseen({ name }: Media): string {
  return `The model did not accept the attachment ${name}, so it answered without seeing it.`;
}

function withQuirks(dialect: Dialect, change: Partial<Quirks>): Dialect {
  return { ...dialect, quirks: { ...dialect.quirks, ...change } };
}

/** Another form of the request to try after an error. It first changes what the error names, and then likely causes. */
function nextDialect(
  dialect: Dialect,
  error: ProviderError,
  request: ModelRequest,
  media: readonly Media[],
): Dialect | undefined {
  if (isOutOfCredit(error)) return undefined;
  const outputTokens = readOutputLimit(error);
  // Only once, or an endpoint that named a lower limit each time would be asked without end.
  if (outputTokens && outputTokens < dialect.outputTokens && !dialect.outputLowered)
    return { ...dialect, outputTokens, outputLowered: true };
  const quirks = correctQuirks(dialect.quirks, error);
  if (quirks) return { ...dialect, quirks };
  // PDFs go first, since the model still gets their text.
  const plainer = mayBeMediaError(error)
    ? (withoutDocuments(dialect, request) ?? withoutImages(dialect, media))
    : undefined;
  return plainer ?? unconstrained(dialect, error, request);
}

function withoutDocuments(dialect: Dialect, request: ModelRequest): Dialect | undefined {
  return documentsToSend(request, dialect).length > 0 ? withQuirks(dialect, { takesPdfs: false }) : undefined;
}

function withoutImages(dialect: Dialect, media: readonly Media[]): Dialect | undefined {
  return media.some((image) => canSee(dialect, image)) ? { ...dialect, seesImages: false } : undefined;
}

/** The caller shortens the input. This makes the next request's output limit fit beside it. */
function narrowed(dialect: Dialect, realWindow: number | undefined): Dialect {
  const { windowTokens, outputTokens } = dialect;
  return realWindow && realWindow < windowTokens
    ? { ...dialect, windowTokens: realWindow }
    : { ...dialect, outputTokens: Math.min(outputTokens, Math.max(MIN_OUTPUT_TOKENS, outputTokens >> 1)) };
}

/**
 * Retries without the answer's schema. Support depends on the model and the schema, and providers word the error
 * differently.
 */
function unconstrained(dialect: Dialect, error: ProviderError, request: ModelRequest): Dialect | undefined {
  const { status, detail } = error;
  const refused = [400, 404, 422].includes(status) || /schema|grammar|response_format/i.test(detail);
  if (!request.format || !dialect.quirks.takesSchema || !refused) return undefined;
  return withQuirks(dialect, { takesSchema: false });
}
