// Draws what `tmux capture-pane -e` gives as a page, for a picture.
import stringWidth from 'string-width'

const BACKGROUND = '#151816'
const FOREGROUND = '#e7e9e5'
const COLOURS = ['#292e2b', '#f39188', '#6fcfa3', '#f4b95a', '#8ab4f8', '#c9a3e6', '#74cdd6', FOREGROUND]
const GREY = '#949c96'

interface Pen {
  colour?: string
  background?: string
  bold?: boolean
  dim?: boolean
  italic?: boolean
  underline?: boolean
  inverse?: boolean
}

const ATTRIBUTES: Record<number, Pen> = {
  1: { bold: true },
  2: { dim: true },
  3: { italic: true },
  4: { underline: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  23: { italic: false },
  24: { underline: false },
  27: { inverse: false },
  39: { colour: undefined },
  49: { background: undefined },
  90: { colour: GREY },
}

export function screenAsHtml(screen: string, fontInBase64: string): string {
  let pen: Pen = {}
  const [first = '', ...styled] = screen.replace(/\n$/, '').split('\x1b[')
  const parts = styled.map((part) => {
    const end = part.indexOf('m')
    pen = part.slice(0, end).split(';').map(Number).reduce(changed, pen)
    return `<span style="${styleOf(pen)}">${cells(part.slice(end + 1))}</span>`
  })
  return `<style>
    @font-face { font-family: screen; font-weight: 100 800; src: url(data:font/woff2;base64,${fontInBase64}) }
    main { width: max-content; padding: 16px 20px; background: ${BACKGROUND}; color: ${FOREGROUND}; white-space: pre;
      font: 16.667px/20px screen, "DejaVu Sans Mono", monospace; font-variant-ligatures: none }
    b { display: inline-block; font-weight: inherit; text-align: center }
  </style><main>${cells(first)}${parts.join('')}</main>`
}

/** The terminal UI keeps to the sixteen colours. */
function changed(pen: Pen, code: number): Pen {
  if (code === 0) return {}
  if (code in ATTRIBUTES) return { ...pen, ...ATTRIBUTES[code] }
  const colour = COLOURS[code % 10]
  return [3, 9].includes(Math.floor(code / 10)) ? { ...pen, colour } : { ...pen, background: colour }
}

function styleOf({ colour = FOREGROUND, background = BACKGROUND, bold, dim, italic, underline, inverse }: Pen): string {
  const [ink, paper] = inverse ? [background, colour] : [colour, background]
  const rules = [
    `color: color-mix(in srgb, ${ink} ${dim ? 60 : 100}%, ${paper})`,
    paper !== BACKGROUND && `background: ${paper}`,
    bold && 'font-weight: 700',
    italic && 'font-style: italic',
    underline && 'text-decoration: underline',
  ]
  return rules.filter(Boolean).join('; ')
}

/** A glyph from another font is held to the width of its cells. */
function cells(text: string): string {
  const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;')
  return escaped.replace(/[^\n -~]/gu, (glyph) => `<b style="width: ${stringWidth(glyph)}ch">${glyph}</b>`)
}
