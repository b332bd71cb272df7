# shellcheck shell=bash
# Imports the small models, which Ollama's library lacks, from Hugging Face. Needs scripts/lib.sh.
# shellcheck disable=SC2154 # lib.sh sets root, cache, scratch, server_url and server_pid.

is_small_model() { [[ $1 == smol:* || $1 == smol3:* ]]; }

small_gguf() { printf '%s\n' "$cache/gguf/${1/:/-}.gguf"; }

# small_modelfile FAMILY WEIGHTS
small_modelfile() {
  printf 'FROM "%s"\n' "$2"
  sed '/^FROM /d' "$root/scripts/small-model/Modelfile.$1"
}

# download REPOSITORY SIZE FOLDER FILE...
download() {
  local repo=$1 folder=$3 file
  say "Downloading $repo ($2)"
  mkdir -p "$folder"
  for file in "${@:4}"; do
    curl --fail --silent --show-error --location --retry 3 --output "$folder/$file" \
      "https://huggingface.co/$repo/resolve/main/$file" ||
      die "could not download $file of $repo from huggingface.co."
  done
}

# `ollama create` without its spinners, which it draws even into a log.
create_model() {
  ollama create "$@" </dev/null >"$scratch/create.log" 2>&1 ||
    die "ollama create $1 failed: $(tail -n 1 "$scratch/create.log")"
}

# convert_smollm2 WORK_FOLDER REPOSITORY SIZE QUANTIZATION
# Leaves the weights in WORK_FOLDER/model.gguf.
convert_smollm2() {
  local work=$1 quantization=$4 blob
  download "$2" "$3" "$work/source" config.json generation_config.json special_tokens_map.json \
    tokenizer.json tokenizer_config.json model.safetensors

  # A throwaway Ollama converts it, so the full-size copies never reach a real model store.
  say "Converting it to $quantization"
  start_ollama 127.0.0.1:0 "$work/ollama.log" OLLAMA_MODELS="$work/models" OLLAMA_NO_CLOUD=1
  small_modelfile smollm2 "$work/source" >"$work/Modelfile"
  OLLAMA_HOST=$server_url create_model draft --file "$work/Modelfile" --quantize "$quantization"
  blob=$(OLLAMA_HOST=$server_url ollama show draft --modelfile | sed -n 's/^FROM //p')
  stop_server "$server_pid"

  python3 "$root/scripts/small-model/fix_pretokenizer.py" "$blob" "$work/model.gguf"
}

# convert_smollm3 WORK_FOLDER
# Leaves the weights in WORK_FOLDER/model.gguf, and needs 13 GB there meanwhile.
convert_smollm3() {
  local work=$1
  need micromamba "It installs llama.cpp, which shrinks SmolLM3; see https://mamba.readthedocs.io."
  install_llama_cpp
  install_gguf
  download HuggingFaceTB/SmolLM3-3B '6.2 GB' "$work/source" config.json chat_template.jinja \
    tokenizer.json tokenizer_config.json model-0000{1,2}-of-00002.safetensors

  say "Converting it to Q4_0"
  "$cache/gguf-python/bin/python" "$root/scripts/small-model/convert_smollm3.py" \
    "$work/source" "$work/full.gguf"
  rm -rf "$work/source"
  "$cache/llama.cpp/bin/llama-quantize" "$work/full.gguf" "$work/model.gguf" Q4_0 \
    >"$work/quantize.log" 2>&1 || die "llama-quantize failed: $(tail -n 1 "$work/quantize.log")"
}

# import_small_model smol:135m|smol:1.7b|smol3:3b
# Gives the model to the Ollama at $OLLAMA_HOST, with the current template. The weights are
# converted once, and kept in the cache.
import_small_model() {
  local family=smollm2 gguf work=$scratch/convert
  if [[ $1 == smol3:* ]]; then family=smollm3; fi
  gguf=$(small_gguf "$1")
  if [[ ! -f $gguf ]]; then
    need python3 "The import of $1 uses it."
    case $1 in
      smol:135m) convert_smollm2 "$work" HuggingFaceTB/SmolLM2-135M-Instruct '270 MB' q8_0 ;;
      smol:1.7b) convert_smollm2 "$work" HuggingFaceTB/SmolLM2-1.7B-Instruct '3.4 GB' q4_K_M ;;
      smol3:3b) convert_smollm3 "$work" ;;
      *) die "there is no $1. Choose smol:135m, smol:1.7b or smol3:3b." ;;
    esac
    mkdir -p "$cache/gguf"
    mv "$work/model.gguf" "$gguf"
    rm -rf "$work"
  fi
  small_modelfile "$family" "$gguf" >"$scratch/Modelfile"
  create_model "$1" --file "$scratch/Modelfile"
}
