# llamero with an Ollama beside it. Put the token in .env, then: docker compose up -d
name: llamero

x-logging: &logging
  driver: json-file
  options: {max-size: 10m, max-file: "3"}

services:
  llamero:
    build: .
    user: ${LLAMERO_USER:-1000:1000}
    env_file:
      - path: .env
        required: false
    environment:
      OLLAMA_HOST: http://ollama:11434
    volumes:
      - ${LLAMERO_HOME:-home}:/llamero
      - cache:/cache
    depends_on:
      ollama:
        condition: service_healthy
    restart: unless-stopped
    # llamero may take all of Docker's default 10 seconds.
    stop_grace_period: 15s
    read_only: true
    tmpfs:
      - /tmp:exec,mode=1777
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging: *logging

  # No published port: Ollama has no authentication.
  ollama:
    image: docker.io/ollama/ollama:${OLLAMA_VERSION:-0.24.0}
    volumes:
      - models:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]
      interval: 10s
      start_period: 1m
    restart: unless-stopped
    logging: *logging

volumes:
  home:
  cache:
  models:
