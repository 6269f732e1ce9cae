import { createChannelTables } from "../kit/tables.ts";

export const { groups, pending } = createChannelTables("telegram", "integer");
