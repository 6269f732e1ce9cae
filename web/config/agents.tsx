import type { ReactNode } from "react";
import { useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { toHref } from "../route.ts";
import { clipped, dotted } from "../ui/format.ts";
import { Badge, Row, Section } from "../ui/page.tsx";
import { List } from "../ui/parts.tsx";
import type { Spec } from "../ui/record.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Config, modelSpec, TOOLS } from "./config.ts";
import { AddEntry, type EntryKind, EntryMenu } from "./entries.tsx";

type Agent = Output<"GET /api/agents">["agents"][number];

const DEFAULT_AGENT = "assistant";

const common = (config: Config): Spec[] => [
  { key: "display_name", label: "Shown as", placeholder: "Its name" },
  { key: "role", label: "Role", hint: "What it is for", kind: "prose" },
  { key: "instructions", label: "Instructions", hint: "How it works", kind: "prose" },
  modelSpec(config),
];

const ON_MATRIX: Spec[] = [
  { key: "avatar", label: "Picture", hint: "The path of an image in Files" },
  { key: "rooms", label: "Matrix rooms", hint: "Made if need be", kind: "words" },
  {
    key: "guests",
    label: "Guests",
    hint: "Matrix or Telegram ids that may address it",
    kind: "words",
    placeholder: "Nobody",
  },
  {
    key: "thread_mode",
    label: "One conversation on Matrix is a",
    options: ["thread", "room"],
    placeholder: "The default",
  },
];

const folded = (...specs: Spec[]): Spec[] => specs.map((spec) => ({ ...spec, rare: true }));

const AGENT: EntryKind = {
  section: "agents",
  noun: "an agent",
  loss: "Its chats stay, and need another agent before they can go on.",
  specs: (config, name) => [
    ...common(config),
    TOOLS,
    ...folded(
      { key: "skills", label: "Skills", kind: "some" },
      { key: "knowledge_bases", label: "Knowledge bases", kind: "some" },
      {
        key: "delegate_to",
        label: "May hand work to",
        kind: "picks",
        options: Object.keys(config.agents).filter((other) => other !== name),
        placeholder: "There is no other agent yet.",
      },
      ...ON_MATRIX,
    ),
  ],
};

const TEAM: EntryKind = {
  section: "teams",
  noun: "a team",
  loss: "Its members stay. Its chats need another agent before they can go on.",
  specs: (config) => [
    { key: "agents", label: "Members", kind: "picks", options: Object.keys(config.agents) },
    {
      key: "mode",
      label: "Mode",
      hint: "Share out the work, or all answer",
      options: ["coordinate", "collaborate"],
    },
    ...common(config),
    ...folded(...ON_MATRIX),
  ],
};

export function Agents(): ReactNode {
  const read = useRead("GET /api/agents");
  const noTeams = (
    <Empty icon="agent" title="No teams">
      A team answers as one, by sharing out the work among its members or hearing them all.
    </Empty>
  );
  const about = (
    <>
      Each has its own role, model and tools. The <a href={toHref({ page: "agents", tab: "yaml" })}>YAML</a>{" "}
      has every setting.
    </>
  );
  return (
    <Loaded read={read}>
      {({ agents }) => (
        <>
          <Section title="Your agents" about={about} actions={<AddEntry kind={AGENT} />}>
            <List label="Agents" items={agents.filter(({ members }) => !members)}>
              {renderAgentRow}
            </List>
          </Section>
          <Section title="Your teams" actions={<AddEntry kind={TEAM} />}>
            <List label="Teams" items={agents.filter(({ members }) => members)} empty={noTeams}>
              {renderAgentRow}
            </List>
          </Section>
        </>
      )}
    </Loaded>
  );
}

function renderAgentRow({ name, displayName, role, members, matrix }: Agent): ReactNode {
  return (
    <Row
      key={name}
      title={displayName}
      detail={dotted(`@${name}`, members?.join(", "), role && clipped(role, 120), matrix)}
    >
      {name === DEFAULT_AGENT && <Badge>Default</Badge>}
      <EntryMenu kind={members ? TEAM : AGENT} name={name} permanent={name === DEFAULT_AGENT} />
    </Row>
  );
}
