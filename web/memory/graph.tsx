import { type ReactNode, useMemo } from "react";
import { useRead } from "../api/reads.ts";
import { clipped, counted, formatLabel } from "../ui/format.ts";
import { Row, Section } from "../ui/page.tsx";
import { List } from "../ui/parts.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { type Dot, layOut } from "./layout.ts";
import { type Graph, hrefOfMemory, type Memory, TYPES } from "./memories.ts";

const LATEST = 30;
const LINE_LENGTH = 18;
/** Below this scale the labels are unreadable, so the graph scrolls instead. */
const SMALLEST_SCALE = 0.8;
/** With more links, their labels would cover the memories' labels. The list below has them all. */
const MAX_NAMED_LINKS = 12;

export function MemoryGraph(): ReactNode {
  const read = useRead("GET /api/edges", { query: { memories: LATEST } });
  return (
    <Section
      title="How memories connect"
      about={`The latest ${LATEST}, and those that they are linked to. Open one to see what lies around it.`}
    >
      <Loaded read={read}>
        {(graph) =>
          graph.memories.length > 0 ? (
            <Links graph={graph} />
          ) : (
            <Empty icon="link" title="There is nothing to draw yet">
              Memories are linked when one replaces, contradicts or sums up another.
            </Empty>
          )
        }
      </Loaded>
    </Section>
  );
}

/** The picture, and the same links as a list. */
export function Links({ graph, centre }: { graph: Graph; centre?: string }): ReactNode {
  const { dots, lines, box } = useMemo(() => layOut(graph), [graph]);
  const link = ({ memory }: Dot): ReactNode => <a href={hrefOfMemory(memory.id)}>{clipped(memory.text)}</a>;
  return (
    <>
      <figure className="graph panel">
        <div ref={scrollToMiddle}>
          <svg viewBox={box.join(" ")} width={box[2]} style={{ minWidth: box[2] * SMALLEST_SCALE }}>
            <title>{`${counted(dots.length, "memory", "memories")} and ${counted(lines.length, "link")}`}</title>
            <marker
              id="arrow"
              viewBox="0 0 8 8"
              refX="21"
              refY="4"
              markerWidth="6"
              markerHeight="6"
              orient="auto"
            >
              <path d="M0 0l8 4-8 4z" />
            </marker>
            {lines.map(({ type, source, target }, index) => (
              <g key={index} className={type}>
                <line x1={source.x} y1={source.y} x2={target.x} y2={target.y} markerEnd="url(#arrow)" />
                {lines.length <= MAX_NAMED_LINKS && (
                  <text className="relation" x={(source.x + target.x) / 2} y={(source.y + target.y) / 2}>
                    {type.replaceAll("_", " ")}
                  </text>
                )}
              </g>
            ))}
            {dots.map((dot) => (
              <Node key={dot.memory.id} {...dot} isCentre={dot.memory.id === centre} />
            ))}
          </svg>
        </div>
        <figcaption className="detail">
          {TYPES.filter((type) => dots.some(({ memory }) => memory.type === type)).map((type) => (
            <span key={type} data-type={type}>
              {formatLabel(type)}
            </span>
          ))}
        </figcaption>
      </figure>
      <List label="Links" items={lines}>
        {({ type, source, target }, index) => (
          <Row
            key={index}
            title={
              <>
                {link(source)} {type.replaceAll("_", " ")} {link(target)}
              </>
            }
          />
        )}
      </List>
    </>
  );
}

function Node({ memory, x, y, isCentre }: Dot & { isCentre: boolean }): ReactNode {
  const [first, second] = formatCaption(memory);
  return (
    <a href={hrefOfMemory(memory.id)} data-type={memory.type}>
      <title>{memory.text}</title>
      <circle cx={x} cy={y} r={isCentre ? 12 : 8} className={memory.current ? undefined : "outdated"} />
      <text x={x} y={y + 27}>
        {first}
      </text>
      <text x={x} y={y + 42}>
        {second}
      </text>
    </a>
  );
}

/** Two lines, broken at a space where there is one. */
function formatCaption({ text }: Memory): [string, string] {
  const start = Array.from(text).slice(0, LINE_LENGTH).join("");
  const first = start === text ? text : start.replace(/\s\S*$/, "");
  return [first, clipped(text.slice(first.length).trim(), LINE_LENGTH)];
}

function scrollToMiddle(frame: HTMLElement | null): void {
  frame?.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, (frame.scrollHeight - frame.clientHeight) / 2);
}
