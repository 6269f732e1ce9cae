import type { ReactNode } from "react";
import { toHref, useRoute } from "../route.ts";
import { Overlays } from "./overlays.tsx";
import { Page } from "./page.tsx";

/** A page with tabs, by title. Each has a URL, such as `#page=account&tab=api-keys`. `children` show on every tab. */
export function Tabs({
  tabs,
  children,
}: {
  tabs: Record<string, ReactNode>;
  children?: ReactNode;
}): ReactNode {
  const { page, tab } = useRoute();
  const titles = Object.keys(tabs);
  const current = titles.find((title) => toTabName(title) === tab) ?? titles[0] ?? "";
  return (
    <Page>
      <nav className="tabs" aria-label="Parts of this page">
        {titles.map((title) => (
          <a key={title} href={toHref({ page, tab: toTabName(title) })} aria-current={title === current}>
            {title}
          </a>
        ))}
      </nav>
      {children}
      {tabs[current]}
      <Overlays />
    </Page>
  );
}

function toTabName(title: string): string {
  return title.toLowerCase().replaceAll(" ", "-");
}
