import { Box, renderToString, Text } from 'ink'
import { createContext, use } from 'react'
import type { Size } from './terminal.ts'
import { fit, type Line, type Span } from './text/line.ts'

/** One whole screen. */
export interface Frame extends Size {
  header: Line
  sidebar: { width: number; lines: Line[] } | undefined
  main: Line[]
  footer: Line
}

/** The rows that the header and the footer take, and the columns that the sidebar's border and the margins do. */
const CHROME = { rows: 2, border: 1, margin: 1 }

const Colours = createContext(true)

/** The frame as rows of text with their escape sequences. */
export function renderFrame(frame: Frame, colours: boolean): string[] {
  const screen = (
    <Colours value={colours}>
      <Layout {...frame} />
    </Colours>
  )
  return renderToString(screen, { columns: frame.width }).split('\n')
}

export function mainArea({ width, height }: Size, sidebarWidth: number): Size & { left: number } {
  const left = (sidebarWidth && sidebarWidth + CHROME.border) + CHROME.margin
  return { left, width: Math.max(1, width - left - CHROME.margin), height: Math.max(1, height - CHROME.rows) }
}

function Layout({ header, sidebar, main, footer, ...size }: Frame) {
  const area = mainArea(size, sidebar?.width ?? 0)
  const rightOnly = { borderTop: false, borderBottom: false, borderLeft: false }
  return (
    <Box flexDirection="column" {...size}>
      <Lines lines={[header]} width={size.width} height={1} />
      <Box height={area.height}>
        {sidebar && (
          <Box borderStyle="single" borderDimColor {...rightOnly}>
            <Lines {...sidebar} height={area.height} />
          </Box>
        )}
        <Box marginLeft={CHROME.margin}>
          <Lines lines={main} width={area.width} height={area.height} />
        </Box>
      </Box>
      <Lines lines={[footer]} width={size.width} height={1} />
    </Box>
  )
}

function Lines({ lines, width, height }: { lines: Line[] } & Size) {
  const row = (line: Line, y: number) => (
    <Box key={y} height={1}>
      <Text wrap="truncate">{fit(line, width).map(styled)}</Text>
    </Box>
  )
  const styled = (part: Span, index: number) => <Styled key={index} {...part} />
  return (
    <Box flexDirection="column" flexShrink={0} width={width} height={height}>
      {lines.slice(0, height).map(row)}
    </Box>
  )
}

function Styled({ text, style: { color, dim, ...marks } }: Span) {
  return (
    <Text {...marks} dimColor={dim && !marks.bold} color={use(Colours) ? color : undefined}>
      {text}
    </Text>
  )
}
