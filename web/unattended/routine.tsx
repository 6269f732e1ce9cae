import type { ReactNode } from "react";
import { change } from "../api/reads.ts";
import { jobSpecs, patchConfig, useConfig } from "../config/config.ts";
import { formatLabel } from "../ui/format.ts";
import { Act, Facts } from "../ui/parts.tsx";
import type { Spec } from "../ui/record.ts";
import { editSettings } from "../ui/record-fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { Status } from "./runs.tsx";

interface Props {
  name: "heartbeat" | "automatrix";
  state: string;
  /** The settings that are specific to this routine. */
  specs: Spec[];
  facts?: Record<string, ReactNode>;
}

const HOURS: Spec[] = [
  { key: "every", label: "Every", hint: "Such as 30m or 4h" },
  { key: "active_hours", label: "Active hours", hint: "Such as 08:00-22:00" },
];
const ZONE: Spec = { key: "timezone", label: "Time zone", placeholder: "Yours", rare: true };

/** The status and controls of the heartbeat or Automatrix. */
export function Routine({ name, state, specs, facts }: Props): ReactNode {
  const save = (edits: object): Promise<unknown> => patchConfig({ [name]: edits });
  const off = state === "off";
  return (
    <Loaded read={useConfig()}>
      {(config) => (
        <div className="panel stack">
          <Facts
            facts={{
              State: <Status status={state} />,
              Every: String(config[name].every),
              "Active hours": String(config[name].active_hours),
              ...facts,
            }}
          />
          <div className="actions">
            <Act look={off ? "primary" : "outlined"} onPress={() => save({ enabled: off })}>
              {off ? "Turn on" : "Turn off"}
            </Act>
            {state === "on" && (
              <Act done="Started." onPress={() => change(`POST /api/${name}/run`)}>
                Run now
              </Act>
            )}
            {state === "paused" && <Act onPress={() => change(`POST /api/${name}/resume`)}>Resume</Act>}
            <Act
              icon="settings"
              onPress={() =>
                editSettings(
                  `${formatLabel(name)} settings`,
                  [...HOURS, ...specs, ZONE, ...jobSpecs(config)],
                  config[name],
                  save,
                )
              }
            >
              Settings
            </Act>
          </div>
        </div>
      )}
    </Loaded>
  );
}
