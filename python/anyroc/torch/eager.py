"""Puts the operators into PyTorch's dispatcher, and takes them out again.

They go in at the BackendSelect key, which every call passes just before its device's kernel, and after autograd,
autocast, vmap and tensor subclasses have had their turns. PyTorch's own kernels stay registered, so falling back is a
plain redispatch, which releases the GIL. The `shortcuts` in front of its Python functions are switched with them.
"""

import contextlib
import functools
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterator
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet
from torch._C._dynamo.eval_frame import get_eval_frame_callback

from anyroc.library import library
from anyroc.torch._native import KeyedRouter, Router, Shortcuts, hook
from anyroc.torch.choice import Chooser
from anyroc.torch.dynamo import backend_of, hidden_from_dynamo
from anyroc.torch.operator import Operator
from anyroc.torch.operators import OPERATORS
from anyroc.torch.operators.composite import aten_operator, decomposition
from anyroc.torch.review import Review
from anyroc.torch.shortcuts.choice import ShortcutChooser
from anyroc.torch.shortcuts.functions import FUNCTIONS, Function

_BACKENDS = {"cpu": (DispatchKey.CPU, DispatchKey.AutogradCPU), "cuda": (DispatchKey.CUDA, DispatchKey.AutogradCUDA)}
_BELOW = torch._C._dispatch_keyset_full_after(DispatchKey.BackendSelect)

_lock = threading.RLock()
_registered: dict[Operator, tuple[Callable[..., Any], torch.library.Library]] = {}
# The kernels that are in the dispatcher while anyroc is off.
_standing: dict[Operator, Callable[..., Any]] = {}
# A kernel may be withdrawn in the middle of its own call, and must outlive that.
_recently_withdrawn: deque[object] = deque(maxlen=len(OPERATORS))
# `None` while anyroc is off, and otherwise whether it is forced.
_force: bool | None = None


@functools.cache
def _kernel(operator: Operator, force: bool) -> KeyedRouter:
    """It is kept, and its choices with it, while anyroc is off."""
    redispatch = aten_operator(operator.name)._handle.redispatch_boxed
    whole = decomposition(operator.name) if operator.trains else None
    routers: list[tuple[int, Router]] = []
    for kind, (backend, autograd) in _BACKENDS.items():
        if kind == "cpu" or not operator.is_cpu_only:
            theirs = whole or functools.partial(redispatch, DispatchKeySet(backend))
            router = Chooser(operator, kind, theirs, force, None if force else _review).router
            keys = DispatchKeySet(backend).add(DispatchKey.BackendSelect)
            # A GPU's call may have its lengths or its seed on the CPU.
            for own in (keys, keys.add(DispatchKey.CPU)):
                routers += (own.raw_repr(), router), (own.add(autograd).raw_repr(), router)

    @hidden_from_dynamo
    def special(keys: DispatchKeySet, *args: Any, **kwargs: Any) -> Any:
        """Any other set of keys means a sparse, meta, wrapped or otherwise special tensor."""
        return whole(*args, **kwargs) if whole else redispatch(keys & _BELOW, *args, **kwargs)

    return KeyedRouter(routers, special)


def _register_all_but(absent: Collection[Operator]) -> None:
    with _lock:
        for operator in OPERATORS:
            enabled = None if _force is None or operator in absent else _kernel(operator, _force)
            wanted, (present, own) = enabled or _standing.get(operator), _registered.get(operator, (None, None))
            if own and present is not wanted:
                _recently_withdrawn.append(torch.library.get_kernel(aten_operator(operator.name), "BackendSelect"))
                _registered.pop(operator)[1]._destroy()
            if wanted and present is not wanted:
                _registered[operator] = wanted, (own := torch.library.Library("aten", "IMPL"))
                autograd = ["AutogradCPU", "AutogradCUDA"][: 1 if operator.is_cpu_only else 2]
                for key in ["BackendSelect", *(autograd if operator.trains else [])]:
                    own.impl(operator.name, wanted, key, with_keyset=True)


_review = Review(_register_all_but)


@functools.cache
def _shortcuts(function: Function, force: bool) -> Shortcuts:
    return ShortcutChooser(function, None if force else _review).shortcuts


def _switch(force: bool | None) -> bool | None:
    """Gives the state before."""
    global _force
    with _lock:
        if force is not None:
            library()
        before, _force = _force, force
        _register_all_but(())
        for function in FUNCTIONS:
            hook(function.built_in, None if force is None else _shortcuts(function, force))
        _review.begin()
        return before


def take_inside_compiled_calls(operators: Collection[Operator], backend: Callable[..., Any]) -> None:
    """For composite operators that Dynamo leaves to eager mode: they are on whenever a call has this back end."""

    def kernel_for(operator: Operator) -> Callable[..., Any]:
        ours, whole = _kernel(operator, False), decomposition(operator.name)

        def kernel(keys: DispatchKeySet, *args: Any) -> Any:
            is_ours = backend_of(get_eval_frame_callback()) is backend
            return ours(keys, *args) if is_ours else whole(*args)

        return hidden_from_dynamo(kernel, callees=False)

    with _lock:
        _standing.update({operator: kernel_for(operator) for operator in operators})
        _switch(_force)


def enable(*, force: bool = False) -> None:
    """Runs PyTorch's operators on anyroc wherever that is faster, in all threads.

    With `force`, anyroc takes every call that it can, and nothing is timed. Switch while no other thread is in PyTorch.
    """
    _switch(bool(force))


def disable() -> None:
    """Leaves PyTorch as it was before `enable`."""
    _switch(None)


def is_enabled() -> bool:
    return _force is not None


@contextlib.contextmanager
def enabled(*, force: bool = False) -> Iterator[None]:
    """`enable` for a block, or for a function as its decorator."""
    before = _switch(bool(force))
    try:
        yield
    finally:
        _switch(before)
