import numpy as np
import onnx
import pytest
from onnx.numpy_helper import to_array

from firstwire.errors import UnavailableError
from firstwire.representations import encoder
from firstwire.settings import Settings
from firstwire.state import unpack


def weights_of(model):
    stored = {tensor.name: to_array(tensor) for tensor in model.graph.initializer}
    layers = {}
    for node in model.graph.node:
        if node.op_type == "MatMulInteger":
            levels, step = stored[node.input[1]], stored[node.input[1].replace("quantized", "scale")]
            assert not stored[node.input[3]].any(), "the levels are taken to centre on 0"
            layers[node.name.removeprefix("/").removesuffix("/MatMul_quant")] = levels * step, step
    return layers


def test_every_layer_takes_its_change_to_within_rounding():
    path = encoder._fetch(encoder.FILES[0])
    before, after = weights_of(onnx.load(path)), weights_of(onnx.load_from_string(encoder._adapted(path)))
    changes = unpack(encoder.ADAPTER.read_bytes())
    assert changes.keys() == before.keys()
    for layer, (down, up) in changes.items():
        (old, _), (new, step) = before[layer], after[layer]
        change = down.astype(np.float32) @ up.astype(np.float32)
        assert (abs(change) > step).any()
        assert (abs(new - old - change) <= 0.501 * step).all()


def test_an_empty_model_file_is_called_damaged(tmp_path):
    (tmp_path / "onnx").mkdir()
    (tmp_path / encoder.FILES[0]).touch()
    with pytest.raises(UnavailableError, match=r"model_quantized\.onnx is damaged"):
        encoder.Encoder(Settings.of("accurate", {"learned.encoder_folder": str(tmp_path)}))
