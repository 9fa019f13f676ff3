export const spendHubSettings = {}

export const spendProjectSettings = {}
