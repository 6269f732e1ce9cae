import type { ActorTool } from "./tool.ts";
import type { Command } from "./command.ts";
import type { Channel } from "./channel.ts";
import type { Trigger } from "./trigger.ts";
import type { RunKind } from "./run-kind.ts";
import { type Job, Agenda } from "../../platform/scheduler/agenda.ts";
import type { Operation } from "./rpc.ts";
import type { Section } from "./config-section.ts";
import type { DataPolicy } from "./table-policy.ts";
import type { Mover, Linker } from "./merger.ts";
import type { Http, OpenSockets } from "./http.ts";
import type { Settings } from "../../platform/settings.ts";
import type { Probe } from "./plugin.ts";
import type { Events, ActorEvents, EventArguments } from "./events.ts";
import type { AccountContext } from "../account/context.ts";
import { LiveTurn } from "../runs/live-turn.ts";

/** What all plugins have added together, with the kernel's own. */
export interface Registry {
  readonly tools: readonly ActorTool[];
  readonly commands: readonly Command[];
  readonly channels: readonly Channel[];
  readonly triggers: readonly Trigger[];
  readonly runKinds: readonly RunKind[];
  readonly jobs: readonly Job<Actor>[];
  /** With the endpoints, which are called in the same way. */
  readonly rpcs: readonly Operation[];
  readonly sections: readonly Section[];
  readonly data: readonly DataPolicy[];
  readonly movers: readonly Mover[];
  readonly linkers: readonly Linker[];
  readonly http: Required<Http>;
  readonly settings: readonly Settings<unknown>[];
  readonly probes: readonly Probe[];
  handlers<Name extends keyof Events>(event: Name): readonly Events[Name][];
}

/** One user's Durable Object, as the code that runs in it sees it. */
export interface Actor extends AccountContext, Registry {
  readonly id: string;
  readonly agenda: Agenda;
  readonly sockets: OpenSockets;
  /** Calls every plugin's handler of an event, and returns their answers. */
  emit<Name extends keyof ActorEvents>(event: Name, ...rest: EventArguments<Name>): ReturnType<ActorEvents[Name]>[];
  /** Erases the alarm and the storage, lets `keep` write, and ends the object with all that it is doing. */
  wipe(keep: () => void): Promise<void>;
  /** How many calls from outside have not returned yet. */
  readonly calls: { open: number };
  /** The turns that are running, by run id. */
  readonly turns: Map<string, LiveTurn>;
  /** Emits a run's id whenever that run gets further. */
  readonly progress: EventTarget;
  /** Emits whenever a credential may have stopped holding. */
  readonly revocations: EventTarget;
}
