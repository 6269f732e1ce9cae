import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import { clipped, dotted, formatDay } from "../ui/format.ts";
import { Row, Section } from "../ui/page.tsx";
import { Act, List } from "../ui/parts.tsx";
import type { Spec } from "../ui/record.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Routine } from "./routine.tsx";
import { Runs, Status } from "./runs.tsx";
import { askForWork } from "./tasks.tsx";

const SPECS: Spec[] = [{ key: "runs_per_day", label: "Runs a day", hint: "From 1 to 24", kind: "number" }];

export function Automatrix(): ReactNode {
  const read = useRead("GET /api/automatrix", {}, { topic: "schedules" });
  const add = (): void =>
    askForWork("Add to the queue", "Add", (task) => change("POST /api/automatrix/queue", { body: { task } }));
  const empty = (
    <Empty icon="action" title="Nothing is queued">
      While it is on, it notes chances to help as you chat.
    </Empty>
  );
  return (
    <Loaded read={read}>
      {({ state, runsLeft, queue, earlier, runs }) => (
        <>
          <Section
            title="Help that you did not ask for"
            about="It looks into things while you are away. It can only read, search and think."
          >
            <Routine name="automatrix" state={state} specs={SPECS} facts={{ "Runs left today": runsLeft }} />
          </Section>
          <Section
            title="Queue"
            actions={
              <Act icon="plus" onPress={add}>
                Add to the queue
              </Act>
            }
          >
            <List label="Queue" items={[...queue, ...earlier]} empty={empty}>
              {({ id, task, value, status, at }, index) => (
                <Row key={id} title={task} detail={dotted(`Value ${value} of 5`, formatDay(at))}>
                  <Status status={status} />
                  {index < queue.length && (
                    <Act
                      label={`Dismiss ${clipped(task)}`}
                      onPress={() => change("DELETE /api/automatrix/queue/{id}", { params: { id } })}
                    >
                      Dismiss
                    </Act>
                  )}
                </Row>
              )}
            </List>
          </Section>
          <Section title="Latest runs">
            <Runs runs={runs} />
          </Section>
        </>
      )}
    </Loaded>
  );
}
