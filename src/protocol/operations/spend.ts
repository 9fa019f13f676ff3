export const spendOperations = {}
