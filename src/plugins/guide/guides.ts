// The user guides of docs/, by name. Load this with `import()`: it is large, and few turns need it.

import encryption from "../../../docs/channels/encryption.md";
import matrixChat from "../../../docs/channels/matrix-chat.md";
import telegram from "../../../docs/channels/telegram.md";
import threadExports from "../../../docs/channels/thread-exports.md";
import memory from "../../../docs/concepts/memory.md";
import recall from "../../../docs/concepts/recall.md";
import safety from "../../../docs/concepts/safety.md";
import accounts from "../../../docs/guides/accounts.md";
import agents from "../../../docs/guides/agents.md";
import automatrix from "../../../docs/guides/automatrix.md";
import code from "../../../docs/guides/code.md";
import connect from "../../../docs/guides/connect.md";
import files from "../../../docs/guides/files.md";
import forgetting from "../../../docs/guides/forgetting.md";
import heartbeat from "../../../docs/guides/heartbeat.md";
import importing from "../../../docs/guides/import.md";
import knowledge from "../../../docs/guides/knowledge.md";
import linking from "../../../docs/guides/linking.md";
import mcp from "../../../docs/guides/mcp.md";
import models from "../../../docs/guides/models.md";
import overview from "../../../docs/guides/overview.md";
import plans from "../../../docs/guides/plans.md";
import schedules from "../../../docs/guides/schedules.md";
import sharedRooms from "../../../docs/guides/shared-rooms.md";
import usage from "../../../docs/guides/usage.md";
import voice from "../../../docs/guides/voice.md";
import web from "../../../docs/guides/web.md";
import webApp from "../../../docs/guides/web-app.md";
import webChat from "../../../docs/guides/web-chat.md";
import webhooks from "../../../docs/guides/webhooks.md";
import yourData from "../../../docs/guides/your-data.md";
import api from "../../../docs/reference/api.md";
import cli from "../../../docs/reference/cli.md";
import commands from "../../../docs/reference/commands.md";
import configuration from "../../../docs/reference/configuration.md";
import limits from "../../../docs/reference/limits.md";
import matrixscript from "../../../docs/reference/matrixscript.md";
import mcpServer from "../../../docs/reference/mcp-server.md";
import openai from "../../../docs/reference/openai.md";

export const GUIDES: ReadonlyMap<string, string> = new Map(
  Object.entries({
    overview,
    accounts,
    agents,
    api,
    automatrix,
    cli,
    code,
    commands,
    configuration,
    connect,
    encryption,
    files,
    forgetting,
    heartbeat,
    import: importing,
    knowledge,
    limits,
    linking,
    "matrix-chat": matrixChat,
    matrixscript,
    mcp,
    "mcp-server": mcpServer,
    memory,
    models,
    openai,
    plans,
    recall,
    safety,
    schedules,
    "shared-rooms": sharedRooms,
    telegram,
    "thread-exports": threadExports,
    usage,
    voice,
    web,
    "web-app": webApp,
    "web-chat": webChat,
    webhooks,
    "your-data": yourData,
  }),
);
