// biome-ignore-all lint/suspicious/noArrayIndexKey: the parts of a text have no identity but their place
// biome-ignore-all lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what can take the focus

import { Copy } from 'lucide-react'
import { createContext, Fragment, memo, type ReactNode, use } from 'react'
import { nameKey } from '../../../protocol/core/names.ts'
import { type Block, codeBlock, type Inline, parseMarkdown, safeUrl } from '../../model/markdown.ts'
import { Coloured } from '../code/code.tsx'
import { usePart } from '../hooks.ts'
import { conversationHref, href } from '../links.ts'
import { copy } from '../parts/toasts.tsx'

/** The hub's notices name threads and messages by id. In anyone else's words, `m2` may be a chip. */
export const LinksIds = createContext(false)

/** Members' text reaches the page only as text nodes, from a tree that cannot hold markup. */
export const Markdown = memo(({ text }: { text: string }) => <div className="prose">{blocks(parseMarkdown(text))}</div>)

/** A command, a diff or a program's output, exactly as it is. */
export const Code = memo(({ text, language }: { text: string; language?: string }) =>
  block(codeBlock(text.replace(/\n$/, ''), language)),
)

/** A link that leaves the page, or only its words if the address is not of the web. */
export function Outward({ url, children }: { url: string; children: ReactNode }) {
  const safe = safeUrl(url)
  if (!safe) return children
  return (
    <a className="link" href={safe} title={safe} target="_blank" rel="noreferrer">
      {children}
    </a>
  )
}

const blocks = (all: Block[]) => all.map((part, index) => <Fragment key={index}>{block(part)}</Fragment>)
const inlines = (all: Inline[]) => all.map((part, index) => <Fragment key={index}>{inline(part)}</Fragment>)

function block(part: Block): ReactNode {
  switch (part.type) {
    case 'paragraph':
      return <p dir="auto">{inlines(part.children)}</p>
    // The page's outline is not a member's to change.
    case 'heading':
      return (
        <p className="heading" dir="auto">
          {inlines(part.children)}
        </p>
      )
    case 'code':
      return (
        <Listing text={part.text}>
          <Coloured text={part.text} language={part.language} />
        </Listing>
      )
    case 'diff':
      return (
        <Listing text={part.lines.map(({ text }) => text).join('\n')}>
          {part.lines.map(({ kind, text }, line) => (
            <span key={line} data-line={kind}>{`${text}\n`}</span>
          ))}
        </Listing>
      )
    case 'quote':
      return <blockquote>{blocks(part.blocks)}</blockquote>
    case 'list':
      return <List {...part} />
    case 'table':
      return <Table {...part} />
    case 'rule':
      return <hr />
  }
}

function inline(part: Inline): ReactNode {
  switch (part.type) {
    case 'text':
      return <Words text={part.text} />
    case 'code':
      return <code>{part.text}</code>
    case 'mention':
    case 'channel':
      return <Name text={part.text} />
    case 'link':
      return <Outward url={part.href}>{inlines(part.children)}</Outward>
    default:
      return <part.type>{inlines(part.children)}</part.type>
  }
}

function Words({ text }: { text: string }) {
  if (!use(LinksIds)) return text
  return text.split(/((?<=^|[\s(])(?:[tm]|ch)\d+\b)/).map((part, index) =>
    index % 2 === 0 ? (
      part
    ) : (
      <a
        key={index}
        className="link"
        href={part.startsWith('t') ? conversationHref(part) : href(part.startsWith('m') ? 'message' : 'changes', part)}
      >
        {part}
      </a>
    ),
  )
}

/** Only the name of a member or a channel that exists is set off. */
function Name({ text }: { text: string }) {
  const isMe = usePart(({ me }) => nameKey(`@${me?.name}`) === nameKey(text))
  const address = usePart(({ members, channels }) => {
    const all = text.startsWith('@') ? members.map(({ name }) => `@${name}`) : channels.map(({ name }) => name)
    return all.find((name) => nameKey(name) === nameKey(text))
  })
  if (isMe) return <mark className="name">{text}</mark>
  if (!address) return text
  return (
    <a className="name" href={conversationHref(address)} tabIndex={-1}>
      {text}
    </a>
  )
}

function Listing({ text, children }: { text: string; children: ReactNode }) {
  return (
    <div className="listing">
      <pre tabIndex={0}>
        <code>{children}</code>
      </pre>
      <button type="button" className="icon-button" aria-label="Copy" onClick={() => copy(text, 'the text')}>
        <Copy />
      </button>
    </div>
  )
}

function List({ start, items }: Extract<Block, { type: 'list' }>) {
  const rows = items.map(({ checked, blocks: inside }, index) => (
    <li key={index} data-checked={checked ?? undefined}>
      {checked !== null && <span className="unseen">{checked ? 'Done: ' : 'To do: '}</span>}
      {blocks(inside)}
    </li>
  ))
  return start === null ? <ul>{rows}</ul> : <ol start={start}>{rows}</ol>
}

function Table({ header, rows }: Extract<Block, { type: 'table' }>) {
  const row = (Cell: 'th' | 'td', cells: Inline[][], key = 0) => (
    <tr key={key}>
      {cells.map((cell, column) => (
        <Cell key={column}>{inlines(cell)}</Cell>
      ))}
    </tr>
  )
  return (
    <div className="sideways" tabIndex={0}>
      <table>
        <thead>{row('th', header)}</thead>
        <tbody>{rows.map((cells, index) => row('td', cells, index))}</tbody>
      </table>
    </div>
  )
}
