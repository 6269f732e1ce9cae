import { type ReactNode, useState } from "react";
import { useRead } from "../api/reads.ts";
import type { Output } from "../api/routes.ts";
import { AddEntry, type EntryKind, EntryMenu } from "../config/entries.tsx";
import { clipped, counted, dotted } from "../ui/format.ts";
import { Badge, Row, Section } from "../ui/page.tsx";
import { List, Search } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { hrefOfFolder } from "./browser.tsx";

type Base = Output<"GET /api/knowledge">["knowledge_bases"][number];

const WHILE_INDEXING_MS = 2000;

const BASE: EntryKind = {
  section: "knowledge_bases",
  noun: "a knowledge base",
  loss: "Its files stay in the workspace.",
  specs: () => [
    { key: "folder", label: "Folder", placeholder: "manuals", required: true },
    { key: "description", label: "What it holds", hint: "Tells an agent when to look", kind: "prose" },
    {
      key: "exclude",
      label: "Leave out",
      hint: "One pattern a line, such as drafts/**",
      kind: "lines",
      rare: true,
    },
  ],
};

export function Knowledge(): ReactNode {
  const read = useRead(
    "GET /api/knowledge",
    {},
    {
      refetchInterval: ({ state }) =>
        state.data?.knowledge_bases.some(({ pending }) => pending > 0) === true && WHILE_INDEXING_MS,
    },
  );
  const empty = (
    <Empty icon="search" title="No knowledge bases">
      Name a folder of documents, and your agents search it and cite what they find.
    </Empty>
  );
  return (
    <>
      <Section
        title="Knowledge bases"
        about="Folders that are indexed as their files change."
        actions={<AddEntry kind={BASE} />}
      >
        <Loaded read={read}>
          {({ knowledge_bases }) => (
            <List label="Knowledge bases" items={knowledge_bases} empty={empty}>
              {(base) => <BaseRow key={base.name} {...base} />}
            </List>
          )}
        </Loaded>
      </Section>
      {Boolean(read.data?.knowledge_bases.length) && <Trial />}
    </>
  );
}

function BaseRow({ name, folder, indexed, pending, passages, failed }: Base): ReactNode {
  const detail = (
    <>
      <a href={hrefOfFolder(folder)}>{folder}/</a> ·{" "}
      {dotted(counted(indexed, "file"), counted(passages, "passage"))}
      {failed.map(({ path, cause }) => (
        <p key={path} className="fault">
          {path}: {cause}
        </p>
      ))}
    </>
  );
  return (
    <Row title={name} detail={detail}>
      {pending > 0 && <Badge tone="caution">Indexing {pending}</Badge>}
      <EntryMenu kind={BASE} name={name} />
    </Row>
  );
}

function Trial(): ReactNode {
  const [searchText, setSearchText] = useState("");
  const read = useRead(
    "GET /api/knowledge/search",
    { query: { q: searchText } },
    { enabled: searchText !== "" },
  );
  return (
    <Section title="Search as an agent does">
      <Search label="Search the knowledge bases" onSearch={setSearchText} />
      {searchText && (
        <Loaded read={read}>
          {({ hits }) => (
            <List label="Passages" items={hits} empty={<Empty icon="search" title="No passage matches" />}>
              {({ citation, text }, index) => (
                <Row key={index} title={clipped(text, 400)} detail={citation} />
              )}
            </List>
          )}
        </Loaded>
      )}
    </Section>
  );
}
