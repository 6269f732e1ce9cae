// The screens for resetting a password, confirming an email address and returning from a provider.

import { type ReactNode, useEffect, useEffectEvent } from "react";
import { Button } from "react-aria-components";
import { publicApi } from "../api/request.ts";
import { enter } from "../api/session.ts";
import { Field } from "../ui/field.tsx";
import { ActionForm, useAction, type Values } from "./action.tsx";
import type { Step, Stepping } from "./entrance.tsx";
import { useOptions } from "./options.ts";

export function Forgot({ go }: Stepping): ReactNode {
  const options = useOptions();
  const action = useAction();

  async function submit({ email = "" }: Values): Promise<void> {
    await publicApi("POST /api/auth/reset/request", { body: { email } });
    go({
      to: "sign-in",
      title: "Check your email",
      email,
      notice: `If ${email} has an account, a link to reset it is on its way.`,
    });
  }

  return (
    <>
      {options?.mail === false ? (
        <section className="card">
          <h2>Get back in</h2>
          <p role="status">This Dormouse sends no email. Ask whoever runs it for a reset link.</p>
        </section>
      ) : (
        <ActionForm title="Get back in" submit="Email me a link" action={action} onSubmit={submit}>
          <Field label="Email" name="email" type="email" autoComplete="username" autoFocus isRequired />
        </ActionForm>
      )}
      <Back go={go} />
    </>
  );
}

export function Reset({ code, go }: Stepping & { code: string }): ReactNode {
  const action = useAction();

  async function submit({ password = "" }: Values): Promise<void> {
    const { email } = await publicApi("POST /api/auth/reset", { body: { code, password } });
    go(
      await publicApi("POST /api/auth/sign-in/email", { body: { email, password } })
        .then(enter)
        .then(done, failed),
    );
  }

  return (
    <>
      <ActionForm title="Get back in" submit="Save and sign in" action={action} onSubmit={submit}>
        <p>This signs out every device, and removes the account’s passkeys, providers and API keys.</p>
        <NewPassword autoFocus />
      </ActionForm>
      <Back go={go} />
    </>
  );
}

export function NewPassword({ autoFocus = false }: { autoFocus?: boolean }): ReactNode {
  return (
    <Field
      label="New password"
      hint="At least 8 characters"
      name="password"
      type="password"
      autoComplete="new-password"
      minLength={8}
      autoFocus={autoFocus}
      isRequired
    />
  );
}

export function Verifying({ code, go }: Stepping & { code: string }): ReactNode {
  async function verify(): Promise<Step> {
    const { email } = await publicApi("POST /api/auth/verify", { body: { code } });
    return { to: "sign-in", title: "Welcome", email, notice: "Your address is confirmed. Sign in to start." };
  }
  return <Passing label="Confirming your address…" work={verify} go={go} />;
}

export function Returning({ go }: Stepping): ReactNode {
  return <Passing label="Signing you in…" work={() => enter().then(done)} go={go} />;
}

/** A step that runs by itself, with no input. */
function Passing({ label, work, go }: Stepping & { label: string; work(): Promise<Step> }): ReactNode {
  const start = useEffectEvent(() => void work().catch(failed).then(go));
  useEffect(() => start(), []);
  return <p role="status">{label}</p>;
}

function Back({ go }: Stepping): ReactNode {
  return (
    <footer>
      <Button className="link" onPress={() => go({ to: "sign-in" })}>
        Back to sign-in
      </Button>
    </footer>
  );
}

const done = (): Step => ({ to: "sign-in" });
const failed = ({ message }: Error): Step => ({ to: "sign-in", fault: message });
