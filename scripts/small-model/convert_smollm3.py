"""Convert a SmolLM3 checkpoint to a bfloat16 GGUF file.

Ollama runs this architecture but cannot import it, and llama.cpp's converter needs PyTorch.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf.utility import LocalTensor, SafetensorsLocal

ARCHITECTURE = gguf.MODEL_ARCH.SMOLLM3


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def write_dimensions(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    head_size = config["hidden_size"] // config["num_attention_heads"]
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config["rope_theta"])


def write_vocabulary(writer: gguf.GGUFWriter, checkpoint: Path) -> None:
    tokenizer = read_json(checkpoint / "tokenizer.json")
    learned = tokenizer["model"]["vocab"]
    texts = sorted(learned, key=learned.get)
    types = [gguf.TokenType.NORMAL] * len(texts)
    for token in sorted(tokenizer["added_tokens"], key=lambda token: token["id"]):
        if token["id"] != len(texts):
            raise ValueError(f"the vocabulary has a gap before token {token['id']}")
        texts.append(token["content"])
        if token["special"]:
            types.append(gguf.TokenType.CONTROL)
        else:
            types.append(gguf.TokenType.USER_DEFINED)

    # llama.cpp's names for byte-pair encoding, and for the way that SmolLM3 splits words.
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smaug-bpe")
    writer.add_token_list(texts)
    writer.add_token_types(types)
    writer.add_add_bos_token(False)
    # Merges, the special tokens' ids and the chat template.
    gguf.SpecialVocab(checkpoint, load_merges=True).add_to_gguf(writer, quiet=True)


def rotary_row_order(rows: int, heads: int) -> list[int]:
    """The checkpoint pairs row i of a head with row i + half; ggml wants pairs side by side."""
    half = rows // heads // 2
    order = []
    for start in range(0, rows, 2 * half):
        for row in range(start, start + half):
            order += [row, row + half]
    return order


def write_tensor(
    writer: gguf.GGUFWriter, name: str, tensor: LocalTensor, config: dict[str, Any]
) -> None:
    if tensor.dtype != "BF16":
        raise ValueError(f"{name} is {tensor.dtype}, not BF16")
    bfloat16 = gguf.GGMLQuantizationType.BF16
    data = tensor.mmap_bytes()
    if len(tensor.shape) == 1:
        # ggml computes norms in 32 bits.
        writer.add_tensor(name, gguf.dequantize(data, bfloat16).astype(np.float32))
        return

    rows = data.reshape(tensor.shape[0], -1)
    if ".attn_q." in name:
        rows = rows[rotary_row_order(len(rows), config["num_attention_heads"])]
    elif ".attn_k." in name:
        rows = rows[rotary_row_order(len(rows), config["num_key_value_heads"])]
    writer.add_tensor(name, rows, raw_dtype=bfloat16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path, help="a folder from Hugging Face")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()

    config = read_json(arguments.checkpoint / "config.json")
    names = gguf.TensorNameMap(ARCHITECTURE, config["num_hidden_layers"])
    writer = gguf.GGUFWriter(arguments.output, gguf.MODEL_ARCH_NAMES[ARCHITECTURE])
    write_dimensions(writer, config)
    write_vocabulary(writer, arguments.checkpoint)
    for shard in sorted(arguments.checkpoint.glob("*.safetensors")):
        for name, tensor in SafetensorsLocal(shard).tensors.items():
            gguf_name = names.get_name(name, try_suffixes=[".weight"])
            if gguf_name is None:
                raise ValueError(f"{name} is not a tensor of SmolLM3")
            write_tensor(writer, gguf_name, tensor, config)

    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    main()
