export const learningOperations = {}
