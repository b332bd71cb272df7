# The Rust and runtime images must be of the same Debian release, so that they agree on glibc.
ARG RUST_IMAGE=docker.io/library/rust:1.95.0-slim-trixie
ARG RUNTIME_IMAGE=docker.io/library/node:24-trixie-slim
ARG UV_IMAGE=ghcr.io/astral-sh/uv:0.12.21

FROM ${RUST_IMAGE} AS build
ARG TARGETARCH
WORKDIR /build
COPY . .
# The mounts keep dependencies between builds, whatever targets Cargo.toml declares. Cargo goes
# by file times, which COPY preserves, so without the touch an older checkout would look built.
RUN --mount=type=cache,id=llamero-registry,target=/usr/local/cargo/registry,sharing=locked \
    --mount=type=cache,id=llamero-target-${TARGETARCH},target=/build/target,sharing=locked \
    find src -name '*.rs' -exec touch {} + \
    && cargo build --release --locked --bin llamero \
    && cp target/release/llamero /usr/local/bin/llamero
# A clone made on Windows may have CRLF, with which no script starts.
RUN sed -i 's/\r$//' deploy/entrypoint deploy/prepare-home

FROM ${UV_IMAGE} AS uv

FROM ${RUNTIME_IMAGE} AS runtime
# python3 spares uvx the download of an interpreter; git serves the Bash tool and git+ packages.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git python3 tesseract-ocr tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -m 1777 /llamero /cache
COPY --from=uv /uv /uvx /usr/local/bin/
COPY --from=build --chmod=755 /build/deploy/entrypoint /build/deploy/prepare-home /usr/local/bin/
COPY --from=build /usr/local/bin/llamero /usr/local/bin/llamero
COPY LICENSE /usr/share/doc/llamero/copyright

# A new volume takes the mode of its mount point, which is what lets any uid use these two.
# MCP servers inherit HOME but no cache settings, so HOME is what places the npx and uvx caches.
ENV LLAMERO_CONFIG=/llamero/settings.yaml HOME=/cache LANG=C.UTF-8
VOLUME ["/llamero", "/cache"]
WORKDIR /llamero
USER 1000:1000

STOPSIGNAL SIGTERM
HEALTHCHECK --interval=30s --timeout=10s --start-period=2m CMD ["llamero", "health"]
ENTRYPOINT ["tini", "-s", "--", "entrypoint"]
CMD ["run"]
