import type { Migration } from '../migrate.ts'

export const learning: Migration = () => ''
