FROM localhost/local-rust2
RUN --mount=type=cache,id=llamero-registry,target=/usr/local/cargo/registry --mount=type=cache,id=llamero-target-amd64,target=/build/target cp -a /reg/. /usr/local/cargo/registry/ && cp -a /rel /build/target/release
