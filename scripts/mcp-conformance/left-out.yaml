# What llamero does not claim. docs/mcp.md says why. An entry that passes fails the run.
client:
  # The first request is a plain `initialize`, which has none of 2026-07-28's metadata.
  - request-metadata:sep-2575-http-client-sends-version-header
  - request-metadata:sep-2575-client-populates-meta
  - request-metadata:sep-2575-client-sends-client-info
