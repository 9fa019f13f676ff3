import type { Migration } from '../migrate.ts'

export const supervision: Migration = () => ''
