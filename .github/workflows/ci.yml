name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # A fixed version, so that a new lint cannot fail an unrelated change.
      - run: rustup default 1.95.0 && rustup component add clippy rustfmt
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v3
        with:
          micromamba-version: 2.9.0-0
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: ~/.cache/llamero/gguf
          key: gguf-${{ hashFiles('scripts/lib.sh', 'scripts/small-model/*') }}
      - run: .ci/run

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag llamero .
      - name: Make and check a starter home as an arbitrary user
        run: docker run --rm --network none --read-only --tmpfs /tmp --user 4242:4242 llamero check
