// Pressing Save again after a lost answer sends the same Idempotency-Key, so nothing is made twice.
import { randomId } from "./random-id.ts";
import { type Call, isTransient } from "./request.ts";
import { onSessionEnd } from "./session.ts";

/** By path and body, the keys of the calls that may or may not have taken effect. */
const unsettled = new Map<string, string>();

onSessionEnd(() => unsettled.clear());

export async function withIdempotencyKey<Answer>(
  path: string,
  call: Call,
  send: (call: Call) => Promise<Answer>,
): Promise<Answer> {
  const { method, body } = call;
  const request = JSON.stringify([path, body]);
  const key = method || body instanceof Blob ? undefined : (unsettled.get(request) ?? randomId());
  if (key) unsettled.set(request, key);
  try {
    const answer = await send(key ? { ...call, headers: { ...call.headers, "Idempotency-Key": key } } : call);
    // After another change, such as deleting what a lost call made, the same request is a new wish.
    unsettled.clear();
    return answer;
  } catch (error) {
    if (!isTransient(error)) unsettled.delete(request);
    throw error;
  }
}
