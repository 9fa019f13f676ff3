import type { Migration } from '../migrate.ts'

export const watches: Migration = () => ''
