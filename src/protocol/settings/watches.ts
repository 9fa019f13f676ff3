export const watchHubSettings = {}

export const watchProjectSettings = {}
