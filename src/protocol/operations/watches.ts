export const watchOperations = {}
