export const spendEvents = [] as const
