import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useRead, WHILE_OPEN } from "../api/reads.ts";
import { api } from "../api/session.ts";
import { editText, NO_FILE, readText } from "../files/editor.tsx";
import { Section } from "../ui/page.tsx";
import { Act, Verbatim } from "../ui/parts.tsx";
import type { Spec } from "../ui/record.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { Routine } from "./routine.tsx";
import { Runs } from "./runs.tsx";

const CHECKLIST = "HEARTBEAT.md";
const SPECS: Spec[] = [{ key: "cooldown", label: "Keeps still after a message for", hint: "Such as 5m" }];

export function Heartbeat(): ReactNode {
  const read = useRead("GET /api/heartbeat", {}, { topic: "schedules" });
  return (
    <Loaded read={read}>
      {({ state, runs }) => (
        <>
          <Section
            title="A regular check"
            about="It goes through your checklist, and speaks up only when something needs you."
          >
            <Routine name="heartbeat" state={state} specs={SPECS} />
          </Section>
          <Checklist />
          <Section title="Latest runs">
            <Runs runs={runs} />
          </Section>
        </>
      )}
    </Loaded>
  );
}

function Checklist(): ReactNode {
  const read = useQuery({
    ...WHILE_OPEN,
    queryKey: ["files", "page", CHECKLIST],
    async queryFn() {
      const { files } = await api("GET /api/files", { query: { folder: CHECKLIST } });
      return files.length > 0 ? readText(CHECKLIST) : NO_FILE;
    },
  });
  const { data } = read;
  return (
    <Section
      title="Checklist"
      actions={
        data !== undefined && (
          <Act icon="edit" onPress={() => editText(CHECKLIST, data)}>
            Edit the checklist
          </Act>
        )
      }
    >
      <Loaded read={read}>
        {({ text }) =>
          text.trim() ? (
            <Verbatim>{text}</Verbatim>
          ) : (
            <Empty icon="steps" title="The checklist is empty">
              Write what to watch, one thing a line, such as “Is any of my goals due this week?”
            </Empty>
          )
        }
      </Loaded>
    </Section>
  );
}
