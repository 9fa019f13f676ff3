port: 7700
permissions: ask
quiet_hours: 23:00-08:00 Europe/Berlin
max_concurrent_turns: 4
env:
  PORT: 4000
