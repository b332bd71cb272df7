model:
  provider: openai
  # With what a label in /metrics must escape.
  name: 'models\"parrot"'
  base_url: ${MODEL_URL}
  preload: false
subagents:
  scout: {description: Looks at the bay.}
  keeper:
    description: Has a server that is down.
    mcp_servers:
      broken: {command: "false"}
gateway:
  provider: none
http:
  listen: 127.0.0.1:0
  keys:
    desk: {token: "${OWNER_KEY}", rank: owner}
    guest: {token: "${MEMBER_KEY}"}
