/** Kept apart from the schemas, which a short command cannot afford to load. */
export const HARNESS_NAMES = ['claude', 'codex', 'copilot', 'acp'] as const
