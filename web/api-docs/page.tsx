import "./api-docs.css";
import { useQuery } from "@tanstack/react-query";
import { type ReactNode, use, useState } from "react";
import { fetchOrThrow } from "../api/request.ts";
import { replaceRoute, useRoute } from "../route.ts";
import { Loaded } from "../ui/states.tsx";
import { type ApiDocument, type Content, describeAccess, getRoutes, type Route } from "./document.ts";
import { curlFor } from "./example.ts";
import { DocumentContext, Field } from "./shape.tsx";

const DOCUMENT = "/api/openapi.json";

/**
 * The OpenAPI document as a page, for anyone. `#docs=GET /api/me` opens it at one route. Scalar, Redoc and RapiDoc
 * need inline styles, which the content security policy forbids, and Swagger UI fails the accessibility test.
 */
export function ApiDocs(): ReactNode {
  const read = useQuery({
    queryKey: ["openapi"],
    queryFn: async (): Promise<ApiDocument> => (await fetchOrThrow(DOCUMENT)).json(),
  });
  return (
    <main className="api-docs">
      <h1>The Dormouse API</h1>
      <p>
        Send a token or an API key as <code>Authorization: Bearer …</code>. Times are ISO 8601. This page is
        drawn from the <a href={DOCUMENT}>OpenAPI document</a> of this <a href="/">Dormouse</a>.
      </p>
      <Loaded read={read}>
        {(document) => (
          <DocumentContext value={document}>
            <Routes routes={getRoutes(document)} />
          </DocumentContext>
        )}
      </Loaded>
    </main>
  );
}

function Routes({ routes }: { routes: Route[] }): ReactNode {
  const [filter, setFilter] = useState("");
  const words = filter.toLowerCase().split(/\s+/);
  const found = routes.filter(({ id, summary }) =>
    words.every((word) => `${id} ${summary}`.toLowerCase().includes(word)),
  );
  return (
    <>
      <search className="field">
        <label htmlFor="filter">Find a route</label>
        <span slot="description" role="status">
          {found.length} of {routes.length}
        </span>
        <input id="filter" type="search" value={filter} onChange={({ target }) => setFilter(target.value)} />
      </search>
      {[...Map.groupBy(found, ({ group }) => group)].map(([group, members]) => (
        <section key={group}>
          <h2>{group}</h2>
          {members.map((route) => (
            <Entry key={route.id} route={route} />
          ))}
        </section>
      ))}
    </>
  );
}

function Entry({ route }: { route: Route }): ReactNode {
  const linked = useRoute().docs === route.id;
  const [open, setOpen] = useState(linked);
  return (
    <details
      className="route"
      open={open}
      ref={linked && !document.activeElement?.closest("main") ? reveal : undefined}
      onToggle={({ currentTarget, target }) => {
        if (target !== currentTarget) return;
        setOpen(currentTarget.open);
        if (currentTarget.open) replaceRoute({ docs: route.id });
      }}
    >
      <summary>
        <code>
          <b className={route.method.toLowerCase()}>{route.method}</b> {route.path}
        </code>
        <span className="about">{route.summary}</span>
      </summary>
      {open && <Details route={route} />}
    </details>
  );
}

function reveal(entry: HTMLElement | null): void {
  entry?.scrollIntoView({ block: "nearest" });
}

function Details({ route }: { route: Route }): ReactNode {
  const { parameters = [], requestBody, responses } = route;
  return (
    <div>
      <p>{describeAccess(route)}</p>
      {[...Map.groupBy(parameters, (parameter) => parameter.in)].map(([place, members]) => (
        <Part key={place} title={`In the ${place}`}>
          {members.map(({ name, required, description, schema }) => (
            <Field key={name} name={name} required={required} schema={{ description, ...schema }} />
          ))}
        </Part>
      ))}
      {requestBody && <Part title="Body">{bodies(requestBody.content, true)}</Part>}
      {Object.entries(responses).map(([status, { description, content = {} }]) => (
        <Part key={status} title={status === "default" ? description : `${status}: ${description}`}>
          {bodies(content, status !== "default")}
        </Part>
      ))}
      {!responses[101] && <pre>{curlFor(use(DocumentContext), route, location.origin)}</pre>}
    </div>
  );
}

function Part({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <>
      <h3>{title}</h3>
      <ul className="fields">{children}</ul>
    </>
  );
}

function bodies(content: Content, open: boolean): ReactNode {
  return Object.entries(content).map(([type, { schema = {} }]) => (
    <Field key={type} name={type} schema={schema} open={open} />
  ));
}
