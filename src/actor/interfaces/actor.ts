import type { Agenda, Job } from "../../platform/scheduler/agenda.ts";
import type { Settings } from "../../platform/settings.ts";
import type { AccountContext } from "../account/sealing.ts";
import type { LiveTurn } from "../runs/live-turn.ts";
import type { Channel } from "./channel.ts";
import type { Command } from "./command.ts";
import type { ConfigSection } from "./config-section.ts";
import type { ActorEvents, EventArguments, Events } from "./events.ts";
import type { Http, OpenSockets } from "./http.ts";
import type { Linker, Merger } from "./merger.ts";
import type { HealthProbe } from "./plugin.ts";
import type { Rpc } from "./rpc.ts";
import type { RunKind } from "./run-kind.ts";
import type { DataPolicy } from "./table-policy.ts";
import type { ActorTool } from "./tool.ts";
import type { Trigger } from "./trigger.ts";

/** What all plugins have added together, with the kernel's own. */
export interface Registry {
  readonly tools: readonly ActorTool[];
  readonly commands: readonly Command[];
  readonly channels: readonly Channel[];
  readonly triggers: readonly Trigger[];
  readonly runKinds: readonly RunKind[];
  readonly jobs: readonly Job<Actor>[];
  /** With the endpoints, which are called in the same way. */
  readonly rpcs: readonly Rpc[];
  readonly sections: readonly ConfigSection[];
  readonly data: readonly DataPolicy[];
  readonly mergers: readonly Merger[];
  readonly linkers: readonly Linker[];
  readonly http: Required<Http>;
  readonly settings: readonly Settings<unknown>[];
  readonly probes: readonly HealthProbe[];
  handlers<Name extends keyof Events>(event: Name): readonly Events[Name][];
}

/** One user's Durable Object, as the code that runs in it sees it. */
export interface Actor extends AccountContext, Registry {
  readonly id: string;
  readonly agenda: Agenda;
  readonly sockets: OpenSockets;
  /** Calls every plugin's handler of an event, and returns their answers. */
  emit<Name extends keyof ActorEvents>(
    event: Name,
    ...rest: EventArguments<Name>
  ): ReturnType<ActorEvents[Name]>[];
  /** Erases the alarm and the storage, lets `keep` write, and ends the object with all that it is doing. */
  wipe(keep: () => void): Promise<void>;
  /** How many calls from outside have not returned yet. */
  readonly calls: { open: number };
  /** The turns that are running, by run id. */
  readonly turns: Map<string, LiveTurn>;
  /** Emits a run's id whenever that run gets further. */
  readonly progress: EventTarget;
  /** Emits whenever a credential may have been revoked. */
  readonly revocations: EventTarget;
}
