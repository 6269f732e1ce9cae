import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import type { Task } from "../chat/tasks.ts";
import { goTo } from "../route.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { dotted, formatDateTime } from "../ui/format.ts";
import { Menu } from "../ui/menu.tsx";
import { confirmThen, openDialog, report } from "../ui/overlays.tsx";
import { Row, Section } from "../ui/page.tsx";
import { Act, List } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Status } from "./runs.tsx";

export function Tasks(): ReactNode {
  const read = useRead("GET /api/tasks");
  const start = (): void =>
    askForWork("New task", "Start", (task) => change("POST /api/tasks", { body: { task } }));
  const empty = (
    <Empty icon="steps" title="No background tasks">
      Hand over something long, such as a piece of research, and go on chatting meanwhile.
    </Empty>
  );
  return (
    <Section
      title="Background tasks"
      about="Each reports in a chat when it is done, or needs you."
      actions={
        <Act look="primary" icon="plus" onPress={start}>
          New task
        </Act>
      }
    >
      <Loaded read={read}>
        {({ tasks }) => (
          <List label="Tasks" items={tasks} empty={empty}>
            {(task) => <TaskRow key={task.id} {...task} />}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function TaskRow({ id, name, title, status, conversation, at }: Task): ReactNode {
  const params = { id };
  const reply = (): void =>
    askForWork(`Reply to “${title}”`, "Send", (text) =>
      change("POST /api/tasks/{id}/reply", { params, body: { text } }),
    );
  const erase = (): void =>
    confirmThen("Delete this task?", "Delete", "It stops, and leaves the list. Its reports stay.", () =>
      change("DELETE /api/tasks/{id}", { params }),
    );
  return (
    <Row title={title} detail={dotted(name && `Session ${name}`, formatDateTime(at))}>
      <Status status={status} />
      <Menu
        label={`Actions for ${title}`}
        entries={[
          { label: "Open its chat", icon: "chat", onAction: () => goTo({ chat: conversation }) },
          { label: "Reply", icon: "send", onAction: reply },
          ["running", "waiting"].includes(status) && {
            label: "Stop",
            icon: "stop",
            onAction: () => report(change("POST /api/tasks/{id}/cancel", { params }), "Stopped."),
          },
          { label: "Delete", icon: "trash", danger: true, onAction: erase },
        ]}
      />
    </Row>
  );
}

export function askForWork(title: string, submit: string, send: (text: string) => Promise<unknown>): void {
  openDialog((onClose) => (
    <FormDialog title={title} submit={submit} onSubmit={({ text = "" }) => send(text)} onClose={onClose}>
      <Field label="What should it do?" name="text" rows={4} isRequired autoFocus />
    </FormDialog>
  ));
}
