import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { change, useRead, WHILE_OPEN } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field, Select } from "../ui/field.tsx";
import { formatDateTime } from "../ui/format.ts";
import type { Closable } from "../ui/overlays.tsx";
import { useSettled } from "../ui/parts.tsx";
import { type Choice, changeBetween, DAYS, REPEATS, toTimingChoice, toWhen } from "./timing.ts";

export type Schedule = Output<"GET /api/schedules">["schedules"][number];

export const WEB_CHAT = "web:";

export function NewSchedule({ timezone, onClose }: Closable & { timezone: string }): ReactNode {
  const [choice, setChoice] = useState(() =>
    toTimingChoice({ next: null, cron: null, every: null, timezone }, Date.now()),
  );
  return (
    <FormDialog
      title="New schedule"
      submit="Schedule"
      onSubmit={({ kind, text = "", to }) =>
        change("POST /api/schedules", {
          body: { kind: kind as Schedule["kind"], text, to, ...toWhen(choice) },
        })
      }
      onClose={onClose}
    >
      <Select label="Kind" name="kind">
        <option value="reminder">Reminder: send me these words</option>
        <option value="task">Task: do this, and report</option>
      </Select>
      <Field label="Text" name="text" rows={2} isRequired autoFocus />
      <DestinationField initial={{ id: `${WEB_CHAT}main`, place: "the main web chat" }} />
      <TimingFields choice={choice} onChange={setChoice} />
    </FormDialog>
  );
}

export function EditSchedule({ schedule, onClose }: Closable & { schedule: Schedule }): ReactNode {
  const timing = { ...schedule, next: schedule.due };
  const [initial] = useState(() => toTimingChoice(timing, Date.now()));
  const [choice, setChoice] = useState(initial);
  const when =
    schedule.state === "finished" ? toWhen(choice) : changeBetween(initial, choice, timing, Date.now());
  const keepsTime = !when.at && !when.every && !when.cron && !(when.timezone && schedule.cron);
  function save({ text, to }: Record<string, string>): Promise<unknown> {
    const body = {
      ...(text !== schedule.text && { text }),
      ...(to !== (schedule.to ?? "") && { to }),
      ...when,
    };
    return change("PATCH /api/schedules/{id}", { params: { id: schedule.id }, body });
  }
  return (
    <FormDialog title={`Edit this ${schedule.kind}`} submit="Save" onSubmit={save} onClose={onClose}>
      <Field label="Text" name="text" rows={2} defaultValue={schedule.text} isRequired />
      <DestinationField initial={{ id: schedule.to ?? "", place: schedule.place }} />
      <TimingFields choice={choice} onChange={setChoice} unchanged={keepsTime} />
    </FormDialog>
  );
}

type Destination = Output<"GET /api/destinations">["destinations"][number];

/** `initial` is offered at once, and also if it is no longer among the private chats. */
function DestinationField({ initial }: { initial: Destination }): ReactNode {
  const { destinations = [] } = useRead("GET /api/destinations").data ?? {};
  return (
    <Select label="Send to" name="to" defaultValue={initial.id}>
      {[initial, ...destinations.filter(({ id }) => id !== initial.id)].map(({ id, place }) => (
        <option key={id} value={id}>
          {place.charAt(0).toUpperCase() + place.slice(1)}
        </option>
      ))}
    </Select>
  );
}

interface TimingProps {
  choice: Choice;
  onChange(choice: Choice): void;
  unchanged?: boolean;
}

function TimingFields({ choice, onChange, unchanged }: TimingProps): ReactNode {
  const { repeat, timezone } = choice;
  const field = (key: keyof Choice, label: string, more: { type?: string; hint?: string }): ReactNode => (
    <Field
      label={label}
      {...more}
      value={choice[key]}
      onChange={(value) => onChange({ ...choice, [key]: value })}
      isRequired
    />
  );
  const select = (key: keyof Choice, label: string, options: [value: string, words: string][]): ReactNode => (
    <Select
      label={label}
      value={choice[key]}
      onChange={({ target }) => onChange({ ...choice, [key]: target.value })}
    >
      {options.map(([value, words]) => (
        <option key={value} value={value}>
          {words}
        </option>
      ))}
    </Select>
  );
  const zones = new Set([...Intl.supportedValuesOf("timeZone"), "UTC", timezone]);
  return (
    <>
      {select("repeat", "Repeat", Object.entries(REPEATS))}
      {repeat === "once" && field("at", "When", { type: "datetime-local" })}
      {repeat === "weekly" && select("day", "Day", Object.entries(DAYS))}
      {["daily", "weekdays", "weekly"].includes(repeat) && field("time", "Time of day", { type: "time" })}
      {repeat === "interval" && field("every", "Interval", { hint: "Such as 15m or 1h30m" })}
      {repeat === "cron" && field("cron", "Cron expression", { hint: "Minute, hour, day, month, weekday" })}
      {select(
        "timezone",
        "Time zone",
        Array.from(zones, (zone) => [zone, zone.replaceAll("_", " ")]),
      )}
      <p className="detail" aria-live="polite">
        {unchanged ? "Its times stay as they are." : repeat !== "once" && <Upcoming choice={choice} />}
      </p>
    </>
  );
}

function Upcoming({ choice }: { choice: Choice }): ReactNode {
  const when = useSettled(JSON.stringify(toWhen(choice)));
  const { data, error } = useQuery({
    ...WHILE_OPEN,
    queryKey: ["preview", when],
    queryFn: () => api("POST /api/schedules/preview", { body: { ...JSON.parse(when), count: 3 } }),
  });
  return (
    error?.message ??
    (data ? `Next: ${data.times.map((time) => formatDateTime(time, choice.timezone)).join("; ")}` : "Next: …")
  );
}
