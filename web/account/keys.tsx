import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Check, Field, Select } from "../ui/field.tsx";
import { dotted, formatDay } from "../ui/format.ts";
import { type Closable, confirmThen, openDialog } from "../ui/overlays.tsx";
import { Row, Section } from "../ui/page.tsx";
import { Act, List, showOnce } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

type Key = Output<"GET /api/keys">["keys"][number];

const DAY_MS = 86_400_000;

type Scope = Key["scopes"][number];

const SCOPES: Record<Scope, string> = {
  chat: "Chat, also from OpenAI clients",
  "memory:read": "Read memory",
  memory: "Read and change memory",
  "files:read": "Read files",
  files: "Read and change files",
  "config:read": "Read the configuration",
  config: "Change the configuration",
  "mcp:read": "Recall, from an MCP client",
  mcp: "Recall and remember, from an MCP client",
  connect: "Offer a computer’s tools, by dormouse connect",
  threads: "Export Matrix threads",
  all: "Everything but sign-in and keys",
};

export function Keys(): ReactNode {
  const revoke = ({ id, name }: Key): void =>
    confirmThen(`Revoke ${name}?`, "Revoke", "Whatever uses it is refused from now on.", () =>
      change("DELETE /api/keys/{id}", { params: { id } }),
    );
  const empty = (
    <Empty icon="key" title="No API keys">
      With a key, the command line, an OpenAI client or another assistant can use your Dormouse.
    </Empty>
  );
  return (
    <Section
      title="Keys for other programs"
      about={
        <>
          OpenAI clients connect to {location.origin}/v1, and MCP clients to {location.origin}/mcp. For your
          own programs, see <a href="#docs">the API</a>.
        </>
      }
      actions={
        <Act look="primary" icon="plus" onPress={() => openDialog((onClose) => <NewKey onClose={onClose} />)}>
          New key
        </Act>
      }
    >
      <Loaded read={useRead("GET /api/keys")}>
        {({ keys }) => (
          <List label="API keys" items={keys} empty={empty}>
            {(key) => (
              <Row key={key.id} title={key.name} detail={describeKey(key)}>
                <Act label={`Revoke ${key.name}`} onPress={() => revoke(key)}>
                  Revoke
                </Act>
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function describeKey({ hint, scopes, expiresAt, usedAt }: Key): string {
  return dotted(
    `…${hint}`,
    scopes.join(", "),
    usedAt ? `last used ${formatDay(usedAt)}` : "never used",
    expiresAt && `until ${formatDay(expiresAt)}`,
  );
}

function NewKey({ onClose }: Closable): ReactNode {
  async function make({ name = "", days, ...ticked }: Record<string, string>): Promise<void> {
    const scopes = Object.keys(ticked) as Scope[];
    if (scopes.length === 0) throw new Error("Choose at least one thing that it may do.");
    const expiresAt = days ? new Date(Date.now() + Number(days) * DAY_MS).toISOString() : null;
    const { key } = await change("POST /api/keys", { body: { name, scopes, expiresAt } });
    showOnce(
      "Your new key",
      "Copy it now. Dormouse keeps only a hash, so it cannot be shown again.",
      "Key",
      key,
    );
  }
  return (
    <FormDialog title="New key" submit="Make the key" onSubmit={make} onClose={onClose}>
      <Field
        label="Name"
        hint="What will use it"
        name="name"
        maxLength={100}
        autoComplete="off"
        isRequired
        autoFocus
      />
      <fieldset className="picks column">
        <legend>It may</legend>
        {Object.entries(SCOPES).map(([scope, label]) => (
          <Check key={scope} label={label} name={scope} defaultChecked={scope === "chat"} />
        ))}
      </fieldset>
      <Select label="Expires" name="days">
        <option value="">Never</option>
        <option value="30">In 30 days</option>
        <option value="365">In a year</option>
      </Select>
    </FormDialog>
  );
}
