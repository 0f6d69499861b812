export const Terminals: (props: { host: string; workspace: string }) => null = () => null;
