import type { Migration } from '../migrate.ts'

export const standingTeam: Migration = () => ''
