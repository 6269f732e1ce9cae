import {
  type Actor,
  type AgentConfig,
  allAgents,
  findFile,
  getDisplayName,
  isImage,
  readFileBytes,
  type StoredFile,
} from "../../actor/index.ts";
import { hash, kv, parseFolderPath } from "../../platform/index.ts";
import { type Homeserver, homeserverAs, ignoreMatrixRejection } from "../homeserver.ts";
import { getAgentUserId } from "../owner.ts";
import { drawAvatar } from "./avatar.ts";

/** One change to make on the homeserver, named by its path in the configuration. It is safe to run twice. */
export interface SyncTask {
  path: string;
  run(): Promise<void>;
}

/** For each agent, a hash of the profile that the homeserver has. */
const published = kv<Record<string, string>>("matrix-profiles");

export function homeserverAsAgent(actor: Actor, name: string): Homeserver {
  return homeserverAs(actor, getAgentUserId(actor, name));
}

export function profileSyncTasks(actor: Actor): SyncTask[] {
  const { db } = actor;
  const known = published.read(db) ?? {};
  return allAgents(actor).flatMap((agent) => {
    const imageKey = findAvatarFile(actor, agent)?.key ?? 0;
    const wanted = hash("profile", getDisplayName(agent), agent.avatar ?? "", imageKey);
    if (known[agent.name] === wanted) return [];
    const run = async (): Promise<void> => {
      // A homeserver may forbid profiles. That is reported only if the owner has set a name or an avatar.
      const publishing = publish(actor, agent);
      await ((agent.display_name ?? agent.avatar) ? publishing : publishing.catch(ignoreMatrixRejection));
      published.write(db, { ...published.read(db), [agent.name]: wanted });
    };
    return { path: getConfigPath(agent), run };
  });
}

export function* avatarFaults(actor: Actor): Iterable<string> {
  for (const agent of allAgents(actor)) {
    if (agent.avatar && !isUploaded(agent.avatar) && !findAvatarFile(actor, agent))
      yield `${getConfigPath(agent)}.avatar: there is no such image in the workspace, so a pattern stands in for it.`;
  }
}

async function publish(actor: Actor, agent: AgentConfig): Promise<void> {
  const homeserver = homeserverAsAgent(actor, agent.name);
  await homeserver.register(getDisplayName(agent));
  await homeserver.setProfile("displayname", getDisplayName(agent));
  await homeserver.setProfile("avatar_url", await ensureAvatar(actor, agent, homeserver));
}

async function ensureAvatar(actor: Actor, agent: AgentConfig, homeserver: Homeserver): Promise<string> {
  if (agent.avatar && isUploaded(agent.avatar)) return agent.avatar;
  const image = findAvatarFile(actor, agent);
  return image
    ? homeserver.upload(readFileBytes(actor.db, image), image.type)
    : homeserver.upload(await drawAvatar(getAgentUserId(actor, agent.name)), "image/png");
}

function findAvatarFile({ db }: Actor, { avatar }: AgentConfig): StoredFile | undefined {
  const file = avatar && !isUploaded(avatar) ? findFile(db, parseFolderPath(avatar)) : undefined;
  return file && isImage(file.type) ? file : undefined;
}

function isUploaded(avatar: string): boolean {
  return avatar.startsWith("mxc://");
}

function getConfigPath({ name, agents }: AgentConfig): string {
  return `${agents ? "teams" : "agents"}.${name}`;
}
