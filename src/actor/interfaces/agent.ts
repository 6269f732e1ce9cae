/** Whoever answers a turn: an agent, or a team, which has `agents` and a `mode`. The keys are the configuration's. */
export interface AgentConfig {
  name: string;
  display_name?: string;
  avatar?: string;
  role?: string;
  instructions?: string;
  model?: string;
  rooms?: string[];
  guests?: string[];
  thread_mode?: "thread" | "room";
  tools?: string[];
  skills?: string[];
  knowledge_bases?: string[];
  delegate_to?: string[];
  thread_exports?: boolean | { invited_rooms: boolean };
  agents?: string[];
  mode?: "coordinate" | "collaborate";
}
