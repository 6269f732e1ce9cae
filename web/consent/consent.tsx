import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { Button } from "react-aria-components";
import type { Input, Output } from "../api/routes.ts";
import { api, type Person } from "../api/session.ts";
import { Logo } from "../ui/icon.tsx";
import { Fault, Loading } from "../ui/states.tsx";
import { dropRequest } from "./pending.ts";

type Asker = Output<"GET /api/oauth/consent">;
type Scope = Asker["scope"];
type Query = Input<"GET /api/oauth/consent">["query"];

/** The OAuth consent page, where the user gives an MCP client access to /mcp. */
export function Consent({ request, user }: { request: string; user: Person }): ReactNode {
  // Another app wrote it, and the Worker checks it.
  const query = Object.fromEntries(new URLSearchParams(request)) as Query;
  const { data, error } = useQuery({
    queryKey: ["consent", query],
    queryFn: () => api("GET /api/oauth/consent", { query }),
  });
  return (
    <main className="account welcome">
      <header>
        <Logo size={64} />
        <h1>Share your memory?</h1>
        <p>Signed in as {user.email}</p>
      </header>
      {data ? (
        <Question asker={data} query={query} />
      ) : error ? (
        <Refused reason={error.message} />
      ) : (
        <Loading />
      )}
    </main>
  );
}

function Question({ asker: { name, place, scope }, query }: { asker: Asker; query: Query }): ReactNode {
  const answer = useMutation({
    mutationFn: (given: Scope | null) => api("POST /api/oauth/consent", { query, body: { scope: given } }),
    onSuccess(back) {
      dropRequest();
      location.assign(back.location);
    },
  });
  // A redirect to a native app leaves this page open.
  if (answer.isSuccess) return <p role="status">You can go back to the app, and close this page.</p>;

  const choice = (label: string, given: Scope | null, look: string): ReactNode => (
    <Button className={`button ${look}`} isPending={answer.isPending} onPress={() => answer.mutate(given)}>
      {label}
    </Button>
  );
  return (
    <div className="card">
      <h2>
        <bdi>{name}</bdi> asks for access
      </h2>
      <p>
        It could search your memories and past conversations
        {scope === "mcp" && ", and add, correct and retire memories"}. You can end that at any time by
        revoking its API key.
      </p>
      <p>
        The access goes to <strong>{place}</strong>. The app chose its own name, so allow it only if you have
        just asked it to connect.
      </p>
      <Fault>{answer.error?.message}</Fault>
      {choice("Allow", scope, "primary")}
      {scope === "mcp" && choice("Allow reading only", "mcp:read", "outlined")}
      {choice("Deny", null, "outlined")}
    </div>
  );
}

function Refused({ reason }: { reason: string }): ReactNode {
  return (
    <div className="card">
      <h2>This request cannot be answered</h2>
      <Fault>{reason}</Fault>
      <a className="button outlined" href="/" onClick={dropRequest}>
        Go to Dormouse
      </a>
    </div>
  );
}
