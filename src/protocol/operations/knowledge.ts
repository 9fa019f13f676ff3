export const knowledgeOperations = {}
