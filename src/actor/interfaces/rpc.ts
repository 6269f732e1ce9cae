import { UserError } from "../../platform/errors.ts";
import type { Caller } from "../account/credential.ts";
import type { AccountId } from "../account/identity.ts";
import type { Actor } from "./actor.ts";

/** Something that the Worker or another object asks an Actor to do. Only its name and input travel. */
export interface Rpc<Input = unknown, Output = unknown> {
  name: string;
  /** It works in an account that has been linked to another or is closed, which refuses all else. */
  allowWhenInactive?: true;
  run(actor: Actor, input: Input): Output | Promise<Output>;
}

/** A `UserError` is returned as a value. Thrown across objects, it would lose its class and be logged as a crash. */
export type RpcResult = { output: unknown } | { refusal: Pick<UserError, "code" | "message" | "retryAfter"> };

/** The methods of the Actor's Durable Object. */
export interface ActorMethods {
  fetch(url: URL, init: RequestInit): Promise<Response>;
  perform(name: string, input: unknown, caller?: Caller): Promise<RpcResult>;
}

export interface ActorBinding {
  ACTOR: { getByName(account: AccountId): ActorMethods };
}

/** With a `caller`, the Actor first checks that they may make the call. */
export async function callActor<Input, Output>(
  env: ActorBinding,
  account: AccountId,
  rpc: Rpc<Input, Output>,
  input: Input,
  caller?: Caller,
): Promise<Output> {
  const actor = env.ACTOR.getByName(account);
  return unwrapRpcResult(await actor.perform(rpc.name, input, caller)) as Output;
}

export async function toRpcResult(work: () => unknown): Promise<RpcResult> {
  try {
    return { output: await work() };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    const { code, message, retryAfter } = error;
    return { refusal: { code, message, retryAfter } };
  }
}

export function unwrapRpcResult(result: RpcResult): unknown {
  if (!("refusal" in result)) return result.output;
  const { code, message, retryAfter } = result.refusal;
  throw new UserError(code, message, retryAfter);
}
