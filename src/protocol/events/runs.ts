export const runEvents = [] as const
