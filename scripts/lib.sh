# shellcheck shell=bash disable=SC2034 # The scripts that source this file read its variables.
# Shared by scripts/start, scripts/test-real and .ci/run. Keep it within bash 3.2, which macOS ships.
# Progress goes to stderr: stdout belongs to the command that the script ends up running.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/llamero
mkdir -p "$cache"

# The cache, not /tmp: a conversion needs gigabytes, and /tmp is often held in memory.
scratch=$(mktemp -d "$cache/tmp.XXXXXX")
servers=

say() { printf '%s\n' "$*" >&2; }
die() {
  say "error: $*"
  exit 1
}
have() { command -v "$1" >/dev/null; }
need() { have "$1" || die "$1 is not installed. $2"; }

clean_up() {
  local pid
  for pid in $servers; do stop_server "$pid"; done
  rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

# install_once NAME INSTALLER PACKAGE...
# Runs `INSTALLER $cache/NAME PACKAGE...`, unless the same packages were installed there in full.
install_once() {
  local dir=$cache/$1 installer=$2
  shift 2
  if [[ -f $dir/.installed && $(<"$dir/.installed") == "$*" ]]; then return; fi
  say "Installing $* in $dir"
  rm -rf "$dir"
  if ! "$installer" "$dir" "$@" </dev/null >"$scratch/install.log" 2>&1; then
    tail -n 20 "$scratch/install.log" >&2
    die "could not install $*."
  fi
  printf '%s\n' "$*" >"$dir/.installed"
}

from_conda() { micromamba create --yes --override-channels --channel conda-forge --prefix "$@"; }
from_npm() { npm install --no-audit --no-fund --ignore-scripts --prefix "$@"; }
from_pypi() { python3 -m venv "$1" && "$1/bin/pip" install "${@:2}"; }

# start_server LOG COMMAND...
# Starts a server that logs "listening on ADDRESS", and sets server_pid and server_url. Taking the
# address from the log lets it bind port 0, so that no other process can take the port first.
start_server() {
  local log=$1 deadline=$((SECONDS + 120)) address
  shift
  : >"$log"
  # A process group of its own keeps Ctrl-C in a chat away from the server.
  set -m
  "$@" </dev/null >>"$log" 2>&1 &
  server_pid=$!
  set +m
  disown "$server_pid"
  servers="$servers $server_pid"
  while kill -0 "$server_pid" 2>/dev/null && ((SECONDS < deadline)); do
    address=$(sed -En 's|.*[Ll]istening on (http://)?([^ "]+:[0-9]+).*|\2|p' "$log" | tail -n 1)
    if [[ -n $address ]]; then
      server_url=http://$address
      return
    fi
    sleep 0.1
  done
  tail -n 20 "$log" >&2
  die "could not start: $*"
}

# Stops the whole group, since Ollama runs each model in a child process.
stop_server() {
  local tries=50
  servers="$servers "
  servers=${servers/ $1 / }
  kill -TERM -- "-$1" 2>/dev/null || return 0
  while kill -0 "$1" 2>/dev/null && ((tries-- > 0)); do sleep 0.1; done
  kill -KILL -- "-$1" 2>/dev/null || true
}

# supervise COMMAND...
# Stands in for `exec` where servers must be stopped afterwards. The command runs in the
# background, because bash would sit on a signal until a foreground command had ended.
supervise() {
  local child status signalled
  (trap - INT QUIT && exec "$@") <&0 &
  child=$!
  trap 'signalled=true; kill -HUP "$child" || true' HUP
  trap 'signalled=true; kill -TERM "$child" || true' TERM
  # A terminal sends Ctrl-C to the child itself.
  trap 'signalled=true; [[ -t 0 ]] || kill -INT "$child" || true' INT
  while :; do
    status=0 signalled=false
    wait "$child" || status=$?
    $signalled || break
  done
  trap '' HUP INT TERM
  return "$status"
}

# Puts the pinned Ollama first on PATH.
install_ollama() {
  install_once ollama from_conda 'ollama=0.24.0=cpu*'
  # Only the one program: the rest of that environment should not shadow the system's.
  mkdir -p "$scratch/bin"
  ln -sf "$cache/ollama/bin/ollama" "$scratch/bin/ollama"
  PATH=$scratch/bin:$PATH
  hash -r
}

install_llama_cpp() {
  install_once llama.cpp from_conda 'llama.cpp=9222=cpu*'
}

# The Python package that writes model files.
install_gguf() {
  install_once gguf-python from_pypi gguf==0.19.0
}

# What the project's Python files import, which the type checker needs too.
install_python_packages() {
  install_once python from_pypi gguf==0.19.0 openai==3.76.1 prometheus-client==0.27.0 \
    playwright==1.66.1
}

# Exports LLAMERO_BIN as an absolute path, after a debug build if it is not set.
find_llamero() {
  if [[ -z ${LLAMERO_BIN:-} ]]; then
    (cd "$root" && cargo build --locked)
    LLAMERO_BIN=$(cd "$root" && cd "${CARGO_TARGET_DIR:-target}" && pwd)/debug/llamero
  fi
  [[ $LLAMERO_BIN == /* ]] || LLAMERO_BIN=$PWD/$LLAMERO_BIN
  [[ -x $LLAMERO_BIN ]] || die "there is no program at $LLAMERO_BIN."
  export LLAMERO_BIN
}

# start_ollama ADDRESS LOG [VARIABLE=VALUE]...
start_ollama() {
  start_server "$2" env OLLAMA_HOST="$1" "${@:3}" ollama serve
}
