export const spendHandlers = {}
