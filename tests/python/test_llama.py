"""examples/llama.py agrees with transformers, from safetensors and from GGUF."""

import itertools
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ocblas

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
gguf = pytest.importorskip("gguf")
tokenizers = pytest.importorskip("tokenizers")

EXAMPLES = Path(__file__).parents[2] / "examples"
sys.path.append(str(EXAMPLES))
import llama  # noqa: E402
import llama_gguf  # noqa: E402

TEXT = "The 1984 cat sat on the mat, and naïve dogs don't."
ROPE = {"rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0}
GGUF_NAMES = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, 2)


def small_tokenizer():
    tokenizer = tokenizers.ByteLevelBPETokenizer()
    tokenizer.train_from_iterator([TEXT] * 2, 288, show_progress=False, special_tokens=["<|end|>"])
    assert tokenizer.get_vocab_size() == 288
    return tokenizer


def small_model(**settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 256, "intermediate_size": 96, "num_hidden_layers": 2, "vocab_size": 288}
    heads = {"num_attention_heads": 8, "num_key_value_heads": 2, "eos_token_id": 0}
    config = transformers.LlamaConfig(initializer_range=0.08, **sizes, **heads, **settings)
    model = transformers.LlamaForCausalLM(config).eval()
    for name, weight in model.state_dict().items():
        if "norm" in name:
            weight.uniform_(0.5, 1.5)
    return model


def saved(model, folder, dtype=torch.bfloat16):
    model.to(dtype).save_pretrained(folder, max_shard_size="600KB")
    small_tokenizer().save(str(folder / "tokenizer.json"))
    return model.float()


