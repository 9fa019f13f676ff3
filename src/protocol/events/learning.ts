export const learningEvents = [] as const
