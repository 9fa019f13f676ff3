export const supervisionEvents = [] as const
