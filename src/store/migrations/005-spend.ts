import type { Migration } from '../migrate.ts'

export const spend: Migration = () => ''
