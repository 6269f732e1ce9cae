// What an Actor and `dormouse connect` say to each other: one JSON object a WebSocket message.
import { z } from "zod";

export const SOCKET_PATH = "/api/computers/connect";
export const MAX_SERVERS = 20;
export const MAX_ANSWER_BYTES = 8 * 2 ** 20;

/** The codes with which the Actor closes a socket that should not be opened again. */
export const FINAL_CLOSE = { misunderstood: 4400, replaced: 4409, removed: 4410 } as const;

/** Safe in a prompt and, holding no `__`, at the start of a tool's name. */
export const Label = z.string().regex(/^(?!.*(__|_$))[A-Za-z][\w-]{0,31}$/);

export const Offered = z.object({
  name: Label,
  /** Stands for the command, which stays on the computer. Pins and grants end when it changes. */
  identity: z.string().max(100),
  timeoutSeconds: z.number().min(1).max(600),
  /** Null while the server is down. */
  running: z
    .object({
      /** New whenever its tools may have changed. */
      revision: z.string().max(100),
      tools: z.boolean(),
      resources: z.boolean(),
    })
    .nullable(),
});

export const ComputerReply = z.union([
  z.object({ result: z.looseObject({}) }),
  z.object({ error: z.object({ code: z.int(), message: z.string() }) }),
  /** The server was sent the request, and no answer of its can be passed on. */
  z.object({ broken: z.enum(["unanswered", "oversize"]) }),
]);

export const FromComputer = z.discriminatedUnion("type", [
  z.object({ type: z.literal("offer"), computer: Label, servers: z.array(Offered).max(MAX_SERVERS) }),
  z.object({ type: z.literal("reply"), id: z.string(), reply: ComputerReply }),
]);

const OfferVerdict = z.object({ name: z.string(), tools: z.int(), problems: z.array(z.string()) });

export const FromActor = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("request"),
    id: z.string(),
    server: z.string(),
    method: z.string(),
    params: z.looseObject({}).optional(),
  }),
  z.object({ type: z.literal("cancel"), id: z.string() }),
  /** What became of the running servers of an offer. */
  z.object({ type: z.literal("verdicts"), verdicts: z.array(OfferVerdict) }),
]);

export type Offered = z.infer<typeof Offered>;
export type ComputerReply = z.infer<typeof ComputerReply>;
export type OfferVerdict = z.infer<typeof OfferVerdict>;
export type FromComputer = z.infer<typeof FromComputer>;
export type FromActor = z.infer<typeof FromActor>;
