/** Control characters other than tab and newline, and the marks that reverse the order of text on screen. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu

/** Makes text safe to print: what would steer a terminal is shown as an escape instead. */
export function inert(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(UNSAFE, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`
  })
}

/** Text that every database can hold, made from text that a program produced. */
export function storable(text: string): string {
  return text.toWellFormed().replaceAll('\0', '\ufffd')
}

export function clip(text: string, characters: number): string {
  return text.length <= characters ? text : `${text.slice(0, characters - 1).replace(/[\ud800-\udbff]$/, '')}…`
}

export function oneLine(text: string, characters: number): string {
  return clip(text.replace(/\s+/g, ' ').trim(), characters)
}

export function count(amount: number, one: string, many = `${one}s`): string {
  return `${amount} ${amount === 1 ? one : many}`
}

/** One word of a POSIX shell's command, whatever it holds. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'"'"'`)}'`
}

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return count(bytes, 'byte')
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KiB` : `${(bytes / 1024 ** 2).toFixed(1)} MiB`
}
