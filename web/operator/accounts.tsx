import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { formatDollars } from "../../src/actor/billing/usage-wording.ts";
import { change, WHILE_OPEN } from "../api/reads.ts";
import type { Body, Output } from "../api/routes.ts";
import { api, useSession } from "../api/session.ts";
import { counted, dotted, formatBytes, formatDateTime, formatDay } from "../ui/format.ts";
import { Menu } from "../ui/menu.tsx";
import { confirmThen, report, toast } from "../ui/overlays.tsx";
import { Badge, Row, Section } from "../ui/page.tsx";
import { List, Search, ShowMore, showOnce } from "../ui/parts.tsx";
import { editSettings } from "../ui/record-fields.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { usePlanNames } from "./plans.tsx";

type Account = Output<"GET /api/operator/accounts/{id}">;

export function Accounts(): ReactNode {
  const [searchText, setSearchText] = useState("");
  const plans = usePlanNames();
  const read = useInfiniteQuery({
    ...WHILE_OPEN,
    queryKey: ["operator", "accounts", searchText],
    queryFn: ({ pageParam }) =>
      api("GET /api/operator/accounts", { query: { q: searchText, before: pageParam || undefined } }),
    initialPageParam: 0,
    getNextPageParam: ({ next }) => next || undefined,
    select: ({ pages }) => pages.flatMap(({ accounts }) => accounts),
    placeholderData: keepPreviousData,
  });
  return (
    <Section title="Everyone here" about="Newest first. Nothing that they said or remember is shown.">
      <Search label="Search accounts" onSearch={setSearchText} />
      <Loaded read={read}>
        {(accounts) => (
          <List label="Accounts" items={accounts} empty={<Empty icon="person" title="No account matches" />}>
            {(account) => <AccountRow key={account.id} account={account} plans={plans} />}
          </List>
        )}
      </Loaded>
      <ShowMore read={read} />
    </Section>
  );
}

function AccountRow({ account, plans }: { account: Account; plans: string[] }): ReactNode {
  const {
    id,
    issuer,
    label,
    name,
    plan,
    suspended,
    operator,
    lastActive,
    tokensToday,
    costToday,
    storedBytes,
  } = account;
  const who = label || id;
  const builtIn = issuer === "dormouse";
  const isOther = useSession(({ user }) => !builtIn || user?.email !== label);
  const set = (body: Body<"PATCH /api/operator/accounts/{id}">): Promise<unknown> =>
    change("PATCH /api/operator/accounts/{id}", { params: { id }, body });
  const choosePlan = (): void =>
    editSettings(`The plan of ${who}`, [{ key: "plan", label: "Plan", options: plans }], { plan }, set);
  const suspend = (): void =>
    confirmThen(
      `Suspend ${who}?`,
      "Suspend",
      "They are refused from their next request. Nothing is erased.",
      () => set({ suspended: true }),
    );
  const promote = (): void =>
    confirmThen(
      `Make ${who} an operator?`,
      "Make an operator",
      "They can then do all that you can on this page.",
      () => set({ operator: true }),
    );
  const activity = lastActive
    ? dotted(
        `active ${formatDay(lastActive, "UTC")}`,
        `${counted(tokensToday, "token")} today`,
        costToday !== null && formatDollars(costToday),
        formatBytes(storedBytes),
      )
    : "not yet active";
  return (
    <Row title={who} detail={dotted(name, !builtIn && issuer, `${plan} plan`, activity)}>
      {operator && <Badge>Operator</Badge>}
      {suspended && <Badge tone="bad">Suspended</Badge>}
      <Menu
        label={`Actions for ${who}`}
        entries={[
          { label: "Change plan", onAction: choosePlan },
          builtIn && { label: "Password reset link", onAction: () => report(reset(id, who)) },
          builtIn && !operator && { label: "Make an operator", onAction: promote },
          isOther &&
            operator && { label: "End the operator role", onAction: () => report(set({ operator: false })) },
          suspended && { label: "Restore", onAction: () => report(set({ suspended: false }), "Restored.") },
          isOther && !suspended && { label: "Suspend", danger: true, onAction: suspend },
        ]}
      />
    </Row>
  );
}

async function reset(id: string, who: string): Promise<void> {
  const link = await api("POST /api/operator/accounts/{id}/reset", { params: { id } });
  if (link.emailed) toast(`A link is on its way to ${who}.`);
  else
    showOnce(
      "Password reset link",
      `Give it only to ${who}. It works once, until ${formatDateTime(link.expiresAt)}.`,
      "Link",
      link.url,
    );
}
