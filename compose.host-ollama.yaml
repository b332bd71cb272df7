# Uses the host's Ollama. On Linux it must listen on more than 127.0.0.1: see docs/deploy.md.
services:
  llamero:
    environment:
      OLLAMA_HOST: ${LLAMERO_OLLAMA_URL:-http://host.docker.internal:11434}
    extra_hosts:
      - host.docker.internal:host-gateway
    depends_on: !override
      prepare:
        condition: service_completed_successfully

  # A profile that nothing turns on keeps it from starting.
  ollama:
    profiles: [unused]
