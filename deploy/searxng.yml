# The settings of the SearXNG in compose.yaml. Only llamero can reach it.
use_default_settings: true

search:
  # Without json, the API answers 403.
  formats: [html, json]

server:
  # It signs links for browsers, and none come here. SearXNG only refuses to start with its default.
  secret_key: unused-without-a-published-port
  # It would allow four API calls an hour.
  limiter: false
