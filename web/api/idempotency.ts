// Pressing Save again after a lost answer sends the same Idempotency-Key, so nothing is made twice.
import { randomId } from "./random-id.ts";
import { isTransient } from "./request.ts";
import type { AnyCall, RouteName } from "./routes.ts";
import { onSessionEnd } from "./session.ts";

/** The keys of the calls that may or may not have taken effect, by request. */
const unsettled = new Map<string, string>();

onSessionEnd(() => unsettled.clear());

export async function withIdempotencyKey<Answer>(
  route: RouteName,
  call: AnyCall,
  send: (call: AnyCall) => Promise<Answer>,
): Promise<Answer> {
  const { params, query, body } = call;
  const request = JSON.stringify([route, params, query, body]);
  const takesKey = route.startsWith("POST ") && !(body instanceof Blob);
  const key = takesKey ? (unsettled.get(request) ?? randomId()) : undefined;
  if (key) unsettled.set(request, key);
  try {
    const answer = await send(key ? { ...call, headers: { ...call.headers, "Idempotency-Key": key } } : call);
    // After any successful change, such as deleting what a lost call made, the same request gets a new key.
    unsettled.clear();
    return answer;
  } catch (error) {
    if (!isTransient(error)) unsettled.delete(request);
    throw error;
  }
}
