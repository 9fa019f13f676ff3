export const runOperations = {}
