import torch

from inpaint_app.engine.threads import thread_count


def best_device() -> str:
    """CUDA when there is one. Otherwise the CPU, held to the engine's thread budget."""
    torch.set_num_threads(thread_count())
    return "cuda" if torch.cuda.is_available() else "cpu"


def has_bfloat16(device: torch.device) -> bool:
    """In hardware. Emulated, it is many times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))
