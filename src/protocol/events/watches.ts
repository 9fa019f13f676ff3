export const watchEvents = [] as const
