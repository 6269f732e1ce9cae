import type { ReactNode } from "react";
import { useRead } from "../api/reads.ts";
import { useProfile } from "../profile/profile.ts";
import { toHref } from "../route.ts";
import { Row, Rows, Section } from "../ui/page.tsx";
import { List } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { AddMemory, MemoryRow } from "./list.tsx";
import type { Memory, MemoryType } from "./memories.ts";

const GROUPS: Record<string, MemoryType[]> = {
  "Your rules": ["constraint"],
  "You and your life": ["identity", "fact", "belief", "capability"],
  "Likes and habits": ["preference", "pattern"],
  "Goals and events": ["goal", "event"],
};

export function StandingProfile(): ReactNode {
  const read = useRead("GET /api/memories/profile");
  const name = useProfile().data?.name;
  const about =
    read.data?.whole === false
      ? "These matter most, and there is no room for more. The rest is looked up when it fits what you ask. Pin a memory to keep it here."
      : "Chats with other people in them never see this, and nothing from a web page or a file gets into it.";
  return (
    <>
      <Section title="In mind in every private chat" about={about} actions={<AddMemory />}>
        <Rows>
          <Row title={name || "No name yet"} detail="What Dormouse calls you">
            <a className="button" href={toHref({ page: "profile" })}>
              Change
            </a>
          </Row>
        </Rows>
      </Section>
      <Loaded read={read}>
        {({ memories }) =>
          memories.length === 0 ? (
            <Empty icon="memory" title="Nothing else yet">
              Tell Dormouse where you live, who is in your life and how you like things done.
            </Empty>
          ) : (
            Object.entries(GROUPS).map(([title, types]) => (
              <Group
                key={title}
                title={title}
                memories={memories.filter(({ type }) => types.includes(type))}
              />
            ))
          )
        }
      </Loaded>
    </>
  );
}

function Group({ title, memories }: { title: string; memories: Memory[] }): ReactNode {
  if (memories.length === 0) return null;
  return (
    <Section title={title}>
      <List label={title} items={memories.toSorted((a, b) => b.importance - a.importance)}>
        {(memory) => <MemoryRow key={memory.id} memory={memory} />}
      </List>
    </Section>
  );
}
