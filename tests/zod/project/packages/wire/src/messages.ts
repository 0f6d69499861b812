import { STATES } from "@acme/names/states";
import { z } from "zod";

export { ServerInfoSchema } from "./info.js";

const JobSchema = z.object({
  id: z.string(),
  state: z.enum(STATES),
  // COMPAT(oldTitles): keeps old apps working
  title: z.string().catch(""),
});

export const InboundSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("hello") }),
  z.object({ type: z.literal("job.list.request"), requestId: z.string() }),
]);

export const OutboundSchema = z.discriminatedUnion("type", [
  z.object({ type: z.literal("status"), payload: z.looseObject({ status: z.string() }) }),
  z.object({ type: z.literal("job.list.response"), requestId: z.string(), jobs: z.array(JobSchema) }),
]);
