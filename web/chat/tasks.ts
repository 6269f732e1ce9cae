import { type UseQueryResult, useQuery } from "@tanstack/react-query";
import type { Output } from "../api/routes.ts";
import { api } from "../api/session.ts";

export type Task = Output<"GET /api/tasks">["tasks"][number];

export function useTasks(): UseQueryResult<Task[]> {
  return useQuery({
    queryKey: ["tasks"],
    queryFn: async () => (await api("GET /api/tasks")).tasks,
  });
}
