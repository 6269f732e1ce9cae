import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import { NO_TIME_LIMIT } from "../api/request.ts";
import type { Output } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { AddEntry, type EntryKind, EntryMenu } from "../config/entries.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";
import { Menu, type MenuEntry } from "../ui/menu.tsx";
import { confirmThen, openDialog, report } from "../ui/overlays.tsx";
import { Badge, Section } from "../ui/page.tsx";
import { Act } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { useSecretNames } from "./secrets.tsx";
import { ToolList } from "./tool-list.tsx";

const STATES = {
  connecting: <Badge>Connecting…</Badge>,
  ready: <Badge tone="good">Ready</Badge>,
  needs_sign_in: <Badge tone="caution">Needs sign-in</Badge>,
  failing: <Badge tone="bad">Failing</Badge>,
  silent: <Badge tone="bad">Not answering</Badge>,
};

type Server = Output<"GET /api/mcp/servers">["servers"][number];

const WHILE_CONNECTING_MS = 1000;

const serverKind = (secrets: string[]): EntryKind => ({
  section: "mcp_servers",
  noun: "a server",
  loss: "Its tools go, with its sign-in and what you allowed it.",
  specs: () => [
    { key: "url", label: "URL", placeholder: "https://example.com/mcp", required: true },
    {
      key: "bearer_secret",
      label: "Token",
      hint: "One of your secrets",
      options: secrets,
      placeholder: "None, or sign in",
    },
    { key: "description", label: "What it is for", rare: true },
    { key: "timeout_seconds", label: "Seconds that a call may take", kind: "number", rare: true },
  ],
});

export function Servers(): ReactNode {
  const read = useRead(
    "GET /api/mcp/servers",
    {},
    {
      // A sign-in ends in another tab.
      refetchOnWindowFocus: true,
      refetchInterval: ({ state }) =>
        state.data?.servers.some((server) => server.state === "connecting") === true && WHILE_CONNECTING_MS,
    },
  );
  const kind = serverKind(useSecretNames());
  return (
    <Section
      title="Connected servers"
      about="An MCP server gives your agents its tools."
      actions={<AddEntry kind={kind} />}
    >
      <Loaded read={read}>
        {({ servers }) =>
          servers.length > 0 ? (
            servers.map((server) => <ServerPanel key={server.name} server={server} kind={kind} />)
          ) : (
            <Empty icon="plug" title="No servers">
              Add one by its URL. For those on your own computer, run <code>dormouse connect</code> there.
            </Empty>
          )
        }
      </Loaded>
    </Section>
  );
}

function ServerPanel({ server, kind }: { server: Server; kind: EntryKind }): ReactNode {
  const { name, computer, state, error, signedIn, tools, skipped } = server;
  const params = { name };
  const unseen = tools.filter(({ status }) => status !== "pinned").length;
  const refresh: MenuEntry = {
    label: "Refresh",
    icon: "retry",
    onAction: () =>
      report(
        change("POST /api/mcp/servers/{name}/refresh", { ...NO_TIME_LIMIT, params }),
        `Asked ${name} again.`,
      ),
  };
  const actions = (
    <>
      {STATES[state]}
      {state === "needs_sign_in" && (
        <Act look="primary" onPress={() => signIn(name)}>
          Sign in
        </Act>
      )}
      {computer ? (
        <Menu
          label={`Actions for ${name}`}
          entries={[
            refresh,
            {
              label: `Remove ${computer}`,
              icon: "trash",
              danger: true,
              onAction: () => removeComputer(computer),
            },
          ]}
        />
      ) : (
        <EntryMenu
          kind={kind}
          name={name}
          entries={[
            refresh,
            signedIn && {
              label: "Sign out",
              icon: "leave",
              onAction: () => report(change("DELETE /api/mcp/servers/{name}/sign-in", { params })),
            },
          ]}
        />
      )}
    </>
  );
  return (
    <div className="panel">
      <Section title={name} about={computer ? `On your computer ${computer}` : server.url} actions={actions}>
        {[error, ...skipped].map(
          (fault) =>
            fault && (
              <p key={fault} className="fault">
                {fault}
              </p>
            ),
        )}
        {tools.length > 0 && (
          <details className="folded">
            <summary>
              {counted(tools.length, "tool")}
              {unseen > 0 && `, ${unseen} to review`}
            </summary>
            <ToolList
              tools={tools}
              accept={({ version }) =>
                change("POST /api/mcp/servers/{name}/pins", { params, body: { versions: [version] } })
              }
            />
          </details>
        )}
      </Section>
    </div>
  );
}

function removeComputer(name: string): void {
  const loss =
    "It is disconnected, and all its servers go, with what you allowed them. To keep it out, also revoke its key.";
  confirmThen(`Remove ${name}?`, "Remove", loss, () =>
    change("DELETE /api/computers/{name}", { params: { name } }),
  );
}

/** Shows a link, since a window opened after a request counts as a pop-up, and the user should see the host. */
async function signIn(name: string): Promise<void> {
  const link = new URL((await api("POST /api/mcp/servers/{name}/sign-in", { params: { name } })).url);
  openDialog((onClose) => (
    <Dialog title={`Sign in to ${name}`} onClose={onClose}>
      <p>Its sign-in page opens in a new tab. Come back here once that is done.</p>
      <div className="actions">
        <a
          className="button primary"
          href={link.href}
          target="_blank"
          rel="noopener noreferrer"
          onClick={() => setTimeout(onClose)}
        >
          Go to {link.host}
        </a>
      </div>
    </Dialog>
  ));
}
