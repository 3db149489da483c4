"""`torch.compile(model, backend="anyroc")`: Inductor, with our operators in its graphs wherever they are faster."""

from collections.abc import Sequence
from typing import Any

import torch
from torch._inductor import config, list_mode_options
from torch._inductor.compile_fx import compile_fx
from torch._inductor.custom_graph_pass import CustomGraphPass

from anyroc.torch.backend.rewrite import rewrite


class _Pass(CustomGraphPass):
    def __init__(self, earlier: Any, is_forced: bool) -> None:
        self._earlier = earlier if isinstance(earlier, list | tuple) else [earlier] if earlier else []
        self._is_forced, self._is_inference = is_forced, not torch.is_grad_enabled()

    def __call__(self, graph: torch.fx.Graph) -> None:
        for earlier in self._earlier:
            earlier(graph)
        rewrite(graph, self._is_forced, self._is_inference)

    def uuid(self) -> None:
        """The result depends on timing, so Inductor must not cache the graph. It still caches its kernels."""


def compile_graph(
    module: torch.fx.GraphModule, inputs: Sequence[Any], mode: str | None = None, options: dict[str, Any] | None = None
) -> Any:
    """It takes Inductor's modes and options, and the option `anyroc.force`, which is as in `enable`."""
    patches = dict(list_mode_options(mode)) if mode else {}
    patches |= {name.replace("-", "_"): value for name, value in (options or {}).items()}
    is_forced = patches.pop("anyroc.force", False)
    earlier = patches.get("post_grad_custom_pre_pass", config.post_grad_custom_pre_pass)
    patches["post_grad_custom_pre_pass"] = _Pass(earlier, is_forced)
    return compile_fx(module, inputs, config_patches=patches)
