import { Fragment, memo } from 'react'
import { inert } from '../../../lib/text.ts'
import { useColours } from './use-colours.ts'

interface Props {
  text: string
  /** A language's name, an extension or a path. With none, or an unknown one, the text stays plain. */
  language?: string | undefined
}

/** Text in the colours of its language, to go inside a `<pre>` or a `<code>`. It is plain until the grammar has come. */
export const Coloured = memo(({ text, language }: Props) => {
  const shown = inert(text)
  const lines = useColours(language)?.(shown)
  if (!lines) return shown
  return lines.map((spans, line) => (
    <Fragment key={line}>
      {line > 0 && '\n'}
      {spans.map(({ text, className }, at) => (
        <span key={at} className={className}>
          {text}
        </span>
      ))}
    </Fragment>
  ))
})
