import { type ReactNode, useState } from "react";
import { change, useRead } from "../api/reads.ts";
import { deviceZone, useProfile } from "../profile/profile.ts";
import { toHref } from "../route.ts";
import { Dialog } from "../ui/dialog.tsx";
import { clipped, dotted, formatDateTime, formatLabel } from "../ui/format.ts";
import { Menu } from "../ui/menu.tsx";
import { type Closable, confirmThen, openDialog, report } from "../ui/overlays.tsx";
import { Row, Section } from "../ui/page.tsx";
import { Act, List } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Runs, Status } from "./runs.tsx";
import { EditSchedule, NewSchedule, type Schedule, WEB_CHAT } from "./schedule-form.tsx";
import { describeRhythm } from "./timing.ts";

const AT_A_TIME = 100;
/** The id prefix of schedules that the configuration declares. They cannot be edited or deleted here. */
const DECLARED = "schedule:";

export function Schedules(): ReactNode {
  const read = useRead("GET /api/schedules", { query: { finished: "true" } });
  const [most, setMost] = useState(AT_A_TIME);
  const profile = useProfile().data;
  const timezone = (profile?.fixedZone ? profile.timezone : deviceZone()) ?? "UTC";
  const add = (): void => openDialog((onClose) => <NewSchedule timezone={timezone} onClose={onClose} />);
  const empty = (
    <Empty icon="clock" title="Nothing is scheduled">
      Add something here, or say in a chat: “Remind me to stretch every weekday at three.”
    </Empty>
  );
  return (
    <Section
      title="Reminders and regular tasks"
      about="They arrive in a chat, whether or not this page is open."
      actions={
        <Act look="primary" icon="plus" onPress={add}>
          New schedule
        </Act>
      }
    >
      <Loaded read={read}>
        {({ schedules }) => (
          <>
            <List label="Schedules" items={schedules.slice(0, most)} empty={empty}>
              {(schedule) => <ScheduleRow key={schedule.id} schedule={schedule} />}
            </List>
            {schedules.length > most && <Act onPress={() => setMost(most + AT_A_TIME)}>Show more</Act>}
          </>
        )}
      </Loaded>
    </Section>
  );
}

function ScheduleRow({ schedule }: { schedule: Schedule }): ReactNode {
  const { id, kind, text, state, next, place } = schedule;
  const declared = id.startsWith(DECLARED);
  const steer = (action: "run" | "pause" | "resume", done: string) => (): void =>
    report(change(`POST /api/schedules/{id}/${action}`, { params: { id } }), done);
  const erase = (): void =>
    confirmThen(`Delete this ${kind}?`, "Delete", `“${clipped(text, 200)}” will not run again.`, () =>
      change("DELETE /api/schedules/{id}", { params: { id } }),
    );
  return (
    <Row
      title={clipped(text, 200)}
      detail={dotted(
        formatLabel(kind),
        describeRhythm(schedule),
        next && `next ${formatDateTime(next)}`,
        `to ${place}`,
        declared && "set in the YAML",
      )}
    >
      {state !== "active" && <Status status={state} />}
      <Menu
        label={`Actions for ${clipped(text)}`}
        entries={[
          {
            label: "Runs",
            icon: "steps",
            onAction: () => openDialog((onClose) => <History id={id} onClose={onClose} />),
          },
          { label: "Run now", icon: "action", onAction: steer("run", "Started.") },
          !declared && {
            label: "Edit",
            icon: "edit",
            onAction: () => openDialog((onClose) => <EditSchedule schedule={schedule} onClose={onClose} />),
          },
          state === "active" && { label: "Pause", icon: "stop", onAction: steer("pause", "Paused.") },
          state === "paused" && { label: "Resume", icon: "retry", onAction: steer("resume", "Resumed.") },
          !declared && { label: "Delete", icon: "trash", danger: true, onAction: erase },
        ]}
      />
    </Row>
  );
}

function History({ id, onClose }: Closable & { id: string }): ReactNode {
  return (
    <Dialog title="Latest runs" onClose={onClose}>
      <Loaded read={useRead("GET /api/schedules/{id}", { params: { id } })}>
        {({ text, conversation, to, runs }) => (
          <>
            <p dir="auto">{text}</p>
            <Runs runs={runs} />
            {conversation && to?.startsWith(WEB_CHAT) && runs.length > 0 && (
              <a href={toHref({ chat: conversation })}>Open its chat</a>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
