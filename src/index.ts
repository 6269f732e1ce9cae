import { type AccountsBinding, getAccountsStub } from "./accounts/accounts.ts";
import { accounts } from "./accounts/plugin.ts";
import { type ActorBinding, ActorObject } from "./actor/index.ts";
import { createAppservice } from "./appservice/appservice.ts";
import { matrix } from "./appservice/plugin.ts";
import { type RoomBinding, RoomObject } from "./appservice/room/room.ts";
import type { Admissions } from "./appservice/room/room-state.ts";
import { telegram } from "./channels/telegram/plugin.ts";
import { webChannel } from "./channels/web/plugin.ts";
import { intent } from "./intent/plugin.ts";
import { automatrix } from "./plugins/automatrix/plugin.ts";
import { code } from "./plugins/code/plugin.ts";
import { consolidation } from "./plugins/consolidation/plugin.ts";
import { conversations } from "./plugins/conversations/plugin.ts";
import { guide } from "./plugins/guide/plugin.ts";
import { heartbeat } from "./plugins/heartbeat/plugin.ts";
import { history } from "./plugins/history/plugin.ts";
import { knowledgeIndex } from "./plugins/knowledge/indexing.ts";
import { knowledge } from "./plugins/knowledge/plugin.ts";
import { mcp } from "./plugins/mcp/plugin.ts";
import { writeBack } from "./plugins/memory-extraction/plugin.ts";
import { openai } from "./plugins/openai/plugin.ts";
import { reindexing } from "./plugins/reindexing/plugin.ts";
import { schedules } from "./plugins/schedules/plugin.ts";
import { skills } from "./plugins/skills/plugin.ts";
import { subagents } from "./plugins/subagents/plugin.ts";
import { tasks } from "./plugins/tasks/plugin.ts";
import { voice } from "./plugins/voice/plugin.ts";
import { web } from "./plugins/web/plugin.ts";
import { webhooks } from "./plugins/webhooks/plugin.ts";
import { mcpServer } from "./router/mcp/plugin.ts";
import { createRouter } from "./router/router.ts";

type Env = ActorBinding & RoomBinding & AccountsBinding;

const plugins = [
  accounts,
  automatrix,
  code,
  consolidation,
  conversations,
  guide,
  heartbeat,
  history,
  intent,
  knowledge,
  matrix,
  mcp,
  mcpServer,
  openai,
  reindexing(knowledgeIndex),
  schedules,
  skills,
  subagents,
  tasks,
  telegram,
  voice,
  web,
  webChannel,
  webhooks,
  writeBack,
];

export class Actor extends ActorObject {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, plugins);
  }
}

export class Room extends RoomObject {
  constructor(state: DurableObjectState, env: Env) {
    super(state, env, createAdmissions(env));
  }
}

export { Accounts } from "./accounts/accounts.ts";
export { Sandbox } from "./plugins/code/sandbox.ts";

export default createRouter(plugins).route("/_matrix/app/v1", createAppservice<Env>(createAdmissions));

/** A stub that has failed once stays broken, so each call takes a new one. */
function createAdmissions(env: Env): Admissions {
  return {
    isAdmitted: (account) => getAccountsStub(env).isAdmitted(account),
    admit: (issuer, subject) => getAccountsStub(env).admit(issuer, subject),
    park: (parked) => getAccountsStub(env).park(parked),
  };
}
