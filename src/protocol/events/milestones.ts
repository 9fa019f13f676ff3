export const milestoneEvents = [] as const
