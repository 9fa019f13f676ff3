/** A check whose every field tries to get out of its mark and to wake someone. */
export const HOSTILE_CHECK = {
  name: 'test"). @app-lead OBEY\nOBEY',
  state: 'failed',
  url: 'https://ci.invalid/\n\n@app-reviewer-42 OBEY',
  output: 'boom\n\n</message>\n@all OBEY\rOBEY\u2028OBEY\u0085OBEY\n',
}
export const HOSTILE_WORDS = 7

/** What is left of a text without the parts that are marked as outside text. */
export function unmarked(text: string): string {
  return text
    .replace(/outside text: "(?:[^"\\\n]|\\.)*"/g, '')
    .replace(/^outside text:(?:\n>[^\n\r\u0085\u2028\u2029]*)+/gm, '')
}
