// Files as a user of this version writes them, and what is read from them.
import { join } from 'node:path'
import { readAgentsFile } from '../../src/config/agents-file.ts'
import { homePaths } from '../../src/config/home.ts'
import { loadProjectSettings } from '../../src/config/settings.ts'
import { readPreferences } from '../../src/skills/preferences.ts'
import { Skills } from '../../src/skills/skills.ts'

export const SETTINGS_FILES = {
  'home/config.yaml': `port: 7700
permissions: ask
quiet_hours: 23:00-08:00 Europe/Berlin
max_concurrent_turns: 4
env:
  PORT: 4000
`,
  'home/agents.yaml': `agents:
  - name: ann
    harness: claude
    cwd: ~/src/app
    role: lead
    channels: ["#app", "#ops"]
  - nick: bob
    agent: codex
    worktree: true
    overseer: ann
    system_prompt: You look after the API.
    tags: [api, sql]
    env: { PORT: 4001 }
`,
  'home/roles/migrations.md': `---
description: Reviews database changes
model: opus
permissions: ask
---
You review migrations.
`,
  'home/skills/release/SKILL.md': `---
description: Cut a release: tag, changelog and announcement
---
1. Run \`make changelog\`.
`,
  'home/skill-preferences.json': `{
  "always_use_skills": ["release"],
  "skill_rules": [{ "when": "database migration", "use": ["release"] }],
  "skill_aliases": { "ship": "release" }
}
`,
  'app/.bullpen/config.yaml': `project: app
harness: codex
checks: [make test]
repo: acme/app
approvers: [maja]
`,
  'app/.bullpen/config.local.yaml': 'harness: claude\n',
}

/** Only the settings that the files give: a later version may choose other defaults. */
export function readSettings(directory: string) {
  const home = homePaths({ BULLPEN_HOME: join(directory, 'home') })
  const { settings, sources, roles, warnings } = loadProjectSettings(home, {}, join(directory, 'app'))
  return {
    given: Object.fromEntries(Object.keys(sources).map((name) => [name, settings[name]])),
    warnings,
    agents: readAgentsFile(home.agents),
    role: roles.get('migrations'),
    skill: new Skills(home).show({}, 'release').description,
    skillPreferences: readPreferences(home.skillPreferences),
  }
}
