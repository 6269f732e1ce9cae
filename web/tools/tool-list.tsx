import type { ReactNode } from "react";
import type { Output } from "../api/routes.ts";
import { FormDialog } from "../ui/dialog.tsx";
import { formatLabel } from "../ui/format.ts";
import { Literal } from "../ui/literal.tsx";
import { openDialog } from "../ui/overlays.tsx";
import { Badge, Row } from "../ui/page.tsx";
import { Act, List, Verbatim } from "../ui/parts.tsx";

type Tool = Output<"GET /api/mcp/servers">["servers"][number]["tools"][number];
type Definition = NonNullable<Tool["previous"]>;

export function ToolList({
  tools,
  accept,
}: {
  tools: Tool[];
  accept(tool: Tool): Promise<unknown>;
}): ReactNode {
  const review = (tool: Tool): void =>
    openDialog((onClose) => (
      <FormDialog title={tool.name} submit="Accept" onSubmit={() => accept(tool)} onClose={onClose} wide>
        <p>
          Your agents will read this text, which the server wrote. Accept it only if it says what you expect.
        </p>
        <Described heading="Now" {...tool} />
        {tool.previous && <Described heading="As last accepted" {...tool.previous} />}
      </FormDialog>
    ));
  return (
    <List label="Tools" items={tools}>
      {(tool) => (
        <Row key={tool.name} title={tool.name} detail={<Detail {...tool} />}>
          <Badge>{formatLabel(tool.effect)}</Badge>
          {tool.status !== "pinned" && (
            <>
              <Badge tone="caution">{formatLabel(tool.status)}</Badge>
              <Act label={`Review ${tool.name}`} onPress={() => review(tool)}>
                Review
              </Act>
            </>
          )}
        </Row>
      )}
    </List>
  );
}

/** Shows the whole definition, since a prompt injection can be anywhere, even in an argument's description. */
function Detail({ description, inputSchema }: Definition): ReactNode {
  return (
    <>
      <Literal text={description} />
      <details className="folded">
        <summary>Arguments</summary>
        <Verbatim>
          <Literal text={JSON.stringify(inputSchema, null, 2)} />
        </Verbatim>
      </details>
    </>
  );
}

function Described({
  heading,
  description,
  inputSchema,
  effect,
}: Definition & { heading: string }): ReactNode {
  return (
    <div>
      <h3>
        {heading} <Badge>{formatLabel(effect)}</Badge>
      </h3>
      <Verbatim>
        <Literal text={`${description}\n\n${JSON.stringify(inputSchema, null, 2)}`} />
      </Verbatim>
    </div>
  );
}
