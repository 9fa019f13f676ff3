export const knowledgeHandlers = {}
