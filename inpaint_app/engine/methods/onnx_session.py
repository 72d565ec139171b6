"""Running a stranger's ONNX file: it reads no other file, has bounded memory, and can be cancelled."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path
from typing import Any

import onnx
import onnxruntime as ort
from google.protobuf.message import DecodeError, Message

from inpaint_app.engine.arrays import Array
from inpaint_app.engine.methods.foreign import WeightsError
from inpaint_app.engine.threads import thread_count

# For the tensors of one call.
MOST_MEMORY = 4 * 2**30
# For one call. A graph can loop for ever.
MOST_SECONDS = 600


def _parts(message: Message) -> Iterator[Message]:
    """All that it holds, however deep: tensors also lie in attributes, subgraphs and functions."""
    yield message
    for field in message.DESCRIPTOR.fields:
        if field.message_type is None:
            continue
        value = getattr(message, field.name)
        for part in [value] * message.HasField(field.name) if isinstance(value, Message) else value:
            yield from _parts(part)


def _check_closed(data: bytes) -> None:
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError as error:
        raise WeightsError("It is damaged or cut short.") from error
    for part in _parts(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location == part.EXTERNAL):
            raise WeightsError("It keeps tensors in other files, which are never read. Save it as a single file.")
        # Some of the runtime's own operators open files. Exporters also name their local functions by domain.
        if isinstance(part, onnx.NodeProto) and part.domain.startswith(("com.", "org.")):
            raise WeightsError(f"It uses “{part.domain[:40]}.{part.op_type[:40]}”, which is not standard ONNX.")


@cache
def _bound_memory() -> None:
    arena = ort.OrtMemoryInfo("Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT)
    ort.create_and_register_allocator(arena, ort.OrtArenaCfg({"max_mem": MOST_MEMORY}))


class Session:
    def __init__(self, path: Path) -> None:
        _check_closed(data := path.read_bytes())
        _bound_memory()
        options = ort.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = thread_count(), 4
        options.add_session_config_entry("session.load_model_format", "ONNX")
        options.add_session_config_entry("session.use_env_allocators", "1")
        cuda = [each for each in ort.get_available_providers() if each == "CUDAExecutionProvider"]
        try:
            # Folding constants would run part of the graph now, outside those bounds.
            self._session = ort.InferenceSession(
                data,
                options,
                [*cuda, "CPUExecutionProvider"],
                disabled_optimizers=["ConstantFolding"],
                enable_fallback=0,
            )
        except Exception as error:  # The runtime's errors share no base class.
            raise WeightsError(f"ONNX Runtime cannot load it: {_last_words(error)}") from error
        self.device = "cuda" if "CUDAExecutionProvider" in self._session.get_providers() else "cpu"
        self.inputs: list[Any] = self._session.get_inputs()

    def run(self, feed: dict[str, Array], waiting: Callable[[], None]) -> Any:
        """Its first output. `waiting` is called meanwhile, and may raise to cancel."""
        options = ort.RunOptions()
        options.log_severity_level = 4
        with ThreadPoolExecutor(1) as pool:
            call = pool.submit(self._session.run, None, feed, options)
            try:
                for _ in range(4 * MOST_SECONDS):
                    waiting()
                    if wait([call], 0.25).done:
                        break
                else:
                    raise WeightsError(f"It did not finish one window in {MOST_SECONDS} s.")
            finally:
                options.terminate = True
        if error := call.exception():
            raise WeightsError(f"ONNX Runtime cannot run it: {_last_words(error)}") from error
        return call.result()[0]


def _last_words(error: BaseException) -> str:
    """The cause comes last, after the runtime's own source paths."""
    text = " ".join(str(error).split())
    return text if len(text) < 200 else "…" + text[-200:]
