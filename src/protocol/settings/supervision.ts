export const supervisionHubSettings = {}

export const supervisionProjectSettings = {}
