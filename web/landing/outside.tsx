import { type ReactNode, useState } from "react";
import { isArrival, Welcome } from "../account/welcome.tsx";
import { useSession } from "../api/session.ts";
import { useRoute } from "../route.ts";
import { Landing } from "./landing.tsx";

/** The page for signed-out visitors. It is chosen once, since switching pages would clear the form. */
export function Outside(): ReactNode {
  const route = useRoute();
  const [isFirstVisit] = useState(() => useSession.getState().state === "new" && !isArrival(route));
  return isFirstVisit ? <Landing /> : <Welcome />;
}
