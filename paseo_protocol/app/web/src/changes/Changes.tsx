export const Changes: (props: { host: string; workspace: string }) => null = () => null;
