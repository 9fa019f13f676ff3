export type MilestoneTables = Record<never, never>
