// The rules of a plan's life. Signing applies them to each new envelope, and verifying to each stored one.

export const PLAN_STATES = [
  "drafting",
  "proposed",
  "clarifying",
  "accepted",
  "executing",
  "completed",
  "failed",
  "cancelled",
] as const;
export type PlanState = (typeof PLAN_STATES)[number];

const OPEN_STATES = ["drafting", "proposed", "clarifying", "accepted", "executing"] as const;

/**
 * All but the first leave a plan `executing`.
 * - `amendment`: a material change is put to the owner.
 * - `acceptance`: the owner accepts that, or goes on with the plan in force.
 * - `revision`: a change that is not material takes effect.
 */
export const ACTS = ["transition", "amendment", "acceptance", "revision"] as const;
export const PARTIES = ["owner", "agent", "dormouse"] as const;
export type Party = (typeof PARTIES)[number];

export interface Transition {
  act: (typeof ACTS)[number];
  to: PlanState;
  by: Party;
  /** Of the plan that it is about, once there is one. */
  hash: string | null;
}

export interface SignedState {
  state: PlanState | null;
  /** Of the plan that is proposed or in force. */
  hash: string | null;
  /** Of the amendment that awaits the owner. */
  offered: string | null;
}

export const INITIAL_STATE: SignedState = { state: null, hash: null, offered: null };

const ONWARD: Partial<Record<PlanState, readonly PlanState[]>> = {
  drafting: ["proposed"],
  proposed: ["clarifying", "accepted"],
  clarifying: ["proposed"],
  accepted: ["executing"],
  executing: ["completed"],
};

export function isPlanOpen(state: PlanState): boolean {
  return OPEN_STATES.some((open) => open === state);
}

/** Why a move may not be made, as the end of a sentence. */
export function checkTransition(
  { act, to, by, hash }: Transition,
  standing: SignedState,
): string | undefined {
  const { state } = standing;
  if (act === "transition" && !mayGo(state, to)) return `goes from ${state ?? "nothing"} to ${to}`;
  if (act !== "transition" && (state !== "executing" || to !== state))
    return "changes a plan that is not executing";
  if (act === "acceptance" || to === "accepted") {
    if (by !== "owner") return "is an acceptance that the owner did not give";
    const shown = hash !== null && [standing.hash, standing.offered].includes(hash);
    return shown ? undefined : "accepts a plan that was not proposed";
  }
  if (act !== "transition") return hash === null ? "names no plan" : undefined;
  return to === "proposed" || hash === standing.hash ? undefined : "names another plan than the one in force";
}

export function applyTransition({ act, to, hash }: Transition, standing: SignedState): SignedState {
  return act === "amendment" ? { ...standing, offered: hash } : { state: to, hash, offered: null };
}

function mayGo(from: PlanState | null, to: PlanState): boolean {
  if (from === null) return to === "drafting";
  return isPlanOpen(from) && (to === "failed" || to === "cancelled" || ONWARD[from]?.includes(to) === true);
}
