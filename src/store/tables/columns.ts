// Columns use only types that SQLite and PostgreSQL share: times are epoch milliseconds, flags 0 or 1, JSON is text.
export type Millis = number
export type Flag = 0 | 1
export type Json = string
