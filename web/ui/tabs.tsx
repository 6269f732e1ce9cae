import type { ReactNode } from "react";
import { hrefOf, useRoute } from "../route.ts";
import { Overlays } from "./overlays.tsx";
import { Page } from "./page.tsx";

/** A page in parts, by their titles. Each has an address, such as `#page=account&tab=api-keys`. `children` stand above every part. */
export function Tabs({
  tabs,
  children,
}: {
  tabs: Record<string, ReactNode>;
  children?: ReactNode;
}): ReactNode {
  const { page, tab } = useRoute();
  const titles = Object.keys(tabs);
  const current = titles.find((title) => nameOf(title) === tab) ?? titles[0] ?? "";
  return (
    <Page>
      <nav className="tabs" aria-label="Parts of this page">
        {titles.map((title) => (
          <a key={title} href={hrefOf({ page, tab: nameOf(title) })} aria-current={title === current}>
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

function nameOf(title: string): string {
  return title.toLowerCase().replaceAll(" ", "-");
}
