model:
  name: scripted:8b
  base_url: ${MODEL_URL}
  preload: false
subagents:
  sysadmin:
    description: Looks after the servers.
    system_prompt: You are the one who looks after the servers.
    model: scripted:14b
    tools: [Read]
  librarian:
    description: Knows the runbook.
    system_prompt: You are the one who knows the runbook.
    tools: [Read]
  keeper-of-the-households-notes-and-lists:
    description: Keeps the lists.
    system_prompt: You are the scribe.
    tools: [Write]
permissions:
  ask: [Write]
gateway:
  provider: none
http:
  listen: 127.0.0.1:0
  keys:
    open-webui: {token: "${MEMBER_KEY}"}
