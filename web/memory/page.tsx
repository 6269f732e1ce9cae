import "./memory.css";
import { type ReactNode, useState } from "react";
import { useRoute } from "../route.ts";
import { Tabs } from "../ui/tabs.tsx";
import { CatchUp } from "./catch-up.tsx";
import { MemoryDetail } from "./detail.tsx";
import { MemoryGraph } from "./graph.tsx";
import { Journal } from "./journal.tsx";
import { type Filter, MemoryList } from "./list.tsx";
import { StandingProfile } from "./profile.tsx";

export function MemoryPage(): ReactNode {
  const { id } = useRoute();
  // Kept here so that it survives opening a memory, and not in the URL, so that searches stay out of the history.
  const [filter, setFilter] = useState<Filter>({});
  const memories = id ? (
    <MemoryDetail key={id} id={id} />
  ) : (
    <MemoryList filter={filter} setFilter={setFilter} />
  );
  return (
    <Tabs
      tabs={{
        Memories: memories,
        Profile: <StandingProfile />,
        Graph: <MemoryGraph />,
        Journal: <Journal />,
      }}
    >
      <CatchUp />
    </Tabs>
  );
}
