import type { Actor } from "../../actor/interfaces/actor.ts";
import type { AgentConfig } from "../../actor/interfaces/agent.ts";
import { allAgents, displayNameOf } from "../../actor/config/agents.ts";
import { isImage } from "../../actor/workspace/content.ts";
import { folderOf } from "../../platform/file-path.ts";
import { bytesOf, findFile, type StoredFile } from "../../actor/workspace/store.ts";
import { hash } from "../../platform/hash.ts";
import { mark } from "../../platform/db/kv.ts";
import { type Homeserver, homeserverAs, ignoreRejection } from "../homeserver.ts";
import { requireMatrix } from "../settings.ts";
import { agentOf } from "../users.ts";
import { drawAvatar } from "./avatar.ts";

/** One thing to bring about on the homeserver, named by its place in the configuration. It can run twice. */
export interface Chore {
  path: string;
  run(): Promise<void>;
}

/** For each agent, a hash of the profile that the homeserver has. */
const published = mark<Record<string, string>>("matrix-profiles");

export function userOf(actor: Actor, name: string): string {
  return agentOf(requireMatrix(actor.env), actor.account, name);
}

export function speakAs(actor: Actor, name: string): Homeserver {
  return homeserverAs(actor, userOf(actor, name));
}

export function profileChores(actor: Actor): Chore[] {
  const { db } = actor;
  const known = published.read(db) ?? {};
  return allAgents(actor).flatMap((agent) => {
    const wanted = hash("profile", displayNameOf(agent), agent.avatar ?? "", imageOf(actor, agent)?.key ?? 0);
    if (known[agent.name] === wanted) return [];
    const run = async (): Promise<void> => {
      // A homeserver may forbid profiles, which is worth telling only someone who asked for one.
      const publishing = publish(actor, agent);
      await ((agent.display_name ?? agent.avatar) ? publishing : publishing.catch(ignoreRejection));
      published.write(db, { ...published.read(db), [agent.name]: wanted });
    };
    return { path: pathOf(agent), run };
  });
}

export function* avatarFaults(actor: Actor): Iterable<string> {
  for (const agent of allAgents(actor)) {
    if (agent.avatar && !isUploaded(agent.avatar) && !imageOf(actor, agent))
      yield `${pathOf(agent)}.avatar: there is no such image in the workspace, so a pattern stands in for it.`;
  }
}

async function publish(actor: Actor, agent: AgentConfig): Promise<void> {
  const homeserver = speakAs(actor, agent.name);
  await homeserver.register(displayNameOf(agent));
  await homeserver.setProfile("displayname", displayNameOf(agent));
  await homeserver.setProfile("avatar_url", await avatarOf(actor, agent, homeserver));
}

async function avatarOf(actor: Actor, agent: AgentConfig, homeserver: Homeserver): Promise<string> {
  if (agent.avatar && isUploaded(agent.avatar)) return agent.avatar;
  const image = imageOf(actor, agent);
  return image
    ? homeserver.upload(bytesOf(actor.db, image), image.type)
    : homeserver.upload(await drawAvatar(userOf(actor, agent.name)), "image/png");
}

function imageOf({ db }: Actor, { avatar }: AgentConfig): StoredFile | undefined {
  const file = avatar && !isUploaded(avatar) ? findFile(db, folderOf(avatar)) : undefined;
  return file && isImage(file.type) ? file : undefined;
}

function isUploaded(avatar: string): boolean {
  return avatar.startsWith("mxc://");
}

function pathOf({ name, agents }: AgentConfig): string {
  return `${agents ? "teams" : "agents"}.${name}`;
}
