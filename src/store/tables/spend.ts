export type SpendTables = Record<never, never>
