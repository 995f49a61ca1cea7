"""A sentence encoder on ONNX Runtime: all-MiniLM-L6-v2 in 8-bit weights, adapted to tell events apart."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from firstwire.compiled import Floats
from firstwire.errors import UnavailableError
from firstwire.messages.stories import Story
from firstwire.messages.vectors import Annotated, Vector
from firstwire.settings import Settings
from firstwire.state import unpack

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"  # the learned models were fitted to these weights
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
WIDTH = 384
TOKENS = 96
ADAPTER = Path(__file__).with_name("data") / "encoder.adapter"

_LEVELS = 64  # not 127, because pairs of 8-bit products overflow on AVX2


def _fetch(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(REPOSITORY, name, revision=REVISION)
    return cached if isinstance(cached, str) else str(hf_hub_download(REPOSITORY, name, revision=REVISION))


def _adapted(path: str) -> bytes:
    """The model, with each layer's low-rank change added to its weights. So it runs no slower."""
    import onnx
    from onnx.numpy_helper import from_array, to_array

    model = onnx.load(path)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    nodes = {node.name: node for node in model.graph.node}
    for layer, (down, up) in unpack(ADAPTER.read_bytes(), str(ADAPTER)).items():
        if not (node := nodes.get(f"/{layer}/MatMul_quant")):
            raise ValueError(f"{FILES[0]} is damaged, or is not the one from {REPOSITORY}.")
        name = node.input[1]
        levels, steps = stored[name], stored[name.replace("quantized", "scale")]
        weights = to_array(levels) * to_array(steps) + (down.astype(float) @ up).astype(np.float32)
        step = abs(weights).max(axis=0) / _LEVELS
        levels.CopyFrom(from_array(np.rint(weights / step).astype(np.int8), levels.name))
        steps.CopyFrom(from_array(step, steps.name))
    return bytes(model.SerializeToString())


def opening(story: Story) -> str:
    return f"{story.title}. {story.text[: 8 * TOKENS]}".removeprefix(". ")


class Encoder:
    uses_entities = False
    threaded = True

    def __init__(self, settings: Settings) -> None:
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        folder = settings.learned.encoder_folder
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # stories are spread over threads instead
        try:
            model, vocabulary = (str(Path(folder, name)) if folder else _fetch(name) for name in FILES)
            self._session = onnxruntime.InferenceSession(_adapted(model), options, ["CPUExecutionProvider"])
            tokenizer = Tokenizer.from_file(vocabulary)
        except Exception as error:  # the libraries' errors have no narrower base in common
            place = f"loaded from {folder}" if folder else f"downloaded from huggingface.co/{REPOSITORY}"
            raise UnavailableError(
                f"the sentence encoder could not be {place}: {str(error).partition(chr(10))[0]}\n"
                f"Use --profile fast, which needs no download, or set learned.encoder_folder to a folder "
                f"that holds {' and '.join(FILES)}."
            ) from error
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=TOKENS)
        self._tokenizer = tokenizer.compile()
        self._encode_once = lru_cache(maxsize=5000)(self.encode)  # reprints cost nothing

    def encode(self, text: str) -> Floats:
        # One text at a time: 8-bit scales come from the whole batch, so neighbours would change the answer.
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean: Floats = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    def extract(self, story: Annotated) -> Vector:
        return Vector.of_dense(self._encode_once(opening(story.story)))

    def words(self, story: Annotated) -> dict[int, str]:
        return {}
