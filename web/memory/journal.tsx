import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import { change, useRead } from "../api/reads.ts";
import { NO_TIME_LIMIT } from "../api/request.ts";
import { counted, dotted, formatDateTime } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Row, Section } from "../ui/page.tsx";
import { Act, Copyable, List } from "../ui/parts.tsx";
import { Fault, Loaded } from "../ui/states.tsx";

export function Journal(): ReactNode {
  const read = useRead("GET /api/journal/root");
  return (
    <>
      <Section
        title="Journal"
        about="Every change to memory is an entry. The root is a fingerprint of them all, so none can be altered unnoticed."
      >
        <Loaded read={read}>
          {({ root, entries }) => (
            <div className="panel stack">
              <Copyable label="Root" text={root} />
              <Verification key={root} entries={entries} />
            </div>
          )}
        </Loaded>
      </Section>
      <Snapshots />
    </>
  );
}

function Verification({ entries }: { entries: number }): ReactNode {
  const { data, error, isPending, mutate } = useMutation({
    mutationFn: () => change("POST /api/journal/verify", NO_TIME_LIMIT),
  });
  const size = counted(entries, "entry", "entries");
  const fault =
    data?.ok === false
      ? dotted("The journal does not verify", data.entry !== undefined && `entry ${data.entry}`, data.reason)
      : error?.message;
  return (
    <>
      <div className="actions">
        <Button className="button primary" aria-disabled={isPending} onPress={() => isPending || mutate()}>
          <Icon name="shield" /> Verify
        </Button>
        <p role="status" className={data?.ok ? "verified" : "detail"}>
          {data?.ok ? `Verified: ${size}, and memory matches the journal.` : isPending ? "Checking…" : size}
        </p>
      </div>
      <Fault>{fault}</Fault>
    </>
  );
}

function Snapshots(): ReactNode {
  const read = useRead("GET /api/journal/snapshots");
  return (
    <Section
      title="Snapshots"
      about="Verifying also checks that the journal has only grown since each of these."
      actions={<Act onPress={() => change("POST /api/journal/snapshots")}>Take a snapshot</Act>}
    >
      <Loaded read={read}>
        {({ snapshots }) => (
          <List label="Snapshots" items={snapshots}>
            {({ at, root, entries }) => (
              <Row
                key={at}
                title={formatDateTime(at)}
                detail={dotted(counted(entries, "entry", "entries"), root)}
              />
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}
