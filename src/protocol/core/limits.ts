export const LIMITS = {
  messageBytes: 256 * 1024,
  requestBytes: 1024 * 1024,
  settingsFileBytes: 1024 * 1024,
  artifacts: 32,
  mentions: 50,
  nameCharacters: 48,
  listItems: 1000,
} as const

export const MESSAGE_TOO_LARGE = 'The message is over the limit of 256 KiB.'
export const REQUEST_TOO_LARGE = 'The request is over the limit of 1 MiB.'
