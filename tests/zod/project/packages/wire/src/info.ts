import { z } from "zod";

export const ServerInfoSchema = z.object({
  status: z.literal("server_info"),
  features: z.object({ rename: z.boolean().optional() }).optional(),
});
