// The user guides of docs/, by name. Load this with `import()`: it is large, and few turns need it.
import accounts from "../../../docs/accounts.md";
import agents from "../../../docs/agents.md";
import api from "../../../docs/api.md";
import automatrix from "../../../docs/automatrix.md";
import cli from "../../../docs/cli.md";
import code from "../../../docs/code.md";
import commands from "../../../docs/commands.md";
import configuration from "../../../docs/configuration.md";
import connect from "../../../docs/connect.md";
import encryption from "../../../docs/encryption.md";
import files from "../../../docs/files.md";
import forgetting from "../../../docs/forgetting.md";
import heartbeat from "../../../docs/heartbeat.md";
import importing from "../../../docs/import.md";
import knowledge from "../../../docs/knowledge.md";
import limits from "../../../docs/limits.md";
import linking from "../../../docs/linking.md";
import matrixChat from "../../../docs/matrix-chat.md";
import matrixscript from "../../../docs/matrixscript.md";
import mcp from "../../../docs/mcp.md";
import mcpServer from "../../../docs/mcp-server.md";
import memory from "../../../docs/memory.md";
import models from "../../../docs/models.md";
import openai from "../../../docs/openai.md";
import overview from "../../../docs/overview.md";
import plans from "../../../docs/plans.md";
import recall from "../../../docs/recall.md";
import safety from "../../../docs/safety.md";
import schedules from "../../../docs/schedules.md";
import sharedRooms from "../../../docs/shared-rooms.md";
import telegram from "../../../docs/telegram.md";
import threadExports from "../../../docs/thread-exports.md";
import usage from "../../../docs/usage.md";
import voice from "../../../docs/voice.md";
import web from "../../../docs/web.md";
import webApp from "../../../docs/web-app.md";
import webChat from "../../../docs/web-chat.md";
import webhooks from "../../../docs/webhooks.md";
import yourData from "../../../docs/your-data.md";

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