def write_gguf(model, path, kind, architecture="llama", settings=()):
    """Writes the model as llama.cpp would, and leaves it with the weights that the file holds."""
    writer = gguf.GGUFWriter(path, architecture)
    for key, value in [
        *[("block_count", 2), ("context_length", 64), ("embedding_length", 256)],
        *[("feed_forward_length", 96), ("attention.head_count", 8), ("attention.head_count_kv", 2)],
    ]:
        writer.add_uint32(f"llama.{key}", value)
    for key, value in settings:
        writer.add_float32(key, value)
    writer.add_layer_norm_rms_eps(1e-6)
    words = json.loads(small_tokenizer().to_str())["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(sorted(words["vocab"], key=words["vocab"].get))
    writer.add_token_types([gguf.TokenType.CONTROL] + [gguf.TokenType.NORMAL] * 287)
    writer.add_token_merges([x if isinstance(x, str) else " ".join(x) for x in words["merges"]])
    writer.add_eos_token_id(0)
    for name, weight in model.state_dict().items():
        own = gguf.GGMLQuantizationType["F32" if weight.ndim == 1 else kind]
        data = gguf.quantize(weight.numpy(), own)
        if name == "lm_head.weight" and kind == "Q4_0":
            own = gguf.GGMLQuantizationType.Q6_K
            data = np.random.default_rng(0).integers(256, size=(288, 210), dtype=np.uint8)
            data[:, 208:] = np.float16([1e-4]).view(np.uint8)
        weight.copy_(torch.from_numpy(gguf.dequantize(data, own).copy()))
        if "q_proj" in name or "k_proj" in name:
            data = data[np.arange(len(data)).reshape(-1, 2, 16).swapaxes(1, 2).ravel()]
        writer.add_tensor(GGUF_NAMES.get_name(name, [".weight"]), data, raw_dtype=own)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def loaded(path, context=64):
    checkpoint = llama.load(str(path))
    return checkpoint, llama.Model(checkpoint.config, llama.upload(checkpoint), 1, context)


def check_agreement(path, theirs, text, count, tolerance):
    """Compares each greedy step's logits, and its token where the margin is twice their error."""
    checkpoint, model = loaded(path)
    prompt = checkpoint.tokenizer.encode(text).ids
    arrays, compute = [], model.logits
    model.logits = lambda *given: arrays.append(compute(*given)) or arrays[-1]
    steps = itertools.islice(llama.generate(model, prompt), count)
    tokens, found = zip(*[(token, arrays[-1].numpy()[0]) for token in steps], strict=True)
    assert len(arrays) == 2
    with torch.no_grad():
        wanted = theirs(torch.tensor([[*prompt, *tokens[:-1]]])).logits[0, -count:].numpy()
    bound = tolerance * wanted.std()
    np.testing.assert_allclose(found, wanted, 0, bound)
    second, first = np.sort(wanted)[:, -2:].T
    is_clear = first - second > 2 * np.abs(found - wanted).max(1)
    assert is_clear.any()
    np.testing.assert_array_equal(np.array(tokens)[is_clear], wanted.argmax(1)[is_clear])
    return checkpoint.tokenizer.decode(list(tokens))


@pytest.mark.parametrize(("dtype", "tolerance"), [("bfloat16", 0.1), ("float32", 1e-4)])
def test_safetensors(tmp_path, dtype, tolerance):
    theirs = saved(small_model(), tmp_path, getattr(torch, dtype))
    check_agreement(tmp_path, theirs, TEXT, 5, tolerance)


def test_a_tied_head_and_llama3s_rotary_embedding(tmp_path):
    rope = ROPE | {"original_max_position_embeddings": 16}
    model = small_model(tie_word_embeddings=True, rope_scaling=rope)
    check_agreement(tmp_path, saved(model, tmp_path, torch.float16), TEXT, 3, 0.02)


@pytest.mark.parametrize("kind", ["Q4_0", "Q8_0", "F16"])
def test_gguf(tmp_path, kind):
    theirs = small_model()
    write_gguf(theirs, tmp_path / "model.gguf", kind)
    check_agreement(tmp_path / "model.gguf", theirs, TEXT, 4, 0.02)


@pytest.mark.parametrize("key", ["llama.rope.scaling.factor", "llama.rope.scale_linear"])
def test_a_factor_alone_scales_the_rotary_embedding(tmp_path, key):
    theirs = small_model(rope_scaling={"type": "linear", "factor": 4.0})
    write_gguf(theirs, tmp_path / "model.gguf", "F16", settings=[(key, 4)])
    check_agreement(tmp_path / "model.gguf", theirs, TEXT, 2, 0.02)


@pytest.mark.parametrize("temperature", [0, 1])
def test_logits_of_nan_give_no_token(tmp_path, temperature):
    model = small_model()
    model.state_dict()["lm_head.weight"][7, 3] = np.nan
    saved(model, tmp_path)
    with pytest.raises(llama.ModelError, match="logits are NaN"):
        next(llama.generate(loaded(tmp_path)[1], [1, 2], temperature))


def test_a_real_model():
    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    try:
        folder = llama.locate(name)
    except OSError:
        pytest.skip("the model hub is out of reach")
    theirs = transformers.AutoModelForCausalLM.from_pretrained(folder).float()
    assert check_agreement(name, theirs, "The capital of France is", 2, 0.1).startswith(" Paris")


def test_gguf_tokenizers(tmp_path):
    write_gguf(small_model(), tmp_path / "model.gguf", "F16")
    tokenizer, text = llama.load(str(tmp_path / "model.gguf")).tokenizer, f"<|end|> {TEXT} 日本"
    assert tokenizer.encode(text).ids == small_tokenizer().encode(text).ids
    pieces = ["<s>", "<0xC3>", "<0xA9>", "▁", "a", "b", "▁a", "ab", "▁ab"]
    fields = {"model": "llama", "tokens": pieces, "bos_token_id": 0}
    fields |= {"scores": [0, 0, 0, -9, -9, -9, -2, -1, -3], "token_type": [3, 6, 6] + [1] * 6}
    tokenizer = llama_gguf.tokenizer_of(fields)
    assert tokenizer.encode("ab aéab").ids == [0, 8, 6, 1, 2, 7]
    assert tokenizer.decode([0, 8, 6, 1, 2, 7]) == " ab aéab"


def test_sampling_follows_the_softmax_of_the_top():
    logits = ocblas.asarray([[0, 2, -9, 1, 0.5]], "f32")
    token, position = ocblas.empty((1, 1), "i32"), ocblas.asarray([[0]], "i32")
    counts = np.zeros(5)
    for _ in range(400):
        llama.SAMPLE(logits=logits, token=token, position=position, temperature=2, k=3, seed=1)
        counts[token.item()] += 1
    wanted = np.exp(np.array([-np.inf, 2, -np.inf, 1, 0.5]) / 2)
    np.testing.assert_allclose(counts / 400, wanted / wanted.sum(), 0.2)


def run(*arguments):
    command = [sys.executable, EXAMPLES / "llama.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_program_prints_text_without_pytorch(tmp_path):
    saved(small_model(), tmp_path)
    checkpoint, model = loaded(tmp_path)
    prompt = checkpoint.tokenizer.encode(TEXT).ids
    tokens = list(itertools.islice(llama.generate(model, prompt), 4))
    code = "import runpy, sys; sys.modules['torch'] = None; sys.path.append(sys.argv.pop(1)); "
    code += "runpy.run_module('llama', run_name='__main__')"
    command = [sys.executable, "-c", code, EXAMPLES, tmp_path, TEXT, "--tokens", "4"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout == checkpoint.tokenizer.decode(tokens).rstrip("\ufffd") + "\n"


def test_damaged_and_unsupported_files_are_named(tmp_path):
    def refusal(path):
        with pytest.raises(llama.ModelError) as caught:
            loaded(path)
        return str(caught.value)

    def changed(file, change):
        folder = shutil.copytree(tmp_path / "good", tmp_path / "bad", dirs_exist_ok=True)
        path = sorted(folder.glob(file))[0]
        path.write_bytes(change(path.read_bytes()))
        return refusal(folder)

    def with_setting(**own):
        return changed("config.json", lambda old: json.dumps(json.loads(old) | own).encode())

    saved(small_model(), tmp_path / "good")
    assert "cut short" in changed("*.safetensors", lambda old: old[:-9])
    assert "damaged" in changed("tokenizer.json", lambda old: old[:99])
    assert "gpt2 model" in with_setting(model_type="gpt2")
    assert "lacks the tensor 2." in with_setting(num_hidden_layers=3)
    assert "and its sizes call for" in with_setting(intermediate_size=64)
    path = tmp_path / "model.gguf"
    write_gguf(small_model(), path, "Q5_0")
    assert "token_embd.weight is of Q5_0" in refusal(path)
    path.write_bytes(path.read_bytes()[:-999])
    assert "cut short" in refusal(path)
    write_gguf(small_model(), path, "Q8_0", "gemma")
    assert "architecture is gemma" in refusal(path)
    write_gguf(small_model(), path, "Q8_0", settings=[("split.count", 2)])
    assert "one part of several" in refusal(path)
    result = run(tmp_path / "none.gguf", "Hello")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "no such file" in result.stderr
