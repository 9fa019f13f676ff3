export const runHandlers = {}
