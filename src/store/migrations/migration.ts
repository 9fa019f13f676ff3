/** The words of a migration that differ by database. */
export interface Flavour {
  integer: string
  searchTables: string
}

/** Statements, each ending its line with a semicolon. */
export type Migration = (flavour: Flavour) => string
