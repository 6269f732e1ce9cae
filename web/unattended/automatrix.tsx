import type { ReactNode } from "react";
import { change, remove, url, useRead } from "../api/reads.ts";
import { clipped, dotted, formatDay } from "../ui/format.ts";
import { Row, Section } from "../ui/page.tsx";
import { Act, List } from "../ui/parts.tsx";
import type { Spec } from "../ui/record.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Routine } from "./routine.tsx";
import { type Run, Runs, Status } from "./runs.tsx";
import { askForWork } from "./tasks.tsx";

interface Opportunity {
  id: string;
  task: string;
  value: number;
  status: string;
  at: string;
}

interface State {
  state: string;
  runsLeft: number;
  queue: Opportunity[];
  earlier: Opportunity[];
  runs: Run[];
}

const SPECS: Spec[] = [{ key: "runs_per_day", label: "Runs a day", hint: "From 1 to 24", kind: "number" }];

export function Automatrix(): ReactNode {
  const read = useRead<State>("/api/automatrix", { topic: "schedules" });
  const add = (): void =>
    askForWork("Add to the queue", "Add", (task) => change("/api/automatrix/queue", { body: { task } }));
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
                      onPress={() => remove(url`/api/automatrix/queue/${id}`)}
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
