import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import { dotted, formatDateTime } from "../ui/format.ts";
import { toast } from "../ui/overlays.tsx";
import { Badge, Row, Section } from "../ui/page.tsx";
import { Act, List, showOnce } from "../ui/parts.tsx";
import type { Fields, Spec } from "../ui/record.ts";
import { editSettings } from "../ui/record-fields.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { usePlanNames } from "./plans.tsx";

const MATRIX_USER: Spec = {
  key: "subject",
  label: "Matrix id",
  placeholder: "@name:example.org",
  required: true,
};

export function Invitations(): ReactNode {
  const specs: Spec[] = [
    { key: "note", label: "Who it is for" },
    { key: "plan", label: "Plan", options: usePlanNames() },
    { key: "days", label: "Days that it lasts", kind: "number", placeholder: "7" },
    { key: "operator", label: "They become an operator", kind: "flag" },
  ];
  const actions = (
    <>
      <Act onPress={() => editSettings("Let in a Matrix user", [MATRIX_USER], {}, admit)}>
        Let in a Matrix user
      </Act>
      <Act
        look="primary"
        icon="plus"
        onPress={() => editSettings("New invitation", specs, { plan: "default" }, invite)}
      >
        New invitation
      </Act>
    </>
  );
  const empty = (
    <Empty icon="person" title="No open invitations">
      An invitation is a link that lets one person sign up.
    </Empty>
  );
  return (
    <Section title="Open invitations" actions={actions}>
      <Loaded read={useRead("GET /api/operator/invitations")}>
        {({ invitations }) => (
          <List label="Invitations" items={invitations} empty={empty}>
            {({ id, note, plan, operator, expiresAt }) => (
              <Row
                key={id}
                title={note || "For anyone"}
                detail={dotted(`${plan} plan`, `until ${formatDateTime(expiresAt)}`)}
              >
                {operator && <Badge>Operator</Badge>}
                <Act
                  label={`Withdraw ${note || id}`}
                  onPress={() => change("DELETE /api/operator/invitations/{id}", { params: { id } })}
                >
                  Withdraw
                </Act>
              </Row>
            )}
          </List>
        )}
      </Loaded>
    </Section>
  );
}

async function invite(body: Fields): Promise<void> {
  const invitation = await change("POST /api/operator/invitations", { body });
  showOnce(
    "The invitation",
    "Copy it now, since it cannot be shown again. It works once.",
    "Link",
    invitation.url,
  );
}

async function admit(fields: Fields): Promise<void> {
  const subject = String(fields.subject);
  if (!/^@[^\s:]+:\S+$/.test(subject)) throw new Error("A Matrix id looks like @name:example.org.");
  await change("POST /api/operator/identities", { body: { issuer: "matrix", subject } });
  toast(`${subject} can now invite Dormouse to a room.`);
}
