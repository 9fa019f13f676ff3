export const TASK_STATES = ['open', 'claimed', 'submitted', 'done', 'cancelled'] as const

export const UNFINISHED = TASK_STATES.slice(0, 3)
