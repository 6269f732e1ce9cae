import { type Context, Hono } from "hono";
import { z } from "zod";
import { isSameSecret, logError, UserError, unlessAborted, withDeadline } from "../platform/index.ts";
import { AppserviceRegistration, findSetupProblem } from "./check.ts";
import { type IncomingEvent, readEvent, unreadable, WithRoomId } from "./events.ts";
import { Homeserver } from "./homeserver.ts";
import { DISPLAY_NAME } from "./room/invitations.ts";
import { NO_ROOM, type RoomBinding } from "./room/room.ts";
import type { Admissions } from "./room/room-state.ts";
import { type Matrix, requireMatrix } from "./settings.ts";
import { frontDoor, ownerOfAgent } from "./users.ts";

const Transaction = z.object({ events: z.array(z.unknown()).default([]) });

/** How long to wait for one Room. The homeserver sends nobody's events meanwhile. */
const PATIENCE_MS = 5000;

/** The routes that the homeserver calls, under /_matrix/app/v1. Errors have the Matrix shape. */
export function createAppservice<Env extends RoomBinding>(
  admissionsOf: (env: Env) => Admissions,
): Hono<{ Bindings: Env }> {
  const app = new Hono<{ Bindings: Env }>();

  app.use(async (c, next) => {
    const token = c.req.header("Authorization")?.replace(/^Bearer +/i, "") ?? c.req.query("access_token");
    if (!token) return matrixError(401, "M_UNAUTHORIZED", "The homeserver's token is needed.");
    if (isSameSecret(token, requireMatrix(c.env).MATRIX_HS_TOKEN)) return next();
    return matrixError(403, "M_FORBIDDEN", "The token is not MATRIX_HS_TOKEN.");
  });

  // Any answer but 2xx stops the one queue that all users share, so no single event may cause one.
  app.put("/transactions/:id", async (c) => {
    const transaction = Transaction.safeParse(await c.req.json().catch(() => undefined));
    if (!transaction.success)
      return matrixError(400, "M_BAD_JSON", "The body must be JSON with a list of events.");
    const rooms = sortIntoRooms(requireMatrix(c.env), transaction.data.events);
    await Promise.all([...rooms].map(([id, events]) => deliver(c.env, id, events)));
    return c.json({});
  });

  app.post("/ping", (c) => {
    // Clients warn about inviting a user with no profile, and a ping is our only chance to register before that.
    const matrix = requireMatrix(c.env);
    const registered = new Homeserver(matrix, frontDoor(matrix)).register(DISPLAY_NAME);
    c.executionCtx.waitUntil(registered.catch((error: unknown) => logError("matrix.unregistered", error)));
    return c.json({});
  });

  // Not part of the protocol: `npm run matrix-check` calls it.
  app.post("/check", async (c) => {
    const registration = AppserviceRegistration.safeParse(await c.req.json().catch(() => undefined));
    if (!registration.success)
      return matrixError(400, "M_BAD_JSON", "The body must be JSON with id and as_token.");
    const fault = await findSetupProblem(requireMatrix(c.env), registration.data);
    return c.json({ faults: fault ? [fault] : [] });
  });

  app.get("/users/:id", async (c) => {
    const matrix = requireMatrix(c.env);
    const user = c.req.param("id");
    const owner = ownerOfAgent(matrix, user);
    const exists = owner ? await admissionsOf(c.env).isAdmitted(owner) : user === frontDoor(matrix);
    if (!exists) return matrixError(404, "M_NOT_FOUND", "There is no such user.");
    await new Homeserver(matrix, user).register(DISPLAY_NAME);
    return c.json({});
  });

  app.get("/rooms/:alias", () => matrixError(404, "M_NOT_FOUND", "Dormouse makes no room aliases."));
  app.all("*", () => matrixError(404, "M_UNRECOGNIZED", "There is no such route."));
  return app.onError(answerError);
}

/** Throws only if neither the Room nor the retry buffer takes the events. The homeserver then sends them again. */
async function deliver({ ROOM }: RoomBinding, id: string, events: IncomingEvent[]): Promise<void> {
  try {
    await withDeadline(PATIENCE_MS, (signal) =>
      unlessAborted(signal, ROOM.getByName(id).receive(id, events)),
    );
  } catch (error) {
    logError("matrix.held", error, { room: id });
    await ROOM.getByName(NO_ROOM).hold(id, events);
  }
}

function sortIntoRooms(matrix: Matrix, raws: unknown[]): Map<string, IncomingEvent[]> {
  const rooms = new Map<string, IncomingEvent[]>();
  for (const raw of raws) {
    const room = WithRoomId.safeParse(raw).data?.room_id;
    const event = room ? readEvent(matrix, raw) : unreadable(raw, "It names no room.");
    if (event) rooms.getOrInsert(room ?? NO_ROOM, []).push(event);
  }
  return rooms;
}

function answerError(error: Error, c: Context): Response {
  if (error instanceof UserError) return matrixError(503, "M_UNKNOWN", error.message);
  logError("matrix.failed", error, { method: c.req.method });
  return matrixError(500, "M_UNKNOWN", "Something went wrong inside Dormouse.");
}

function matrixError(status: number, errcode: string, error: string): Response {
  return Response.json({ errcode, error }, { status });
}
