export const milestoneOperations = {}
