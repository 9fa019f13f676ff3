/** Sessions that a person sees. */
export const terminalSettings = {}
