export const supervisionHandlers = {}
