import { z } from "zod";
import { allAgents, endpoint, getDisplayName } from "../../actor/index.ts";
import { getAgentUserId, getFrontDoor } from "../owner.ts";
import { matrixSettings } from "../settings.ts";

export const listAgents = endpoint({
  method: "get",
  path: "/api/agents",
  summary: "List your agents and teams",
  response: z.object({
    agents: z.array(
      z.object({
        name: z.string(),
        displayName: z.string(),
        role: z.string().optional(),
        members: z.array(z.string()).optional().describe("Of a team"),
        matrix: z.string().optional().describe("Its user id, if the operator has Matrix on"),
      }),
    ),
    frontDoor: z.string().optional().describe("The Matrix user that people invite, if Matrix is on"),
  }),
  run: (actor) => ({
    frontDoor: matrixSettings(actor.env) && getFrontDoor(actor),
    agents: allAgents(actor).map((agent) => ({
      name: agent.name,
      displayName: getDisplayName(agent),
      role: agent.role,
      members: agent.agents,
      matrix: matrixSettings(actor.env) && getAgentUserId(actor, agent.name),
    })),
  }),
});
