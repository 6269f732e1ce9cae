import type { Job } from "../../platform/scheduler/agenda.ts";
import type { Settings } from "../../platform/settings.ts";
import type { Actor } from "./actor.ts";
import type { Channel } from "./channel.ts";
import type { Command } from "./command.ts";
import type { ConfigSection } from "./config-section.ts";
import type { Events } from "./events.ts";
import type { Http } from "./http.ts";
import type { Rpc } from "./rpc.ts";
import type { RunKind } from "./run-kind.ts";
import type { DataPolicy } from "./table-policy.ts";
import type { ActorTool } from "./tool.ts";
import type { Trigger } from "./trigger.ts";

/** All that a module outside the kernel can add. The order in which plugins are listed means nothing. */
export interface Plugin {
  name: string;
  /**
   * The tools and instructions of a higher one come first in the prompt. In a small window only the first tools are
   * described, and the model searches for the rest. By default 0.
   */
  priority?: number;
  tools?: readonly ActorTool[];
  commands?: readonly Command[];
  channels?: readonly Channel[];
  triggers?: readonly Trigger[];
  runKinds?: readonly RunKind[];
  jobs?: readonly Job<Actor>[];
  /** What the Worker or another object can ask an Actor to do. */
  rpcs?: readonly Rpc[];
  /** Its keys in the user's configuration. */
  config?: readonly ConfigSection[];
  data?: DataPolicy;
  http?: Http;
  health?: {
    /** Checked by /healthz, which names those that are wrong. */
    settings?: readonly Settings<unknown>[];
    /** Outside services whose health the operator can ask for. */
    probes?: readonly HealthProbe[];
  };
  on?: Partial<Events>;
}

export interface HealthProbe {
  name: string;
  /** Says in a few words what answered, or nothing if the service is not set up. Throws what is wrong. */
  check(env: object, signal: AbortSignal): Promise<string | undefined>;
}
