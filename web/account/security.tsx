import type { ReactNode } from "react";
import { cache } from "../api/cache.ts";
import { change, useRead } from "../api/reads.ts";
import { useRoute } from "../route.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { dotted, formatDay } from "../ui/format.ts";
import { confirmThen, openDialog, toast } from "../ui/overlays.tsx";
import { Badge, Row, Section } from "../ui/page.tsx";
import { Act, List } from "../ui/parts.tsx";
import { Fault, Loaded } from "../ui/states.tsx";
import { describeDevice } from "./device.ts";
import { useOptions } from "./options.ts";
import { addPasskey, passkeysWork } from "./passkeys.ts";
import { connectProvider, providerFault } from "./providers.ts";
import { NewPassword } from "./recovery.tsx";

/** The account's sign-in methods and sessions. */
export function Security(): ReactNode {
  const ways = useRead("GET /api/auth/providers").data;
  return (
    <>
      <Sessions />
      <Passkeys />
      {ways && <Providers connected={ways.connected} />}
      {ways?.password && (
        <Section
          title="Password"
          about="Changing it signs out every other device."
          actions={<Act onPress={changePassword}>Change password</Act>}
        />
      )}
    </>
  );
}

function Sessions(): ReactNode {
  const read = useRead("GET /api/auth/sessions");
  const many = (read.data?.sessions.length ?? 0) > 2;
  return (
    <Section
      title="Where you are signed in"
      actions={many && <Act onPress={() => change("DELETE /api/auth/sessions")}>Sign out all others</Act>}
    >
      <Loaded read={read}>
        {({ sessions }) => (
          <List label="Sessions" items={sessions}>
            {({ id, current, createdAt, address, userAgent }) => (
              <Row
                key={id}
                title={describeDevice(userAgent)}
                detail={dotted(address, `since ${formatDay(createdAt)}`)}
              >
                {current ? (
                  <Badge tone="good">This device</Badge>
                ) : (
                  <Act
                    label={`Sign out ${describeDevice(userAgent)}`}
                    done="That device is signed out."
                    onPress={() => change("DELETE /api/auth/sessions/{id}", { params: { id } })}
                  >
                    Sign out
                  </Act>
                )}
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function Passkeys(): ReactNode {
  const read = useRead("GET /api/auth/passkeys");
  const add = (): Promise<void> =>
    addPasskey(describeDevice(navigator.userAgent)).then(() => cache.invalidateQueries());
  const erase = (id: string): void =>
    confirmThen("Remove this passkey?", "Remove", "It will no longer sign you in.", () =>
      change("DELETE /api/auth/passkeys/{id}", { params: { id } }),
    );
  return (
    <Section
      title="Passkeys"
      about={
        passkeysWork
          ? "Sign in with your fingerprint, face or screen lock."
          : "Passkeys need a recent browser, and Dormouse at localhost or at a domain name over https."
      }
      actions={
        passkeysWork && (
          <Act icon="plus" onPress={add}>
            Add a passkey
          </Act>
        )
      }
    >
      <Loaded read={read}>
        {({ passkeys }) => (
          <List label="Passkeys" items={passkeys}>
            {({ id, name, createdAt }) => (
              <Row key={id} title={name} detail={`added ${formatDay(createdAt)}`}>
                <Act label={`Remove ${name}`} onPress={() => erase(id)}>
                  Remove
                </Act>
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function Providers({ connected }: { connected: string[] }): ReactNode {
  const providers = useOptions()?.providers ?? [];
  const { fault } = useRoute();
  if (providers.length === 0) return null;
  return (
    <Section title="Providers">
      <List label="Providers" items={providers}>
        {({ id, name }) => (
          <Row key={id} title={name} detail={connected.includes(id) ? "Connected" : "Not connected"}>
            {connected.includes(id) ? (
              <Act
                label={`Disconnect ${name}`}
                onPress={() => change("DELETE /api/auth/providers/{id}", { params: { id } })}
              >
                Disconnect
              </Act>
            ) : (
              <Act label={`Connect ${name}`} onPress={() => connectProvider(id)}>
                Connect
              </Act>
            )}
          </Row>
        )}
      </List>
      <Fault>{providerFault(fault)}</Fault>
    </Section>
  );
}

function changePassword(): void {
  async function save({ currentPassword = "", password = "" }: Record<string, string>): Promise<void> {
    await change("PUT /api/auth/password", { body: { currentPassword, newPassword: password } });
    toast("It is changed, and every other device is signed out.");
  }
  openDialog((onClose) => (
    <FormDialog title="Change password" submit="Change" onSubmit={save} onClose={onClose}>
      <Field
        label="Current password"
        name="currentPassword"
        type="password"
        autoComplete="current-password"
        isRequired
        autoFocus
      />
      <NewPassword />
    </FormDialog>
  ));
}
