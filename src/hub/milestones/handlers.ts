export const milestoneHandlers = {}
