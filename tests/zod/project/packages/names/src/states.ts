export const STATES = ["idle", "busy"] as const;
