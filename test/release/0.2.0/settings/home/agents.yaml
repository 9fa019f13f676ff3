agents:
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
