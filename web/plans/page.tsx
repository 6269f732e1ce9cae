import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import { goTo, toHref, useRoute } from "../route.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field, Select } from "../ui/field.tsx";
import { formatDateTime } from "../ui/format.ts";
import { Overlays, openDialog } from "../ui/overlays.tsx";
import { Page, Row } from "../ui/page.tsx";
import { Act, List } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { PlanDetail } from "./detail.tsx";
import { Status } from "./plans.tsx";

export function PlansPage(): ReactNode {
  const { plan } = useRoute();
  return (
    <>
      {plan ? <PlanDetail key={plan} id={plan} /> : <PlanList />}
      <Overlays />
    </>
  );
}

function PlanList(): ReactNode {
  const read = useRead("GET /api/plans");
  const empty = (
    <Empty icon="steps" title="No plans yet">
      Ask for one here or in chat, such as a research brief or a review of your week.
    </Empty>
  );
  return (
    <Page
      intro="For a job with consequences: you read the plan and accept it, and get exactly that."
      actions={
        <Act
          look="primary"
          icon="plus"
          onPress={() => openDialog((onClose) => <NewPlan onClose={onClose} />)}
        >
          New plan
        </Act>
      }
    >
      <Loaded read={read}>
        {({ plans }) => (
          <List label="Plans" items={plans} empty={empty}>
            {({ id, title, status, at }) => (
              <Row
                key={id}
                title={<a href={toHref({ page: "plans", plan: id })}>{title}</a>}
                detail={formatDateTime(at)}
              >
                <Status status={status} />
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Page>
  );
}

function NewPlan({ onClose }: { onClose(): void }): ReactNode {
  const { data } = useRead("GET /api/plan-skills");
  const send = async ({ request = "", skill }: Partial<Record<string, string>>): Promise<void> => {
    const { id } = await change("POST /api/plans", { body: { request, skill: skill || undefined } });
    goTo({ page: "plans", plan: id });
  };
  return (
    <FormDialog title="New plan" submit="Draft it" onSubmit={send} onClose={onClose}>
      <Field label="What should be done?" name="request" rows={4} isRequired autoFocus />
      <Select label="Skill" name="skill">
        <option value="">Whichever fits</option>
        {data?.skills.map(({ id, display }) => (
          <option key={id} value={id}>
            {display}
          </option>
        ))}
      </Select>
    </FormDialog>
  );
}
