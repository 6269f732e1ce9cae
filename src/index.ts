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
import { approvals } from "./plugins/approvals/plugin.ts";
import { automatrix } from "./plugins/automatrix/plugin.ts";
import { code } from "./plugins/code/plugin.ts";
import { config } from "./plugins/config/plugin.ts";
import { consolidation } from "./plugins/consolidation/plugin.ts";
import { conversations } from "./plugins/conversations/plugin.ts";
import { steering } from "./plugins/core-commands/plugin.ts";
import { embedding } from "./plugins/embedding/plugin.ts";
import { files } from "./plugins/files/plugin.ts";
import { forgetting } from "./plugins/forgetting/plugin.ts";
import { guide } from "./plugins/guide/plugin.ts";
import { heartbeat } from "./plugins/heartbeat/plugin.ts";
import { history } from "./plugins/history/plugin.ts";
import { journal } from "./plugins/journal/plugin.ts";
import { knowledgeIndex } from "./plugins/knowledge/indexing.ts";
import { knowledge } from "./plugins/knowledge/plugin.ts";
import { linking } from "./plugins/linking/plugin.ts";
import { mcp } from "./plugins/mcp/plugin.ts";
import { memory } from "./plugins/memory/plugin.ts";
import { writeBack } from "./plugins/memory-extraction/plugin.ts";
import { openai } from "./plugins/openai/plugin.ts";
import { portability } from "./plugins/portability/plugin.ts";
import { profile } from "./plugins/profile/plugin.ts";
import { reindexing } from "./plugins/reindexing/plugin.ts";
import { schedules } from "./plugins/schedules/plugin.ts";
import { secrets } from "./plugins/secrets/plugin.ts";
import { sharing } from "./plugins/sharing/plugin.ts";
import { skills } from "./plugins/skills/plugin.ts";
import { subagents } from "./plugins/subagents/plugin.ts";
import { tasks } from "./plugins/tasks/plugin.ts";
import { toolSearch } from "./plugins/tool-search/plugin.ts";
import { undo } from "./plugins/undo/plugin.ts";
import { usage } from "./plugins/usage/plugin.ts";
import { voice } from "./plugins/voice/plugin.ts";
import { web } from "./plugins/web/plugin.ts";
import { webhooks } from "./plugins/webhooks/plugin.ts";
import { api } from "./router/api/plugin.ts";
import { mcpServer } from "./router/mcp/plugin.ts";
import { createRouter } from "./router/router.ts";

type Env = ActorBinding & RoomBinding & AccountsBinding;

const plugins = [
  accounts,
  api,
  approvals,
  automatrix,
  code,
  config,
  consolidation,
  conversations,
  embedding,
  files,
  forgetting,
  guide,
  heartbeat,
  history,
  intent,
  journal,
  knowledge,
  linking,
  matrix,
  mcp,
  mcpServer,
  memory,
  openai,
  portability,
  profile,
  reindexing(knowledgeIndex),
  schedules,
  secrets,
  sharing,
  skills,
  steering,
  subagents,
  tasks,
  telegram,
  toolSearch,
  undo,
  usage,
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
