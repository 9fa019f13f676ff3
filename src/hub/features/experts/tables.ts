import type { Json, Millis } from '../../../store/schema.ts'

/** A question to a tag, for as long as it is going round. */
export interface TagQuestionRow {
  message_seq: number
  tags: Json
  /** The ids of the members asked so far. The last one has it now. */
  asked: Json
  due_at: Millis
}

declare module '../../../store/schema.ts' {
  interface Schema {
    /** `asked_seq` is the last question that went to the member under this tag. */
    subscriptions: { tag: string; member_id: string; asked_seq: number }
    tag_questions: TagQuestionRow
  }
}
