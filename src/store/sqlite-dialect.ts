import type Database from 'better-sqlite3'
import { type LimitNode, SqliteAdapter, SqliteDialect, SqliteQueryCompiler, ValueNode } from 'kysely'
import type { Direct } from './prepared.ts'

const CACHED_STATEMENTS = 500

type Prepare = (text: string) => Database.Statement

/** Kysely's SQLite dialect, less the costs that it would add to every query. */
export class Dialect extends SqliteDialect {
  readonly #prepare: Prepare

  constructor(file: Database.Database) {
    const prepare = keepingStatements(file)
    super({ database: { prepare, close: () => file.close() } })
    this.#prepare = prepare
  }

  override createQueryCompiler(): SqliteQueryCompiler {
    return new LiteralLimits()
  }

  override createAdapter(): SqliteAdapter & Direct {
    return Object.assign(new SqliteAdapter(), {
      rowsOf: (text: string, parameters: readonly unknown[]) => {
        const statement = this.#prepare(text)
        if (statement.reader) return statement.all(parameters)
        statement.run(parameters)
        return []
      },
    })
  }
}

/** Kysely prepares a statement for every query, which costs more than running it. */
function keepingStatements(file: Database.Database): Prepare {
  const statements = new Map<string, Database.Statement>()
  return (text) => {
    const known = statements.get(text)
    if (known) return known
    if (statements.size >= CACHED_STATEMENTS) statements.clear()
    const statement = file.prepare(text)
    statements.set(text, statement)
    return statement
  }
}

/** SQLite plans a statement afresh at every run if its LIMIT is a parameter. */
class LiteralLimits extends SqliteQueryCompiler {
  protected override visitLimit(node: LimitNode): void {
    if (ValueNode.is(node.limit) && Number.isSafeInteger(node.limit.value)) this.append(`limit ${node.limit.value}`)
    else super.visitLimit(node)
  }
}
