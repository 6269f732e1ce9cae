import type { ReactNode } from "react";
import { useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { Dialog } from "../ui/dialog.tsx";
import { dotted, formatDateTime } from "../ui/format.ts";
import { Menu } from "../ui/menu.tsx";
import { type Closable, openDialog, report } from "../ui/overlays.tsx";
import { Badge, Row, Section } from "../ui/page.tsx";
import { List, Verbatim } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { review } from "./review.tsx";
import { useYaml } from "./yaml.tsx";

type Version = Output<"GET /api/config/versions">["versions"][number];

export function Versions(): ReactNode {
  const read = useRead("GET /api/config/versions");
  return (
    <Section
      title="Earlier versions"
      about="The last 50 are kept. Restoring one makes a new version, so it can be undone."
    >
      <Loaded read={read}>
        {({ versions }) => (
          <List label="Versions" items={[...versions, undefined]}>
            {(kept, index) => <VersionRow key={kept?.version ?? 0} kept={kept} isCurrent={index === 0} />}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

/** Version 0 is the defaults, and is not stored. */
function VersionRow({ kept, isCurrent }: { kept: Version | undefined; isCurrent: boolean }): ReactNode {
  const version = kept?.version ?? 0;
  const title = `Version ${version}`;
  const read = (): void =>
    openDialog((onClose) => <Reading title={title} version={version} onClose={onClose} />);
  return (
    <Row
      title={title}
      detail={
        kept ? dotted(formatDateTime(kept.at), kept.changed.join(", "), `by ${kept.author}`) : "The defaults"
      }
    >
      {isCurrent && <Badge tone="good">Current</Badge>}
      <Menu
        label={`Actions for ${title}`}
        entries={[
          { label: "Read", icon: "editor", onAction: read },
          !isCurrent && {
            label: "Restore",
            icon: "retry",
            onAction: () =>
              report(review("POST /api/config/versions/{version}/restore", { params: { version } })),
          },
        ]}
      />
    </Row>
  );
}

function Reading({ title, version, onClose }: Closable & { title: string; version: number }): ReactNode {
  return (
    <Dialog title={title} onClose={onClose} wide>
      <Loaded read={useYaml(version)}>{({ text }) => <Verbatim>{text}</Verbatim>}</Loaded>
    </Dialog>
  );
}
