export const knowledgeHubSettings = {}

export const knowledgeProjectSettings = {}
