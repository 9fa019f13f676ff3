import type { Migration } from '../migrate.ts'

export const knowledge: Migration = () => ''
