import type { Actor } from "../../actor/interfaces/actor.ts";
import type { Job } from "../../platform/scheduler/agenda.ts";
import { allAgents } from "../../actor/config/agents.ts";
import { bullets } from "../../platform/markdown.ts";
import { listLinks } from "../../actor/linking/links.ts";
import { post } from "../../actor/outbox/outbox.ts";
import type { Plugin } from "../../actor/interfaces/plugin.ts";
import { usualPlace } from "../../actor/audience/places.ts";
import { mark } from "../../platform/db/kv.ts";
import { Refusal } from "../../platform/errors.ts";
import { listJoinedRooms } from "../chat/joined-rooms.ts";
import { CHANNEL } from "../chat/place.ts";
import { Rejected } from "../homeserver.ts";
import { isOwner } from "../owner.ts";
import { bring } from "./command.ts";
import { listAgents } from "./endpoint.ts";
import { avatarFaults, profileChores } from "./profiles.ts";
import { roomChores } from "./rooms.ts";

const WORK = { lane: "matrix.household", job: "matrix.household", ref: "" };
/** Lets a burst of changes share one look, and a first answer go ahead. */
const DELAY_MS = 300;

/** What the homeserver would not do at the last try. */
const refused = mark<string[]>("matrix-household-faults");

const job: Job<Actor> = {
  name: WORK.job,
  async run(actor) {
    const owners = ownersOf(actor);
    if (owners.length === 0) return;
    const faults: string[] = [];
    for (const { path, run } of [...profileChores(actor), ...roomChores(actor, owners)]) {
      await run().catch((error: unknown) => {
        if (error instanceof Rejected) faults.push(`${path}: The homeserver refused with ${error.errcode}.`);
        else if (error instanceof Refusal) faults.push(`${path}: ${error.message}`);
        else throw error;
      });
    }
    report(actor, [...avatarFaults(actor), ...faults]);
  },
};

/** Keeps the agents' Matrix profiles, and the rooms of the configuration, as the configuration has them. */
export const matrixHousehold: Plugin = {
name: "matrix-provisioning",
jobs: [job],
commands: [bring],
on: {
diagnose: ({ db }) => refused.read(db) ?? [],
configChanged: plan,
roomChanged(actor, { thread }) {
    if (thread === undefined) plan(actor);
  },
filesChanged(actor) {
    if (allAgents(actor).some(({ avatar }) => avatar)) plan(actor);
  } },
http: { endpoints: [listAgents] },
};

function plan(actor: Actor): void {
  if (ownersOf(actor).length > 0) actor.agenda.schedule(WORK, Date.now() + DELAY_MS);
}

/** An account's name is a hash, so its owner's Matrix id is known only from a link or from a room. */
function ownersOf(actor: Actor): string[] {
  const linked = listLinks(actor.db).filter(({ channel }) => channel === CHANNEL);
  const met = listJoinedRooms(actor.db).flatMap(({ users }) => users);
  const users = new Set([...linked.map(({ subject }) => subject), ...met]);
  return [...users].filter((user) => isOwner(actor, user)).sort();
}

/** The change was accepted some time ago, so the owner is told of each fault once. */
function report(actor: Actor, faults: string[]): void {
  const { db } = actor;
  const known = refused.read(db) ?? [];
  const fresh = faults.filter((fault) => !known.includes(fault));
  if (fresh.length === 0 && known.length === faults.length) return;
  db.transaction(() => {
    refused.write(db, faults);
    if (fresh.length === 0) return;
    const text = `I could not set up everything on Matrix:\n${bullets(fresh)}`;
    const conversation = usualPlace(actor).key;
    post(actor, { id: crypto.randomUUID(), role: "notice", text, conversation, scope: "owner", run: null });
  });
}
