export const runHubSettings = {}

export const runProjectSettings = {}
