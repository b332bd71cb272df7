# llamero with Ollama and SearXNG beside it. Put the token in .env, then: docker compose up -d
name: llamero

x-logging: &logging
  driver: json-file
  options: {max-size: 10m, max-file: "3"}

services:
  llamero:
    build: .
    user: ${LLAMERO_USER:-1000:1000}
    # The long form, which could make it optional, is refused by Synology's Compose.
    env_file: .env
    environment:
      OLLAMA_HOST: http://ollama:11434
      LLAMERO_SEARXNG_URL: ${LLAMERO_SEARXNG_URL-http://searxng:8080}
    volumes:
      - ${LLAMERO_HOME:-./home}:/llamero:z
      - cache:/cache
    depends_on:
      prepare:
        condition: service_completed_successfully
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

  # Docker makes ./home as root. This gives it to the bot's user, with what the `home` volume has.
  prepare:
    build: .
    user: "0:0"
    entrypoint: [prepare-home, /llamero, /volume, "${LLAMERO_USER:-1000:1000}"]
    environment:
      LLAMERO_HOME: ${LLAMERO_HOME:-}
    volumes:
      - ${LLAMERO_HOME:-./home}:/llamero:z
      - home:/volume:ro
      - cache:/cache
    network_mode: none
    read_only: true
    cap_drop: [ALL]
    cap_add: [CHOWN, DAC_OVERRIDE, FOWNER]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      disable: true
    logging: *logging

  # No published port: Ollama has no authentication.
  ollama:
    image: docker.io/ollama/ollama:${OLLAMA_VERSION:-0.32.15}
    environment:
      # The MiB of cached prompts for each model, which would otherwise grow to 8 GiB.
      LLAMA_ARG_CACHE_RAM: ${LLAMA_ARG_CACHE_RAM:-1024}
    volumes:
      - models:/root/.ollama
    healthcheck:
      test: [CMD, ollama, list]
      interval: 10s
      start_period: 1m
    restart: unless-stopped
    logging: *logging

  # Web search. No published port: it has no authentication either.
  searxng:
    image: docker.io/searxng/searxng:${SEARXNG_VERSION:-2026.11.21-c6ee3e9fd}
    environment:
      # It would try to take over the settings file.
      FORCE_OWNERSHIP: "false"
    volumes:
      - ./deploy/searxng.yml:/etc/searxng/settings.yml:ro,z
    restart: unless-stopped
    security_opt: ["no-new-privileges:true"]
    logging: *logging

  # Voice messages, with COMPOSE_PROFILES=voice in .env: see docs/files.md.
  whisper:
    profiles: [voice]
    # It has no tags for releases. This one is for x86; on Arm, set WHISPER_VERSION=main-arm64.
    image: ghcr.io/ggml-org/whisper.cpp:${WHISPER_VERSION:-main@sha256:a02c5bcd922e6d3c3372b23ab84f87a64756efb7cd547372f8033e91fdfbe822}
    environment:
      MODEL: ${WHISPER_MODEL:-base}
    # The image runs this with bash. The model is moved into place only once it is whole.
    command:
      - >-
        set -e; file="ggml-$$MODEL.bin";
        if [ ! -e "/models/$$file" ]; then
        rm -rf /models/new; mkdir /models/new;
        ./models/download-ggml-model.sh "$$MODEL" /models/new;
        mv "/models/new/$$file" /models; fi;
        exec whisper-server --host 0.0.0.0 --port 8080 -m "/models/$$file" -l auto
        --convert --inference-path /v1/audio/transcriptions
    volumes:
      - voice:/models
    restart: unless-stopped
    security_opt: ["no-new-privileges:true"]
    logging: *logging

volumes:
  home:
  cache:
  models:
  voice:
