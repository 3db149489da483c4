"""Weights that never change, which the library packs once."""

import weakref

from torch import Tensor

from anyroc.calls import View, describe
from anyroc.library import Object, library
from anyroc.torch.devices import handle_for
from anyroc.torch.plan import Apply

_prepared: dict[tuple[int, View], Object] = {}


def prepare(w: Tensor, layout: View) -> Apply:
    """Its result stands for the `anyroc_weights_t` of each call's `w`, which lasts as long as the tensor's storage."""

    def token(w: Tensor) -> int | None:
        if (weights := _prepared.get(key := (w.data_ptr(), layout))) is None:
            arguments = describe(layout), w.data_ptr()
            weights = Object(library(), "create_weights", "destroy_weights", *arguments, handle=handle_for(w))
            weights = _prepared.setdefault(key, weights)
            weakref.finalize(w.untyped_storage(), _prepared.pop, key, None).atexit = False
        return weights.token

    return Apply(w.new_empty(0), token, w)
