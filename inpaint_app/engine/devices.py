import torch

from inpaint_app.engine.threads import thread_count


def best_device() -> str:
    """CUDA when there is one. Otherwise the CPU, held to the engine's thread budget."""
    torch.set_num_threads(thread_count())
    return "cuda" if torch.cuda.is_available() else "cpu"
