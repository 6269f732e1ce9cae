import { z } from "zod";
import type { Actor } from "../../actor/interfaces/actor.ts";
import { checkChoice } from "../../actor/inbox/selection.ts";
import { apiAddress } from "../../actor/conversations/conversations.ts";
import { askAgain } from "../../actor/inbox/edits.ts";
import { checkCommand } from "../../actor/commands/check-scope.ts";
import { stopTurn } from "../../actor/turn/end-turn.ts";
import type { EndpointInput } from "../../actor/interfaces/http.ts";
import { EventStream, endpoint } from "../../actor/http/endpoint.ts";
import { followRun } from "../../actor/http/sse.ts";
import { IdempotencyHeaders } from "../../actor/http/idempotency.ts";
import { MAX_MESSAGE_LENGTH } from "../../actor/inbox/inbox.ts";
import { receive } from "../../actor/inbox/receive.ts";
import { Accepted, adopt, Sending } from "../../actor/inbox/send-schema.ts";
import { ENDINGS } from "../../actor/runs/tables.ts";
import { transcribeAgain } from "../../actor/inbox/transcribe-again.ts";
import { checkAttachments } from "../../actor/workspace/attachments.ts";
import { MAX_ATTACHMENTS } from "../../actor/runs/batching.ts";

const Chat = z.strictObject({
  message: z.string().regex(/\S/, "must not be empty").describe(`At most ${MAX_MESSAGE_LENGTH} characters`),
  attachments: z.array(z.string()).max(MAX_ATTACHMENTS).optional().describe("Paths in the workspace"),
  ...Sending.shape,
});

export const chat = endpoint({
  method: "post",
  path: "/api/chat",
  summary: "Send a message, and get the run that answers it",
scope: "chat",
  body: Chat,
  status: 202,
  response: Accepted,
  run: send,
});

export const chatAndFollow = endpoint({
  method: "post",
  path: "/api/chat/stream",
  summary: "Send a message and follow its run in one request. The first event, accepted, names the run",
scope: "chat",
  headers: IdempotencyHeaders,
  body: Chat,
  response: EventStream,
  run(actor, input) {
    const { id = input.headers["idempotency-key"] } = input.body;
    const accepted = send(actor, { ...input, body: { ...input.body, id } });
    return followRun(actor, accepted.run, { credential: input.credential, accepted });
  },
});

export const events = endpoint({
  method: "get",
  path: "/api/events",
  summary: "Follow a run from its start: delta, reset, tool_call, tool_result and, last, done",
scope: "chat",
  query: z.object({ run: z.string() }),
  headers: z.object({
    "last-event-id": z
      .string()
      .regex(/^\d+-\d+-\d+$/, "is not the id of an event")
      .optional(),
  }),
  response: EventStream,
  run: (actor, { query, headers, credential }) =>
    followRun(actor, query.run, { credential, lastId: headers["last-event-id"] }),
});

export const stop = endpoint({
  method: "post",
  path: "/api/runs/{id}/stop",
  summary: "Stop a run. One that has ended keeps its status",
scope: "chat",
  params: z.object({ id: z.string() }),
  response: z.object({ status: z.enum(ENDINGS) }),
  run: (actor, { params }) => ({ status: stopTurn(actor, params.id) }),
});

export const retry = endpoint({
  method: "post",
  path: "/api/runs/{id}/retry",
  summary:
    "Have a conversation's last question answered again, in a new run. Repeating this gives the same run",
scope: "chat",
  params: z.object({ id: z.string() }),
  status: 202,
  response: z.object({ run: z.string() }),
  run: (actor, { params }) => ({ run: transcribeAgain(actor, params.id) ?? askAgain(actor, params.id) }),
});

function send(
  actor: Actor,
  { body, credential }: EndpointInput<unknown, unknown, unknown, z.infer<typeof Chat>>,
): z.infer<typeof Accepted> {
  const { message, conversation, id = crypto.randomUUID(), attachments } = body;
  checkChoice(actor, body);
  checkCommand(actor, credential, message);
  const accepted = receive(actor, apiAddress(conversation), {
    id,
    text: message,
    attachments: attachments?.length ? checkAttachments(actor, attachments) : undefined,
    scope: "owner",
  });
  adopt(actor, accepted.conversation.key, body);
  return { run: accepted.run, conversation: accepted.conversation.name };
}
