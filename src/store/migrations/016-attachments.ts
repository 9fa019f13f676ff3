import type { Migration } from './migration.ts'

export const attachments: Migration = () => ''
