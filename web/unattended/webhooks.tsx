import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { jobSpecs } from "../config/config.ts";
import { AddEntry, type EntryKind, EntryMenu } from "../config/entries.tsx";
import { useSecretNames } from "../tools/secrets.tsx";
import { counted } from "../ui/format.ts";
import { confirmThen, Overlays, report } from "../ui/overlays.tsx";
import { Page, Section } from "../ui/page.tsx";
import { Copyable } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Runs, Status } from "./runs.tsx";

type Webhook = Output<"GET /api/webhooks/{name}">;

const webhookKind = (secrets: string[]): EntryKind => ({
  section: "webhooks",
  noun: "a webhook",
  loss: "Its URL stops working, and its runs are stopped.",
  specs: (config) => [
    {
      key: "prompt",
      label: "What to do",
      hint: "May hold {{payload.a.path}}",
      kind: "prose",
      required: true,
    },
    {
      key: "signature",
      label: "Signature",
      hint: "With none, the URL is the secret",
      options: ["none", "github", "hmac", "standard"],
    },
    {
      key: "secret",
      label: "Signed with",
      options: secrets,
      placeholder: "A secret made for it",
      rare: true,
    },
    { key: "events", label: "Events", hint: "Such as push, issues.opened", kind: "some", rare: true },
    { key: "per_hour", label: "Most deliveries an hour", kind: "number", rare: true },
    ...jobSpecs(config),
  ],
});

export function WebhooksPage(): ReactNode {
  const read = useRead("GET /api/webhooks", {}, { topic: "schedules" });
  const kind = webhookKind(useSecretNames());
  return (
    <Page
      intro="Another service calls a URL, and an agent acts on what it sent."
      actions={<AddEntry kind={kind} />}
    >
      <Loaded read={read}>
        {({ webhooks }) =>
          webhooks.length > 0 ? (
            webhooks.map((hook) => <Hook key={hook.name} hook={hook} kind={kind} />)
          ) : (
            <Empty icon="browser" title="No webhooks">
              Add one to hear of a failed build, a new issue or a filled-in form.
            </Empty>
          )
        }
      </Loaded>
      <Overlays />
    </Page>
  );
}

function Hook({ hook, kind }: { hook: Webhook; kind: EntryKind }): ReactNode {
  const { name, secret, paused, runs } = hook;
  const steer = (action: "rotate" | "pause" | "resume"): Promise<unknown> =>
    change(`POST /api/webhooks/{name}/${action}`, { params: { name } });
  const rotate = (): void =>
    confirmThen(
      `Give ${name} a new URL?`,
      "Replace",
      "The old URL, and any secret made for it, stop working at once.",
      () => steer("rotate"),
    );
  const actions = (
    <>
      <Status status={paused ? "paused" : "on"} />
      <EntryMenu
        kind={kind}
        name={name}
        entries={[
          {
            label: paused ? "Resume" : "Pause",
            icon: "stop",
            onAction: () => report(steer(paused ? "resume" : "pause")),
          },
          { label: "New URL", icon: "retry", onAction: rotate },
        ]}
      />
    </>
  );
  return (
    <div className="panel">
      <Section title={name} actions={actions}>
        <Copyable label="URL" text={hook.url} />
        {secret && <Copyable label="Signing secret" text={secret} />}
        <details className="folded">
          <summary>{counted(runs.length, "recent run")}</summary>
          <Runs runs={runs} />
        </details>
      </Section>
    </div>
  );
}
