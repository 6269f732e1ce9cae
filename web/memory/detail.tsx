import type { ReactNode } from "react";
import { useRead } from "../api/reads.ts";
import { toHref } from "../route.ts";
import { counted, dotted, formatDateTime, formatLabel } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Menu } from "../ui/menu.tsx";
import { report } from "../ui/overlays.tsx";
import { Row, Section } from "../ui/page.tsx";
import { Act, Facts, List } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { amend, correct, editFiling, forget } from "./dialogs.tsx";
import { Links } from "./graph.tsx";
import { Standing } from "./list.tsx";
import { AUTHORS, describeAudience, type Memory } from "./memories.ts";

export function MemoryDetail({ id }: { id: string }): ReactNode {
  const read = useRead("GET /api/memories/{id}", { params: { id } });
  return (
    <>
      <a className="button back" href={toHref({ page: "memory" })} ref={focus}>
        <Icon name="back" /> All memories
      </a>
      <Loaded read={read}>
        {(memory) => (
          <>
            <Summary memory={memory} />
            <Section title="Versions and sources">
              <List label="Versions" items={memory.versions.toReversed()}>
                {({ version, text, source }) => (
                  <Row key={version} title={text} detail={<Origin version={version} source={source} />} />
                )}
              </List>
            </Section>
            {memory.edges.length > 0 && <Neighbours id={id} />}
          </>
        )}
      </Loaded>
    </>
  );
}

/** The link that opened this page was removed, so the focus needs a new place. */
function focus(element: HTMLElement | null): void {
  element?.focus();
}

function Summary({ memory }: { memory: Memory }): ReactNode {
  const { id, text, type, scope, tags, importance, citations, pinned, tombstoned } = memory;
  return (
    <div className="panel stack">
      <p className="gist" dir="auto">
        {text} <Standing memory={memory} />
      </p>
      <Facts
        facts={{
          Type: formatLabel(type),
          "Known to": describeAudience(scope),
          Importance: `${importance} of 10`,
          "Used in": counted(citations, "answer"),
          Tags: tags.join(", "),
        }}
      />
      <div className="actions">
        <Act icon="edit" onPress={() => correct(memory)}>
          Correct
        </Act>
        <Act icon="pin" onPress={() => amend(memory, { pinned: !pinned })}>
          {pinned ? "Unpin" : "Pin"}
        </Act>
        <Act icon="trash" onPress={() => forget({ id })}>
          Forget
        </Act>
        <Menu
          label="More actions"
          entries={[
            { label: "Tags and importance", onAction: () => editFiling(memory) },
            {
              label: tombstoned ? "Bring back into use" : "Put out of use, but keep",
              onAction: () => report(amend(memory, { tombstoned: !tombstoned })),
            },
          ]}
        />
      </div>
    </div>
  );
}

function Origin({
  version,
  source: { author, at, message },
}: {
  version: number;
  source: Memory["source"];
}): ReactNode {
  return (
    <>
      {dotted(`Version ${version}`, AUTHORS[author], formatDateTime(at))}
      {message && (
        <blockquote className="quoted">
          <bdi>{message.quote}</bdi>{" "}
          {message.channel === "api" ? (
            <a href={toHref({ chat: message.conversation })}>Open the chat</a>
          ) : (
            `(${formatLabel(message.channel)})`
          )}
        </blockquote>
      )}
    </>
  );
}

function Neighbours({ id }: { id: string }): ReactNode {
  const read = useRead("GET /api/memories/{id}/graph", { params: { id }, query: { hops: 2 } });
  return (
    <Section title="Linked memories">
      <Loaded read={read}>{(graph) => <Links graph={graph} centre={id} />}</Loaded>
    </Section>
  );
}
