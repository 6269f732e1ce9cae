import { z } from "zod";
import { checkCommand } from "../../commands/command.ts";
import { apiAddress } from "../../conversations/conversations.ts";
import { EventStream, endpoint } from "../../http/endpoint.ts";
import { IdempotencyHeaders } from "../../http/idempotency.ts";
import { followRun } from "../../http/sse.ts";
import { MAX_MESSAGE_LENGTH, receive } from "../../inbox/inbox.ts";
import { retryQuestion, transcribeAgain } from "../../inbox/retry.ts";
import { checkSelection } from "../../inbox/selection.ts";
import { AcceptedResponse, applySendOptions, SendOptions } from "../../inbox/send-schema.ts";
import type { Actor } from "../../interfaces/actor.ts";
import type { EndpointInput } from "../../interfaces/http.ts";
import { modelNames } from "../../models/models.ts";
import { MAX_ATTACHMENTS } from "../../runs/batching.ts";
import { RUN_ENDINGS } from "../../runs/tables.ts";
import { stopTurn } from "../../turn/end-turn.ts";
import { checkAttachments } from "../../workspace/attachments.ts";

const Chat = z.strictObject({
  message: z.string().regex(/\S/, "must not be empty").describe(`At most ${MAX_MESSAGE_LENGTH} characters`),
  attachments: z.array(z.string()).max(MAX_ATTACHMENTS).optional().describe("Paths in the workspace"),
  ...SendOptions.shape,
});

export const chatEndpoints = [
  endpoint({
    method: "post",
    path: "/api/chat",
    summary: "Send a message, and get the run that answers it",
    scope: "chat",
    body: Chat,
    status: 202,
    response: AcceptedResponse,
    run: send,
  }),
  endpoint({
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
  }),
  endpoint({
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
  }),
  endpoint({
    method: "post",
    path: "/api/runs/{id}/stop",
    summary: "Stop a run. One that has ended keeps its status",
    scope: "chat",
    params: z.object({ id: z.string() }),
    response: z.object({ status: z.enum(RUN_ENDINGS) }),
    run: (actor, { params }) => ({ status: stopTurn(actor, params.id) }),
  }),
  endpoint({
    method: "post",
    path: "/api/runs/{id}/retry",
    summary:
      "Have a conversation's last question answered again, in a new run. Repeating this gives the same run",
    scope: "chat",
    params: z.object({ id: z.string() }),
    status: 202,
    response: z.object({ run: z.string() }),
    run: (actor, { params }) => ({
      run: transcribeAgain(actor, params.id) ?? retryQuestion(actor, params.id),
    }),
  }),
  endpoint({
    method: "get",
    path: "/api/models",
    summary: "List the models that a conversation can use: the user's own, then the operator's",
    scope: "chat",
    response: z.object({
      models: z.array(z.string()),
      voice: z.literal(true).optional().describe("There is a speech model too. /api/voice has the rest"),
    }),
    run: (actor) => ({
      models: modelNames(actor),
      voice: actor.emit("supportsVoice").includes(true) || undefined,
    }),
  }),
];

function send(
  actor: Actor,
  { body, credential }: EndpointInput<unknown, unknown, unknown, z.infer<typeof Chat>>,
): z.infer<typeof AcceptedResponse> {
  const { message, conversation, id = crypto.randomUUID(), attachments } = body;
  checkSelection(actor, body);
  checkCommand(actor, credential, message);
  const accepted = receive(actor, apiAddress(conversation), {
    id,
    text: message,
    attachments: attachments?.length ? checkAttachments(actor, attachments) : undefined,
    scope: "owner",
  });
  applySendOptions(actor, accepted.conversation.key, body);
  return { run: accepted.run, conversation: accepted.conversation.name };
}
