import type { Migration } from './migration.ts'

export const requestKeys: Migration = () => ''
