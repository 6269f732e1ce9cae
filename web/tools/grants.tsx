import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import { Literal } from "../ui/literal.tsx";
import { Row, Section } from "../ui/page.tsx";
import { Act, List } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";

export function Grants(): ReactNode {
  const empty = (
    <Empty icon="shield" title="Nothing is allowed for good">
      When you answer an approval with “Always”, it is listed here.
    </Empty>
  );
  return (
    <Section title="Standing grants" about="What your agents may do without asking you again.">
      <Loaded read={useRead("GET /api/grants", {}, { topic: "approvals" })}>
        {({ grants }) => (
          <List label="Grants" items={grants} empty={empty}>
            {({ id, tool, destination, job }) => (
              <Row
                key={id}
                title={tool}
                detail={
                  <>
                    <Literal text={destination || "Any use"} />
                    {job && ` · only for ${job}`}
                  </>
                }
              >
                <Act
                  label={`Revoke ${tool} ${destination}`.trim()}
                  done="It will ask again."
                  onPress={() => change("DELETE /api/grants/{id}", { params: { id } })}
                >
                  Revoke
                </Act>
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}
