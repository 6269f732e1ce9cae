import { createChannelTables } from "../../../src/channels/kit/tables.ts";

export const { groups, pending } = createChannelTables("sample");
