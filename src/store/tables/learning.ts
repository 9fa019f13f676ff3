export type LearningTables = Record<never, never>
