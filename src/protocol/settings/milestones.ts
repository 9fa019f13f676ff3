export const milestoneHubSettings = {}

export const milestoneProjectSettings = {}
