export const learningHandlers = {}
