// Kept apart from the schemas, which a short command cannot afford to load.

export const HARNESS_NAMES = ['claude', 'codex', 'copilot', 'acp'] as const
export const INTENTS = ['task', 'question', 'handoff', 'fyi'] as const
export const WAKE_POLICIES = ['mentions', 'all', 'digest'] as const
export const GROUPINGS = ['agent', 'channel', 'project', 'run', 'day', 'hour', 'model'] as const
