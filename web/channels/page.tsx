import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { useOffer } from "../chat/choice.ts";
import { hrefOfMemory } from "../memory/memories.ts";
import { dotted, formatDateTime, formatDay, formatLabel } from "../ui/format.ts";
import { confirmThen, Overlays } from "../ui/overlays.tsx";
import { Badge, Page, Row, Section } from "../ui/page.tsx";
import { Act, List, showOnce } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { askToClear } from "./clear-room.tsx";

type Link = Output<"GET /api/links">["links"][number];

type Room = Output<"GET /api/rooms">["rooms"][number];

export function ChannelsPage(): ReactNode {
  return (
    <Page>
      <Links />
      <Rooms />
      <Overlays />
    </Page>
  );
}

function Links(): ReactNode {
  // Linking ends in another app.
  const read = useRead(
    "GET /api/links",
    {},
    {
      topic: "conversations",
      refetchOnWindowFocus: true,
    },
  );
  const { frontDoor } = useOffer().data ?? {};
  async function link(): Promise<void> {
    const { code, expiresAt, deepLinks } = await api("POST /api/links/code");
    const where = frontDoor ? ` On Matrix, first start a chat with ${frontDoor}.` : "";
    const advice = `Send this to your assistant in a private chat of the other app, before ${formatDateTime(expiresAt)}.${where} Show it to no one: whoever sends it becomes an owner of this account.`;
    const openers = deepLinks.map(({ channel, url }) => (
      <p key={channel}>
        <a className="button primary" href={url} target="_blank" rel="noreferrer">
          Open in {formatLabel(channel)}
        </a>
      </p>
    ));
    showOnce("Link a chat app", advice, "Message to send", `!link ${code}`, openers);
  }
  const unlink = ({ id, subject }: Link): void =>
    confirmThen(
      `Unlink ${subject}?`,
      "Unlink",
      "They lose access to this account. All that it holds stays here.",
      () => change("DELETE /api/links/{id}", { params: { id } }),
    );
  const empty = (
    <Empty icon="link" title="Nothing is linked">
      Link Matrix or Telegram, where the operator offers them, to reach the same assistant from there.
    </Empty>
  );
  return (
    <Section
      title="Linked chat apps"
      about="One memory, wherever you write."
      actions={
        <Act look="primary" icon="link" onPress={link}>
          Link a chat app
        </Act>
      }
    >
      <Loaded read={read}>
        {({ links }) => (
          <List label="Links" items={links} empty={empty}>
            {(each) => (
              <Row
                key={each.id}
                title={each.subject}
                detail={dotted(formatLabel(each.channel), `since ${formatDay(each.at)}`)}
              >
                {each.status === "moving" && <Badge tone="caution">Moving in…</Badge>}
                <Act label={`Unlink ${each.subject}`} onPress={() => unlink(each)}>
                  Unlink
                </Act>
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function Rooms(): ReactNode {
  const read = useRead("GET /api/rooms");
  if (read.data?.rooms.length === 0) return null;
  return (
    <Section
      title="Rooms"
      about="Where others can read along, your agents know only what you have shared with that room."
    >
      <Loaded read={read}>
        {({ rooms }) => (
          <List label="Rooms" items={rooms}>
            {(room) => (
              <Row
                key={room.id}
                title={room.name}
                detail={room.shares.length > 0 ? <Shares {...room} /> : "Nothing is shared"}
              >
                <Act label={`Clear ${room.name}`} onPress={() => askToClear(room)}>
                  Clear
                </Act>
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

function Shares({ id, shares }: Room): ReactNode {
  return shares.map(({ kind, what, stale }) => (
    <div key={what} className="heading">
      <span>
        {kind === "memory" ? <a href={hrefOfMemory(what)}>Memory {what}</a> : what}
        {stale && " (changed since, and so hidden)"}
      </span>
      <Act
        label={`Take back ${what}`}
        onPress={() => change("DELETE /api/rooms/{room}/shares", { params: { room: id }, query: { what } })}
      >
        Take back
      </Act>
    </div>
  ));
}
