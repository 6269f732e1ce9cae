import "./account.css";
import { type ReactNode, useEffect, useState } from "react";
import { useSession } from "../api/session.ts";
import { type Route, replaceRoute, useRoute } from "../route.ts";
import { Logo } from "../ui/icon.tsx";
import { Entrance, type Step } from "./entrance.tsx";
import { providerFault } from "./providers.ts";
import { Forgot, Reset, Returning, Verifying } from "./recovery.tsx";

/** Whether the URL is an emailed link or a provider's redirect, which this page handles even when signed in. */
export function isArrival({ reset, verify, provider }: Route): boolean {
  return (reset ?? verify ?? provider) !== undefined;
}

export function Welcome(): ReactNode {
  return (
    <main className="account welcome">
      <header>
        <Logo size={64} />
        <h1>Dormouse</h1>
        <p>A personal assistant that remembers.</p>
      </header>
      <WayIn key={useRoute().invitation} />
    </main>
  );
}

export function WayIn(): ReactNode {
  const route = useRoute();
  const { state, user } = useSession();
  const [step, setStep] = useState<Step>(() => {
    if (state === "new" || route.invitation !== undefined) return { to: "sign-up" };
    if (state === "deleted") return { to: "sign-up", notice: "Your account has been deleted." };
    const notice = "Your session has ended. Sign in again, and what you were writing will be there.";
    return { to: "sign-in", email: user?.email, notice: state === "ended" ? notice : undefined };
  });
  // Show the deletion notice once, and not to whoever opens this browser next.
  useEffect(() => {
    if (state === "deleted") useSession.setState({ state: "new" });
  }, [state]);
  const go = (next: Step): void => {
    setStep(next);
    if (isArrival(route)) replaceRoute({});
  };

  if (route.reset !== undefined) return <Reset code={route.reset} go={go} />;
  if (route.verify !== undefined) return <Verifying code={route.verify} go={go} />;
  if (route.provider !== undefined && !route.fault) return <Returning go={go} />;
  if (step.to === "forgot") return <Forgot go={go} />;
  const fault = providerFault(route.fault) ?? step.fault;
  return <Entrance key={step.to} {...step} fault={fault} invitation={route.invitation} go={go} />;
}
