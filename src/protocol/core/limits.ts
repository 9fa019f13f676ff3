export const LIMITS = {
  messageBytes: 256 * 1024,
  requestBytes: 1024 * 1024,
  settingsFileBytes: 1024 * 1024,
  artifacts: 32,
  attachments: 10,
  attachmentBytes: 25 * 1024 * 1024,
  mentions: 50,
  nameCharacters: 48,
  listItems: 1000,
} as const

export const MESSAGE_TOO_LARGE = 'The message is over the limit of 256 KiB.'
export const REQUEST_TOO_LARGE = 'The request is over the limit of 1 MiB.'
export const TOO_MANY_ATTACHMENTS = 'A message is limited to 10 attachments.'
export const attachmentTooLarge = (name: string) => `${name} is over the limit of 25 MiB for an attachment.`
