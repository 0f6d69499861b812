export * from "./agents";
export * from "./device";
export * from "./hosts";
export * from "./route";
export * from "./settings";
