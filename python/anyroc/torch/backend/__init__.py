"""`torch.compile(model, backend="anyroc")`: Inductor, with our operators in its graphs wherever they are faster."""

import functools
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch._inductor import config, list_mode_options
from torch._inductor.compile_fx import compile_fx
from torch._inductor.custom_graph_pass import CustomGraphPass, get_hash_for_files

from anyroc.library import installed
from anyroc.torch.backend import graphs
from anyroc.torch.backend.masks import drop_masks, pack_operands
from anyroc.torch.backend.norms import fuse_norms
from anyroc.torch.backend.rewrite import rewrite
from anyroc.torch.eager import take_inside_compiled_calls
from anyroc.torch.operator import is_deterministic
from anyroc.torch.operators import rnn


@functools.cache
def _version() -> bytes:
    """Of the package, the library and its settings."""
    settings = sorted(item for item in os.environ.items() if item[0].startswith("ANYROC_"))
    files = [*sorted(Path(__file__).parents[2].rglob("*.py")), installed("lib/libanyroc.so.0")]
    return get_hash_for_files(tuple(map(str, files)), str(settings))


class _Pass(CustomGraphPass):
    """Calls `run(graph, *settings)` after the user's own passes."""

    def __init__(self, earlier: Any, run: Callable[..., None], *settings: object) -> None:
        self._earlier = earlier if isinstance(earlier, list | tuple) else [earlier] if earlier else []
        self._run, self._settings = run, settings

    def __call__(self, graph: torch.fx.Graph) -> None:
        for earlier in self._earlier:
            earlier(graph)
        self._run(graph, *self._settings)

    def uuid(self) -> object:
        """Inductor caches whole graphs under it, and so keeps the choices as it keeps those of its own tuning."""
        earlier = [one.uuid() if isinstance(one, CustomGraphPass) else None for one in self._earlier]
        settings = self._settings, is_deterministic(), torch.get_num_threads()
        return (_version(), settings, earlier) if all(earlier) else None


def compile_graph(
    module: torch.fx.GraphModule, inputs: Sequence[Any], mode: str | None = None, options: dict[str, Any] | None = None
) -> Any:
    """It takes Inductor's modes and options, and `anyroc.force`, `anyroc.fuse_norms` and `anyroc.cuda_graphs`."""
    patches = dict(list_mode_options(mode)) if mode else {}
    patches |= {name.replace("-", "_"): value for name, value in (options or {}).items()}
    is_forced = patches.pop("anyroc.force", False)
    is_on_gpu = any(isinstance(one, torch.Tensor) and one.is_cuda for one in inputs)
    # Inductor's own norms are slow on the CPU alone.
    if patches.pop("anyroc.fuse_norms", not is_on_gpu):
        fuse_norms(module.graph)
    pack_operands(module.graph)
    module.recompile()
    for name, *own in (
        ("joint_custom_pre_pass", drop_masks),
        ("post_grad_custom_pre_pass", rewrite, is_forced, not torch.is_grad_enabled()),
    ):
        patches[name] = _Pass(patches.get(name, getattr(config, name)), *own)
    has_chosen = "triton.cudagraphs" in patches or config.triton.cudagraphs or "cudagraphs" in (mode or "")
    if not (patches.pop("anyroc.cuda_graphs", not torch.version.hip) and is_on_gpu) or has_chosen:
        return compile_fx(module, inputs, config_patches=patches)
    # That cache would pass `graphs.compile_inner` by. Inductor's own still serves.
    with torch._functorch.config.patch(enable_autograd_cache=False, enable_remote_autograd_cache=False):
        return compile_fx(module, inputs, graphs.compile_inner, config_patches=patches)


take_inside_compiled_calls(rnn.OPERATORS, compile_graph)
