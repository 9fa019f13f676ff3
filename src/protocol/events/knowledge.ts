export const knowledgeEvents = [] as const
