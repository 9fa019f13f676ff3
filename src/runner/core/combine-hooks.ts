import type { SessionHooks } from './feature.ts'

export type CombinedHooks = Required<Omit<SessionHooks, 'skillsRoot'>>

/** The hooks of all features as one. What fails while they only watch or tidy up goes to `onFailure`. */
export function combineHooks(all: SessionHooks[], onFailure: (error: unknown) => void): CombinedHooks {
  let closing: Promise<void> | undefined
  const each = async (step: (hooks: SessionHooks) => unknown) => {
    await Promise.all(all.map(async (hooks) => step(hooks)).map((outcome) => outcome.catch(onFailure)))
  }
  return {
    onOpened: (session) => void each((hooks) => hooks.onOpened?.(session)),
    async section(context) {
      if (closing) return undefined
      return paragraphs(await Promise.all(all.map((hooks) => hooks.section?.(context))))
    },
    pictures: async (context) => (await Promise.all(all.map((hooks) => hooks.pictures?.(context) ?? []))).flat(),
    onTurnStarted: (turnId) => void each((hooks) => hooks.onTurnStarted?.(turnId)),
    onSelfStarted: (turnId, rights) => void each((hooks) => hooks.onSelfStarted?.(turnId, rights)),
    onPrompt: (promptId, context) => paragraphs(all.map((hooks) => hooks.onPrompt?.(promptId, context))),
    onHanded: (text) => void each((hooks) => hooks.onHanded?.(text)),
    glimpse: (event) => void each((hooks) => hooks.glimpse?.(event)),
    observe: (event, session) => each((hooks) => hooks.observe?.(event, session)),
    async poll(session) {
      let mayJoin = true
      for (const hooks of all) if ((await hooks.poll?.(session)) === false) mayJoin = false
      return mayJoin
    },
    close() {
      closing ??= each((hooks) => hooks.close?.())
      return closing
    },
  }
}

function paragraphs(texts: (string | undefined)[]): string {
  return texts.filter(Boolean).join('\n\n')
}
