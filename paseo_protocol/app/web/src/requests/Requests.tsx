export const Requests: (props: { host: string; agent: string }) => null = () => null;
