"""The part that every call passes through. Its source is in python/native."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

class Counter:
    calls: int

class Router:
    """Makes a call's signature, and calls the function that was added for it. `settings` has:

    - `ignored`, the places of arguments that are no part of the signature, or `describe`, which gives what is;
    - `flags` and `switches`, functions of a tensor and of nothing, whose answers are part of it too;
    - `f32_switches`, which count only where a tensor is f32;
    - `singletons`, the classes whose objects are known by their addresses;
    - `meet`, for a signature without a route, and `recover`, for an exception;
    - `watch`, which may be a counter that each call with a tally lowers, and a function to call at 0.
    """

    def __init__(self, settings: object) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...
    def __len__(self) -> int: ...
    def add(self, key: bytes, run: Callable[..., Any], count: Counter, tally: Counter | None) -> None: ...
    def clear(self) -> None: ...

class KeyedRouter:
    """Picks a router by the dispatch keys in its first argument. `other` takes the calls that none is listed for."""

    def __init__(self, routers: Sequence[tuple[int, Router]], other: Callable[..., Any]) -> None: ...
    def __call__(self, keys: Any, *args: Any, **kwargs: Any) -> Any: ...

class Shortcuts:
    """The routes of one Python function's calls. `settings` has:

    - `classes`, one of which each tensor must have, and `conditions`, pairs of a function and the answer it must give;
    - `switch`, whose answer is part of a signature, and `singletons` and `watch`, as for a `Router`;
    - `meet`, for the second call of a signature that no route takes. From the key, the number of such calls, `args` and
      `kwargs`, it gives how many more may pass before the next meeting.
    """

    def __init__(self, settings: object) -> None: ...
    def add(self, key: bytes, route: object) -> None:
        """The route has `conditions`, a `count`, and two functions of the call's tensors: `guard` and `run`.

        If `run` gives a tuple, its first item is the result. If it raises an exception, the call goes the usual way.
        """

    def close(self, key: bytes) -> None:
        """The signature goes the usual way from now on."""

class Node:
    """The methods of an `autograd.Function`. `settings` has:

    - `forward`, a `Replay` that gives this many `outputs` and then what to save, and `backward`, one of dy and that;
    - `weight`, the place of a parameter that it casts, and `give_way`, which is called if one is cast too often;
    - `conditions`, `dy_class`, `dy_lengths`, `dy_strides` and the test `is_lazy`, which say when `backward` may run;
    - its `count`, and `unusual_backward`, which otherwise gets the context, the saved tensors and the gradients.
    """

    def __init__(self, settings: object) -> None: ...
    def forward(self, context: Any, *tensors: Any) -> Any: ...
    def backward(self, context: Any, *gradients: Any) -> Any: ...

def hook(function: object, shortcuts: Shortcuts | None) -> None:
    """Has a built-in function try these first, or no more."""

class Replay:
    """Runs steps on the handle `handles[current()]`. It trusts its arguments to have the signature that was planned."""

    def __init__(
        self,
        constants: Sequence[object],
        steps: Sequence[object],
        results: int | Sequence[int],
        handles: Mapping[int, int],
        current: Callable[[], int],
    ) -> None: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

def scratch_allocator(functions: Sequence[int], kind: Sequence[int]) -> list[int]:
    """The arguments of `anyroc_set_scratch_allocator` after the handle.

    `functions` are the addresses of `aoti_torch_empty_strided`, `_get_data_ptr` and `_delete_tensor_object`, and `kind`
    the first one's type of a byte, kind of device and device.
    """
