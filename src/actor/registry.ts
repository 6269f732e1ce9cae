// Puts the plugins together with what the kernel itself brings.
import type { Plugin } from "./interfaces/plugin.ts";
import { unattendedRuns } from "./triggers/report.ts";
import { turnJob } from "./turn/turn.ts";
import { pauseExpiryJob } from "./turn/pause.ts";
import { commandJob } from "./commands/command.ts";
import { sendJob } from "./outbox/outbox.ts";
import { discardJob } from "./erasure/cleanup.ts";
import { scrubJob } from "./erasure/scrubbing.ts";
import { sweepJob } from "./http/temp-storage.ts";
import { undoJob } from "./lifecycle/lockout.ts";
import { expiryJob } from "./inbox/approval-answers.ts";
import { queueJob } from "./triggers/queue.ts";
import { credentialOperations } from "./lifecycle/revoke.ts";
import { setPlan, planSettings } from "./billing/limits.ts";
import { closeAccount, eraseAccount, setSpentBefore } from "./lifecycle/deletion.ts";
import { homeOf } from "./linking/links.ts";
import { checkCode, voidCode, redeemCode } from "./linking/codes.ts";
import { agentsSection, teamsSection } from "./config/agents.ts";
import { roomsSection } from "./config/rooms.ts";
import { allowanceSection } from "./billing/guest-allowance.ts";
import { modelsSection } from "./config/models-section.ts";
import { templatesSection } from "./commands/templates.ts";
import { kernelData } from "./kernel-tables.ts";
import { signupSettings } from "./account/identity.ts";
import { modelSettings } from "./config/model-settings.ts";
import { ceilingOf } from "./billing/global-budget.ts";
import { logSettings } from "../platform/log.ts";
import { encryptionSettings } from "./account/sealing.ts";
import { outboundSettings } from "../platform/net/guarded-fetch.ts";
import { restoreSettings } from "./approvals/after-restore.ts";
import { briefing } from "./triggers/briefing.ts";
import { announceRestore } from "./lifecycle/restore.ts";
import type { Registry } from "./interfaces/actor.ts";
import type { Events } from "./interfaces/events.ts";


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
      sweepJob,
      undoJob,
       expiryJob, queueJob],
  rpcs: [...credentialOperations, setPlan, closeAccount, eraseAccount, setSpentBefore, homeOf, checkCode, voidCode, redeemCode],
  config: [
    agentsSection,
    teamsSection,
    roomsSection,
    allowanceSection,
    modelsSection,
    templatesSection,
    ],
  data: kernelData,
  health: {
    settings: [signupSettings, modelSettings, planSettings, ceilingOf, logSettings, encryptionSettings, outboundSettings, restoreSettings],
  },
  on: { prepareTurn: briefing, wake: announceRestore },
};

/** The result is the same for any order of `plugins`: the kernel comes first, and the rest go by name. */
export function buildRegistry(plugins: readonly Plugin[]): Registry {
  const names = plugins.map(({ name }) => name);
  const repeated = names.find((name, position) => names.indexOf(name) < position);
  if (repeated) throw new Error(`Two plugins are named "${repeated}".`);

  const all = [kernel, ...plugins.toSorted((a, b) => (a.name < b.name ? -1 : 1))];
  const byPriority = all.toSorted((a, b) => (b.priority ?? 0) - (a.priority ?? 0));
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
    movers: data.flatMap(({ tables = [] }) => tables).flatMap(({ merge }) => merge ?? []),
    linkers: data.flatMap(({ linker }) => linker ?? []),
    http: {
      endpoints,
      sockets: all.flatMap(({ http }) => http?.sockets ?? []),
      routes: all.flatMap(({ http }) => http?.routes ?? []),
    },
    settings: all.flatMap(({ health }) => health?.settings ?? []),
    probes: all.flatMap(({ health }) => health?.probes ?? []),
    handlers: <Name extends keyof Events>(event: Name) =>
      handlers.getOrInsertComputed(event, () => byPriority.flatMap(({ on }): unknown => on?.[event] ?? [])) as Events[Name][],
  };
}
