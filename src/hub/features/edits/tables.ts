export interface CorrectionRow {
  member_id: string
  message_seq: number
  /** New with each change of the message, so that hearing of one does not clear the next. */
  id: number
}

declare module '../../../store/schema.ts' {
  interface Schema {
    corrections: CorrectionRow
  }
}
