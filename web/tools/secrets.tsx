import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { dotted, formatDay } from "../ui/format.ts";
import { Menu } from "../ui/menu.tsx";
import { type Closable, confirmThen, openDialog } from "../ui/overlays.tsx";
import { Row, Section } from "../ui/page.tsx";
import { Act, List } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

type Secret = Output<"GET /api/secrets">["secrets"][number];

function useSecrets(): UseQueryResult<{ secrets: Secret[] }> {
  return useRead("GET /api/secrets");
}

export function useSecretNames(): string[] {
  return useSecrets().data?.secrets.map(({ name }) => name) ?? [];
}

export function Secrets(): ReactNode {
  const edit = (secret?: Secret): void =>
    openDialog((onClose) => <SecretForm secret={secret} onClose={onClose} />);
  const erase = ({ name }: Secret): void =>
    confirmThen(`Delete ${name}?`, "Delete", "Whatever uses it stops working.", () =>
      change("DELETE /api/secrets/{name}", { params: { name } }),
    );
  const empty = (
    <Empty icon="key" title="No secrets">
      Keep the key for a server, a model or an API here, and not in a chat.
    </Empty>
  );
  return (
    <Section
      title="Your secrets"
      about="Each is sent to one address only. Neither a model nor this page can read it back."
      actions={
        <Act icon="plus" onPress={() => edit()}>
          Add a secret
        </Act>
      }
    >
      <Loaded read={useSecrets()}>
        {({ secrets }) => (
          <List label="Secrets" items={secrets} empty={empty}>
            {(secret) => (
              <Row
                key={secret.name}
                title={secret.name}
                detail={dotted(secret.destination, formatDay(secret.at))}
              >
                <Menu
                  label={`Actions for ${secret.name}`}
                  entries={[
                    { label: "Replace", icon: "edit", onAction: () => edit(secret) },
                    { label: "Delete", icon: "trash", danger: true, onAction: () => erase(secret) },
                  ]}
                />
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function SecretForm({ secret, onClose }: Closable & { secret: Secret | undefined }): ReactNode {
  const taken = useSecretNames();
  async function save({
    name: typed = "",
    value = "",
    destination = "",
  }: Record<string, string>): Promise<void> {
    const name = typed.trim();
    if (!secret && taken.includes(name))
      throw new Error(`There is already a secret named ${name}. Replace it from its menu.`);
    await change("PUT /api/secrets/{name}", { params: { name }, body: { value, destination } });
  }
  return (
    <FormDialog
      title={secret ? `Replace ${secret.name}` : "Add a secret"}
      submit="Save"
      onSubmit={save}
      onClose={onClose}
    >
      <Field
        label="Name"
        hint="Letters, digits and _"
        name="name"
        pattern="\s*\w+\s*"
        defaultValue={secret?.name}
        isReadOnly={secret !== undefined}
        autoComplete="off"
        isRequired
      />
      <Field label="Value" name="value" type="password" autoComplete="off" isRequired />
      <Field
        label="Sent only to"
        name="destination"
        type="url"
        placeholder="https://api.example.com"
        defaultValue={secret?.destination}
        isRequired
      />
    </FormDialog>
  );
}
