export const watchHandlers = {}
