export const Composer: (props: { host: string; agent: string }) => null = () => null;
