import { type ReactNode, useRef } from "react";
import { Button } from "react-aria-components";
import { publicApi } from "../api/request.ts";
import { enter } from "../api/session.ts";
import { replaceRoute, useRoute } from "../route.ts";
import { Field } from "../ui/field.tsx";
import { ActionForm, useAction, type Values } from "./action.tsx";
import { useOptions } from "./options.ts";
import { passkeysWork, signInWithPasskey } from "./passkeys.ts";
import type { ProviderId } from "./providers.ts";

export interface Step {
  to: "sign-up" | "sign-in" | "forgot";
  title?: string;
  email?: string | undefined;
  notice?: string | undefined;
  fault?: string | undefined;
}

export interface Stepping {
  go(next: Step): void;
}

export function Entrance({
  to,
  title,
  email,
  notice,
  fault,
  invitation,
  go,
}: Step & Stepping & { invitation?: string }): ReactNode {
  const joining = to === "sign-up";
  const options = useOptions();
  const action = useAction();
  const form = useRef<HTMLFormElement>(null);
  const { chat } = useRoute();

  async function arrive(): Promise<void> {
    await enter();
    replaceRoute(chat ? { chat } : {});
  }

  async function submit({ email = "", password = "", name, invitation }: Values): Promise<void> {
    if (!joining)
      return publicApi("POST /api/auth/sign-in/email", { body: { email, password } }).then(arrive);
    const body = { name, email, password, invitation };
    const { verify } = await publicApi("POST /api/auth/sign-up/email", { body });
    if (!verify) return arrive();
    const notice = `We have sent an email to ${email}. Open the link in it, then sign in.`;
    go({ to: "sign-in", title: "Check your email", email, notice });
  }

  async function continueWith(id: ProviderId): Promise<void> {
    const typed = new FormData(form.current ?? undefined).get("invitation");
    const body = { invitation: typed?.toString() ?? invitation };
    const { url } = await publicApi("POST /api/auth/sign-in/provider/{id}", { params: { id }, body });
    location.assign(url);
  }

  return (
    <>
      <ActionForm
        ref={form}
        title={title ?? (joining ? "Create your account" : "Welcome back")}
        submit={joining ? "Sign up" : "Sign in"}
        action={action}
        fault={fault}
        onSubmit={submit}
      >
        {notice && <p role="status">{notice}</p>}
        {joining && (
          <Field label="Name" hint="Optional" name="name" autoComplete="name" maxLength={100} autoFocus />
        )}
        <Field
          label="Email"
          name="email"
          type="email"
          autoComplete="username"
          defaultValue={email}
          autoFocus={!joining}
          isRequired
        />
        <Field
          label="Password"
          hint={joining ? "At least 8 characters" : undefined}
          name="password"
          type="password"
          autoComplete={joining ? "new-password" : "current-password"}
          minLength={joining ? 8 : undefined}
          isRequired
        />
        {joining && (invitation || options?.signup === "invite") && (
          <Field
            label="Invitation"
            hint="From whoever runs this Dormouse"
            name="invitation"
            autoComplete="off"
            defaultValue={invitation}
            isRequired={options?.signup === "invite"}
          />
        )}
      </ActionForm>
      <div className="other-ways">
        {!joining && passkeysWork && (
          <Button
            className="button outlined"
            onPress={() => action.mutate(() => signInWithPasskey().then(arrive))}
          >
            Use a passkey
          </Button>
        )}
        {options?.providers.map(({ id, name }) => (
          <Button key={id} className="button outlined" onPress={() => action.mutate(() => continueWith(id))}>
            Continue with {name}
          </Button>
        ))}
      </div>
      <footer>
        <p>
          {joining ? "Already have an account? " : "New here? "}
          <Button className="link" onPress={() => go({ to: joining ? "sign-in" : "sign-up" })}>
            {joining ? "Sign in" : "Sign up"}
          </Button>
        </p>
        {!joining && (
          <Button className="link" onPress={() => go({ to: "forgot" })}>
            Forgot your password?
          </Button>
        )}
      </footer>
    </>
  );
}
