import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { counted } from "../ui/format.ts";
import { Menu } from "../ui/menu.tsx";
import { type Closable, confirmThen, openDialog } from "../ui/overlays.tsx";
import { Section } from "../ui/page.tsx";
import { Act, Facts } from "../ui/parts.tsx";
import { editedRecord, type Spec } from "../ui/record.ts";
import { RecordFields } from "../ui/record-fields.tsx";
import { Loaded } from "../ui/states.tsx";
import { LIMITS, limitsInWords } from "../usage/limits.ts";

type Plan = Output<"GET /api/operator/plans">["plans"][number];

const SPECS = Object.entries(LIMITS).map(
  ([key, label]): Spec => ({ key, label, kind: "number", placeholder: "As the default plan" }),
);

function usePlans(): UseQueryResult<{ plans: Plan[] }> {
  return useRead("GET /api/operator/plans");
}

export function usePlanNames(): string[] {
  return usePlans().data?.plans.map(({ name }) => name) ?? [];
}

export function Plans(): ReactNode {
  return (
    <Section
      title="What accounts may use"
      about="The default plan comes from the PLAN_ settings."
      actions={
        <Act look="primary" icon="plus" onPress={() => edit()}>
          New plan
        </Act>
      }
    >
      <Loaded read={usePlans()}>
        {({ plans }) =>
          plans.map((plan, index) => (
            <div key={plan.name} className="panel">
              <Section
                title={plan.name}
                about={counted(plan.accounts, "account")}
                actions={index > 0 && <PlanMenu plan={plan} />}
              >
                <Facts facts={limitsInWords(plan.limits)} />
              </Section>
            </div>
          ))
        }
      </Loaded>
    </Section>
  );
}

function PlanMenu({ plan }: { plan: Plan }): ReactNode {
  const erase = (): void =>
    confirmThen(`Delete ${plan.name}?`, "Delete", "No account or invitation may still have it.", () =>
      change("DELETE /api/operator/plans/{name}", { params: { name: plan.name } }),
    );
  return (
    <Menu
      label={`Actions for ${plan.name}`}
      entries={[
        { label: "Edit", icon: "edit", onAction: () => edit(plan) },
        { label: "Delete", icon: "trash", danger: true, onAction: erase },
      ]}
    />
  );
}

function edit(plan?: Plan): void {
  openDialog((onClose) => <PlanForm plan={plan} onClose={onClose} />);
}

function PlanForm({ plan, onClose }: Closable & { plan: Plan | undefined }): ReactNode {
  const taken = usePlanNames();
  async function save(texts: Record<string, string>): Promise<void> {
    const name = plan?.name ?? texts.name?.trim().toLowerCase() ?? "";
    if (!plan && taken.includes(name)) throw new Error(`There is already a plan named ${name}.`);
    await change("PUT /api/operator/plans/{name}", {
      params: { name },
      body: editedRecord(SPECS, plan?.own ?? {}, texts),
    });
  }
  return (
    <FormDialog
      title={plan ? `Edit ${plan.name}` : "New plan"}
      submit="Save"
      onSubmit={save}
      onClose={onClose}
    >
      {!plan && <Field label="Name" name="name" autoComplete="off" isRequired autoFocus />}
      <RecordFields specs={SPECS} record={plan?.own} />
    </FormDialog>
  );
}
