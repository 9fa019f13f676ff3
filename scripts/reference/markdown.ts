export const NOTE = '<!-- Written by `npm run docs`. Change the source, not this file. -->'

function row(...cells: string[]): string {
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
}

export function table(header: string[], rows: string[][]): string {
  return [row(...header), `|${'---|'.repeat(header.length)}`, ...rows.map((cells) => row(...cells))].join('\n')
}

export function code(text: string): string {
  return `\`${text}\``
}
