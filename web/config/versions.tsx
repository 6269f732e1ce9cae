import type { ReactNode } from "react";
import { useRead } from "../api/reads.ts";
import { Dialog } from "../ui/dialog.tsx";
import { dotted, formatDateTime } from "../ui/format.ts";
import { Menu } from "../ui/menu.tsx";
import { type Closable, openDialog, report } from "../ui/overlays.tsx";
import { Badge, Row, Section } from "../ui/page.tsx";
import { List, Verbatim } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { review } from "./review.tsx";
import { useYaml } from "./yaml.tsx";

interface Version {
  version: number;
  at: string;
  author: string;
  changed: string[];
}

export function Versions(): ReactNode {
  const read = useRead<{ versions: Version[] }>("/api/config/versions");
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
  const title = `Version ${kept?.version ?? 0}`;
  const path = `/api/config/versions/${kept?.version ?? 0}`;
  const read = (): void => openDialog((onClose) => <Reading title={title} path={path} onClose={onClose} />);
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
            onAction: () => report(review(`${path}/restore`, { body: {} })),
          },
        ]}
      />
    </Row>
  );
}

function Reading({ title, path, onClose }: Closable & { title: string; path: string }): ReactNode {
  return (
    <Dialog title={title} onClose={onClose} wide>
      <Loaded read={useYaml(path)}>{({ text }) => <Verbatim>{text}</Verbatim>}</Loaded>
    </Dialog>
  );
}
