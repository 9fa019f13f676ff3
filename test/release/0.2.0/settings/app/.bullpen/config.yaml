project: app
harness: codex
checks: [make test]
repo: acme/app
approvers: [maja]
