import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { type Dispatch, type ReactNode, type SetStateAction, useCallback } from "react";
import { WHILE_OPEN } from "../api/reads.ts";
import type { Input } from "../api/routes.ts";
import { api } from "../api/session.ts";
import { Check } from "../ui/field.tsx";
import { clipped, counted, dotted, formatDay, formatLabel } from "../ui/format.ts";
import { Menu } from "../ui/menu.tsx";
import { openDialog, report } from "../ui/overlays.tsx";
import { Badge, Row, Section } from "../ui/page.tsx";
import { Act, List, Search, ShowMore } from "../ui/parts.tsx";
import { Options } from "../ui/record-fields.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { amend, correct, forget, forgetPhrase, NewMemory } from "./dialogs.tsx";
import { describeAudience, hrefOfMemory, type Memory, type MemoryType, TYPES } from "./memories.ts";

type Query = NonNullable<Input<"GET /api/memories">["query"]>;

/** An empty value filters nothing. */
export type Filter = Pick<Query, "text" | "type" | "pinned" | "outdated">;

interface Props {
  filter: Filter;
  setFilter: Dispatch<SetStateAction<Filter>>;
}

export function MemoryList({ filter, setFilter }: Props): ReactNode {
  const given = Object.entries(filter).filter(([, value]) => value);
  const query: Query = { ...Object.fromEntries(given), limit: 50, form: "medium" };
  const read = useInfiniteQuery({
    ...WHILE_OPEN,
    queryKey: ["memories", "page", query],
    queryFn: ({ pageParam }) =>
      api("GET /api/memories", { query: { ...query, before: pageParam || undefined } }),
    initialPageParam: 0,
    getNextPageParam: ({ next }) => next || undefined,
    select: ({ pages }) => pages.flatMap(({ memories }) => memories),
    placeholderData: keepPreviousData,
  });
  const empty =
    given.length > 0 ? (
      <Empty icon="search" title="No memory matches">
        Search goes by whole words. Try another, or fewer filters.
      </Empty>
    ) : (
      <Empty icon="memory" title="Nothing is remembered yet">
        Tell Dormouse about yourself in a chat, and what is worth keeping appears here.
      </Empty>
    );
  const actions = (
    <>
      <Act onPress={forgetPhrase}>Forget a phrase</Act>
      <AddMemory />
    </>
  );
  return (
    <Section
      title="What Dormouse knows"
      about="The most important, and all that you pin, make up your profile."
      actions={actions}
    >
      <Filters filter={filter} setFilter={setFilter} />
      <p className="unseen" aria-live="polite">
        {given.length > 0 && read.data && `${counted(read.data.length, "memory", "memories")} shown`}
      </p>
      <Loaded read={read}>
        {(memories) => (
          <List label="Memories" items={memories} empty={empty}>
            {(memory) => <MemoryRow key={memory.id} memory={memory} />}
          </List>
        )}
      </Loaded>
      <ShowMore read={read} />
    </Section>
  );
}

export function AddMemory(): ReactNode {
  return (
    <Act look="primary" icon="plus" onPress={() => openDialog((onClose) => <NewMemory onClose={onClose} />)}>
      Add a memory
    </Act>
  );
}

function Filters({ filter, setFilter }: Props): ReactNode {
  const search = useCallback((text: string) => setFilter((now) => ({ ...now, text })), [setFilter]);
  const check = (key: keyof Filter, label: string): ReactNode => (
    <Check
      label={label}
      checked={Boolean(filter[key])}
      onChange={({ target }) => setFilter({ ...filter, [key]: target.checked ? "true" : "" })}
    />
  );
  return (
    <div className="filters">
      <Search label="Search memories" initial={filter.text} onSearch={search} />
      <div className="field">
        <select
          aria-label="Type of memory"
          value={filter.type ?? ""}
          onChange={({ target }) => setFilter({ ...filter, type: (target.value as MemoryType) || undefined })}
        >
          <option value="">All types</option>
          <Options words={TYPES} />
        </select>
      </div>
      {check("pinned", "Pinned")}
      {check("outdated", "Outdated too")}
    </div>
  );
}

export function MemoryRow({ memory }: { memory: Memory }): ReactNode {
  const { id, text, type, tags, scope, source, pinned } = memory;
  return (
    <Row
      title={
        <a className="plain" href={hrefOfMemory(id)}>
          {text}
        </a>
      }
      detail={
        <>
          {dotted(
            formatLabel(type),
            formatDay(source.at),
            scope !== "owner" && describeAudience(scope),
            ...tags.map((tag) => `#${tag}`),
          )}{" "}
          <Standing memory={memory} />
        </>
      }
    >
      <Menu
        label={`Actions for ${clipped(text)}`}
        entries={[
          { label: "Correct", icon: "edit", onAction: () => correct(memory) },
          {
            label: pinned ? "Unpin" : "Pin",
            icon: "pin",
            onAction: () => report(amend(memory, { pinned: !pinned }), pinned ? "Unpinned." : "Pinned."),
          },
          { label: "Forget", icon: "trash", danger: true, onAction: () => report(forget({ id })) },
        ]}
      />
    </Row>
  );
}

export function Standing({ memory: { pinned, current, untrusted } }: { memory: Memory }): ReactNode {
  return (
    <>
      {pinned && <Badge tone="caution">Pinned</Badge>} {!current && <Badge>Outdated</Badge>}{" "}
      {untrusted && <Badge>From outside text</Badge>}
    </>
  );
}
