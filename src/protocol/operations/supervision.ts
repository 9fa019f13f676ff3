export const supervisionOperations = {}
