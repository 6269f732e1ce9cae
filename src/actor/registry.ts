// Puts the plugins together with what the kernel itself brings.

import { logSettings } from "../platform/log.ts";
import { outboundSettings } from "../platform/net/guarded-fetch.ts";
import { signupSettings } from "./account/identity.ts";
import { encryptionSettings } from "./account/sealing.ts";
import { restoreSettings } from "./approvals/after-restore.ts";
import { getGlobalBudget } from "./billing/global-budget.ts";
import { allowanceSection } from "./billing/guest-allowance.ts";
import { planSettings, setPlan } from "./billing/limits.ts";
import { builtins } from "./builtins/builtins.ts";
import { commandJob } from "./commands/command.ts";
import { templatesSection } from "./commands/templates.ts";
import { agentsSection, teamsSection } from "./config/agents.ts";
import { modelSettings } from "./config/model-settings.ts";
import { modelsSection } from "./config/models-section.ts";
import { roomsSection } from "./config/rooms.ts";
import { discardJob } from "./erasure/cleanup.ts";
import { scrubJob } from "./erasure/scrubbing.ts";
import { sweepTempBlobJob } from "./http/temp-storage.ts";
import { approvalExpiryJob } from "./inbox/approval-answers.ts";
import type { Registry } from "./interfaces/actor.ts";
import type { Events } from "./interfaces/events.ts";
import type { Plugin } from "./interfaces/plugin.ts";
import { kernelData } from "./kernel-tables.ts";
import { closeAccount, eraseAccount, setSpentBefore } from "./lifecycle/deletion.ts";
import { undoImportJob } from "./lifecycle/lockout.ts";
import { announceRestore } from "./lifecycle/restore.ts";
import { credentialRpcs } from "./lifecycle/revoke.ts";
import { checkLinkCode, redeemLinkCode, voidLinkCode } from "./linking/codes.ts";
import { resolveHomeAccount } from "./linking/links.ts";
import { sendJob } from "./outbox/outbox.ts";
import { prepareJobTurn } from "./triggers/briefing.ts";
import { queueJob } from "./triggers/queue.ts";
import { unattendedRuns } from "./triggers/report.ts";
import { pauseExpiryJob } from "./turn/pause.ts";
import { turnJob } from "./turn/turn.ts";

const kernel: Plugin = {
  name: "kernel",
  runKinds: [unattendedRuns],
  jobs: [
    turnJob,
    pauseExpiryJob,
    commandJob,
    sendJob,
    discardJob,
    scrubJob,
    sweepTempBlobJob,
    undoImportJob,
    approvalExpiryJob,
    queueJob,
  ],
  rpcs: [
    ...credentialRpcs,
    setPlan,
    closeAccount,
    eraseAccount,
    setSpentBefore,
    resolveHomeAccount,
    checkLinkCode,
    voidLinkCode,
    redeemLinkCode,
  ],
  config: [agentsSection, teamsSection, roomsSection, allowanceSection, modelsSection, templatesSection],
  data: kernelData,
  health: {
    settings: [
      signupSettings,
      modelSettings,
      planSettings,
      getGlobalBudget,
      logSettings,
      encryptionSettings,
      outboundSettings,
      restoreSettings,
    ],
  },
  on: { prepareTurn: prepareJobTurn, wake: announceRestore },
};

/** The result is the same for any order of `plugins`: the kernel comes first, and the rest go by name. */
export function buildRegistry(plugins: readonly Plugin[]): Registry {
  const sorted = [...builtins, ...plugins].sort((a, b) => (a.name < b.name ? -1 : 1));
  const names = sorted.map(({ name }) => name);
  const repeated = names.find((name, position) => names.indexOf(name) < position);
  if (repeated) throw new Error(`Two plugins are named "${repeated}".`);

  const all = [kernel, ...sorted];
  const byPriority = all.toSorted((a, b) => (b.priority ?? 0) - (a.priority ?? 0));
  // What arrives in a merge can post at once, so the channels take over their rooms first.
  const mergeOrder = [...new Set([kernel, ...sorted.filter(({ channels }) => channels), ...sorted])];
  const data = all.flatMap(({ data }) => data ?? []);
  const endpoints = all.flatMap(({ http }) => http?.endpoints ?? []);
  const handlers = new Map<keyof Events, unknown[]>();
  return {
    tools: byPriority.flatMap(({ tools = [] }) => tools),
    commands: all.flatMap(({ commands = [] }) => commands),
    channels: all.flatMap(({ channels = [] }) => channels),
    triggers: all.flatMap(({ triggers = [] }) => triggers),
    runKinds: all.flatMap(({ runKinds = [] }) => runKinds),
    jobs: all.flatMap(({ jobs = [] }) => jobs),
    rpcs: [...all.flatMap(({ rpcs = [] }) => rpcs), ...endpoints],
    sections: all.flatMap(({ config = [] }) => config),
    data,
    mergers: mergeOrder.flatMap(({ data }) => data?.tables ?? []).flatMap(({ merge }) => merge ?? []),
    linkers: data.flatMap(({ linker }) => linker ?? []),
    http: {
      endpoints,
      sockets: all.flatMap(({ http }) => http?.sockets ?? []),
      routes: all.flatMap(({ http }) => http?.routes ?? []),
    },
    settings: all.flatMap(({ health }) => health?.settings ?? []),
    probes: all.flatMap(({ health }) => health?.probes ?? []),
    handlers: <Name extends keyof Events>(event: Name) =>
      handlers.getOrInsertComputed(event, () =>
        (event === "prepareTurn" ? byPriority : all).flatMap(({ on }): unknown => on?.[event] ?? []),
      ) as Events[Name][],
  };
}
