import "./plans.css";
import type { ReactNode } from "react";
import { change, useRead } from "../api/reads.ts";
import { Prose } from "../chat/prose.tsx";
import { goTo, toHref } from "../route.ts";
import { dotted, formatDateTime, formatLabel } from "../ui/format.ts";
import { Literal } from "../ui/literal.tsx";
import { confirmThen } from "../ui/overlays.tsx";
import { Page, Row, Section } from "../ui/page.tsx";
import { Act, Facts, List } from "../ui/parts.tsx";
import { Loaded } from "../ui/states.tsx";
import { askFor, type Plan, Status } from "./plans.tsx";
import { Tree } from "./tree.tsx";

const PARTIES: Record<string, string> = { owner: "You", agent: "Your agent", dormouse: "Dormouse" };

export function PlanDetail({ id }: { id: string }): ReactNode {
  const read = useRead("GET /api/plans/{id}", { params: { id } });
  return (
    <Page intro={<a href={toHref({ page: "plans" })}>All plans</a>}>
      <Loaded read={read}>
        {(plan) => (
          <>
            <Section
              title={plan.title}
              about={plan.document?.intent.prose ?? plan.request}
              actions={<Status status={plan.drafting ? "drafting" : plan.status} />}
            >
              {plan.document && <Tree plan={plan} {...plan.document} />}
              <PlanFacts {...plan} />
              <Standing plan={plan} />
              <p className="plan-actions">
                <Actions plan={plan} />
              </p>
            </Section>
            <Record {...plan} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Standing({ plan: { note, questions, changes, imported } }: { plan: Plan }): ReactNode {
  if (!note && !imported && questions.length === 0) return null;
  return (
    <div className="plan-note" role="status">
      {imported && <p>This plan came with an import, and does not run here.</p>}
      {note && <Prose text={note} />}
      {questions.map(({ prompt, options }) => (
        <p key={prompt}>{dotted(prompt, options.join(", "))}</p>
      ))}
      {changes.map(({ what, before, after }, n) => (
        <p key={n} className="plan-change">
          {what}
          {before && (
            <del>
              Was <Literal text={before} />
            </del>
          )}
          {after && (
            <ins>
              Now <Literal text={after} />
            </ins>
          )}
        </p>
      ))}
    </div>
  );
}

function PlanFacts({ document, spent }: Plan): ReactNode {
  if (!document) return null;
  const { frame, deadline, compiledWith } = document.intent;
  const hard = frame.constraints.filter(({ hard }) => hard).map(({ statement }) => statement);
  const facts = {
    "Done when": frame.criteria.join("; "),
    "Must keep to": hard.join("; "),
    Tokens: document.budget > 0 && `${spent.toLocaleString()} of at most ${document.budget.toLocaleString()}`,
    Deadline: deadline && formatDateTime(deadline),
    Skill: `${compiledWith.skill.id} ${compiledWith.skill.version}`,
  };
  return <Facts facts={facts} />;
}

function Actions({ plan }: { plan: Plan }): ReactNode {
  const { id, state, status, hash = "", questions } = plan;
  const params = { id };
  const erase = (): void =>
    confirmThen("Delete this plan?", "Delete", "Its outputs and its signed record are erased.", async () => {
      goTo({ page: "plans" });
      await change("DELETE /api/plans/{id}", { params });
    });
  if (["completed", "failed", "cancelled"].includes(state))
    return (
      <Act icon="trash" onPress={erase}>
        Delete
      </Act>
    );
  const isSettled = !plan.drafting && !plan.imported;
  const isAsking = isSettled && questions.length > 0;
  const send = (text: string): Promise<unknown> =>
    change("POST /api/plans/{id}/correct", { params, body: { text } });
  return (
    <>
      {isSettled && !isAsking && (state === "proposed" || plan.amended) && (
        <Act
          look="primary"
          icon="done"
          onPress={() => change("POST /api/plans/{id}/accept", { params, body: { hash } })}
        >
          Accept
        </Act>
      )}
      {isAsking && (
        <Act
          look="primary"
          onPress={() => askFor(questions.map(({ prompt }) => prompt).join(" "), "Your answer", send)}
        >
          Answer
        </Act>
      )}
      {isSettled && status === "halted" && (
        <Act onPress={() => change("POST /api/plans/{id}/keep", { params })}>Go on as before</Act>
      )}
      {isSettled && !isAsking && (
        <Act icon="edit" onPress={() => askFor("Correct the plan", "What should change?", send)}>
          Correct
        </Act>
      )}
      <Act onPress={() => change("POST /api/plans/{id}/cancel", { params })}>Cancel plan</Act>
    </>
  );
}

function Record({ envelopes }: Plan): ReactNode {
  return (
    <Section title="Signed record" about="Each line is an envelope in your journal, which an export carries.">
      <List label="Envelopes" items={envelopes}>
        {({ act, to, by, at, signature }) => (
          <Row
            key={signature}
            title={formatLabel(act === "transition" ? to : act)}
            detail={dotted(PARTIES[by], formatDateTime(at))}
          />
        )}
      </List>
    </Section>
  );
}
