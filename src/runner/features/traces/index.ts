import type { RunnerFeature, SessionHooks } from '../../core/feature.ts'

/** OpenTelemetry reads its own settings from the process's variables, so those decide whether it is loaded at all. */
function isWanted({ OTEL_SDK_DISABLED, OTEL_TRACES_EXPORTER = 'otlp', ...env } = process.env): boolean {
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT
  return Boolean(endpoint) && OTEL_SDK_DISABLED !== 'true' && OTEL_TRACES_EXPORTER.includes('otlp')
}

export const traces: RunnerFeature = {
  session(agent) {
    if (!isWanted()) return undefined
    let spans: SessionHooks | undefined
    const loaded = import('./spans.ts').then(({ spansOf }) => {
      spans = spansOf(agent)
    })
    return {
      section: () => loaded.then(() => undefined),
      onPrompt: (promptId, context) => spans?.onPrompt?.(promptId, context),
      glimpse: (event) => spans?.glimpse?.(event),
      close: async () => spans?.close?.(),
    }
  },
}
