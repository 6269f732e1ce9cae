import type { Output } from "../../web/api/routes.ts";
import type { Api } from "../api.ts";
import type { Failure } from "../failure.ts";
import { isJson, note, print } from "../output.ts";
import { type Done, followRun } from "./events.ts";
import { Screen } from "./screen.ts";

export interface ChatOptions {
  conversation: string;
  agent?: string;
  model?: string;
}

type Approval = Output<"GET /api/approvals">["approvals"][number];

/** Sends a message and shows the reply. For /approve, it also shows the turn that resumes. */
export async function converse(api: Api, message: string, options: ChatOptions): Promise<Done["status"]> {
  const pending = /^\s*[/!]/.test(message) ? await fetchApprovals(api, false) : [];
  const body = { message, ...options };
  const sent = api.json("POST /api/chat", { body }).then(({ run }) => run);
  let status = await showRun(api, sent, options);
  const settled = pending.length > 0 ? await fetchApprovals(api, true) : [];
  const answered = settled.filter(({ id }) => pending.some((earlier) => earlier.id === id));
  for (const run of new Set(answered.flatMap(({ resumedIn }) => resumedIn ?? [])))
    status = await showRun(api, Promise.resolve(run), options);
  return status;
}

/** Ctrl-C stops the turn. A pipe gets the reply only when it is complete, since streamed text may be retracted. */
async function showRun(
  api: Api,
  started: Promise<string>,
  { conversation }: ChatOptions,
): Promise<Done["status"]> {
  const screen = process.stdout.isTTY && !isJson() ? new Screen() : undefined;
  const stop = (): void =>
    void started
      .then((run) => api.send("POST /api/runs/{id}/stop", { params: { id: run } }))
      .catch(({ message }: Error) => note(message));
  process.once("SIGINT", stop);
  const done = await started
    .then((run) => followRun(api, run, (event) => screen?.show(event)))
    .finally(() => process.off("SIGINT", stop));
  const run = await started;

  const waiting = done.status === "waiting" ? await fetchApprovals(api, false) : [];
  const approvals = waiting.filter((approval) => approval.run === run).toReversed();
  if (screen) screen.finish(done.text);
  else if (done.status === "failed" && !isJson()) note(done.text);
  else print({ run, conversation, ...done, approvals }, done.text);
  if (isJson()) return done.status;
  for (const approval of approvals) note(`  ${approval.tool} ${approval.arguments}`);
  for (const { label, command } of done.choices ?? []) note(`  ${label}: ${command}`);
  return done.status;
}

/** Finds none with a chat-only key, which could not approve them either. */
async function fetchApprovals(api: Api, settled: boolean): Promise<Approval[]> {
  const listed = api.json("GET /api/approvals", { query: { settled: `${settled}` } });
  return listed.then(
    ({ approvals }) => approvals,
    (failure: Failure) => (failure.code === "forbidden" ? [] : Promise.reject(failure)),
  );
}
