export const learningHubSettings = {}

export const learningProjectSettings = {}
