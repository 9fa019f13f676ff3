import type { Migration } from '../migrate.ts'

export const milestones: Migration = () => ''
