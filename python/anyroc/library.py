"""The C interface, through ctypes. Functions go by their names without the `anyroc_` prefix."""

import ctypes as C
import functools
import operator
import os
import sys
import weakref
from collections.abc import Sequence
from enum import Enum
from pathlib import Path
from typing import Any


class Error(RuntimeError):
    """A call that the library refused, with the message of `anyroc_last_error`."""


class Late(Enum):
    """Stands in `Library.bind` for an argument that each call gives."""

    HANDLE = 0
    POINTER = 1
    NULL = 2
    DOUBLE = 3


def installed(name: str) -> Path:
    """A file of `dist/`, which a wheel has inside the package and a checkout two folders above it."""
    package = Path(__file__).resolve().parent
    for path in (package / "_dist" / name, package.parent.parent / "dist" / name):
        if path.exists():
            return path
    raise Error(f"{name} is missing: install the package with pip, or run make in its checkout")


def environment_hint() -> dict[str, str]:
    """Leads the library to the vendors' packages of an environment that was not activated."""
    return {} if "VIRTUAL_ENV" in os.environ else {"VIRTUAL_ENV": sys.prefix}


def ints(values: Sequence[int]) -> "C.Array[C.c_int]":
    if not all(-(2**31) <= value < 2**31 for value in values):
        raise Error(f"{max(values, key=abs)} does not fit a C int")
    return (C.c_int * len(values))(*values)


def _type_of(argument: object) -> Any:
    if argument is Late.DOUBLE or isinstance(argument, float):
        return C.c_double
    # On 64-bit Linux every integer argument takes a whole register or stack slot, as a pointer does.
    return type(argument) if isinstance(argument, C._SimpleCData) else C.c_void_p


class Object:
    """A handle or a descriptor, which is destroyed with its last reference."""

    def __init__(self, library: "Library", create: str, destroy: str, *arguments: object, handle: int = 0) -> None:
        """A `handle` comes before the argument that receives the object."""
        made = C.c_void_p()
        library.call(create, *([handle] if handle else []), C.byref(made), *arguments)
        self.token = made.value
        weakref.finalize(self, library.bind(destroy, self.token)).atexit = False


def _plain(argument: Any) -> object:
    """A pointer as its address, which ctypes passes in a quarter of the time."""
    if isinstance(argument, Object):
        return argument.token
    is_number = argument is None or isinstance(argument, int | float | Late | C._SimpleCData)
    return argument if is_number else C.cast(argument, C.c_void_p).value


class Call:
    """A function with its arguments converted once. It takes the `Late` ones in order, and raises `Error` if refused."""

    __slots__ = ("_kept", "_last_error", "_order", "fixed", "function", "late")

    def __init__(self, dll: C.CDLL, name: str, arguments: Sequence[object]) -> None:
        self.function = C.CFUNCTYPE(C.c_int, *map(_type_of, arguments))((f"anyroc_{name}", dll))
        self._last_error = dll.anyroc_last_error
        self._kept = arguments
        self.fixed = tuple(map(_plain, arguments))
        self.late = [one for one in arguments if isinstance(one, Late)]
        following = iter(range(len(arguments), 2 * len(arguments)))
        places = [next(following) if isinstance(one, Late) else at for at, one in enumerate(arguments)]
        self._order = operator.itemgetter(*places) if self.late and len(places) > 1 else None

    def __call__(self, *late: object) -> None:
        if self.function(*(self._order(self.fixed + late) if self._order else late or self.fixed)):
            self.fail()

    def fail(self) -> None:
        raise Error(self._last_error().decode())

    def dry_run(self, handle: int) -> None:
        """Makes the plan on a handle in a dry run, where any aligned addresses will do."""
        values = {Late.HANDLE: handle, Late.NULL: None, Late.DOUBLE: 0.0}
        self(*(values.get(kind, (at + 1) << 42) for at, kind in enumerate(self.late)))


class Library:
    """Integers and addresses pass as `int`, doubles as `float`, null as `None`, and the rest as ctypes objects."""

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self.dll = C.CDLL(os.path.abspath(path or installed("lib/libanyroc.so.0")))
        self.dll.anyroc_last_error.restype = C.c_char_p
        # The first call reads the settings.
        hint = environment_hint()
        os.environ.update(hint)
        try:
            self.handle("cpu")
        finally:
            for name in hint:
                del os.environ[name]

    def bind(self, name: str, *arguments: object) -> Call:
        return Call(self.dll, name, arguments)

    def call(self, name: str, *arguments: object) -> None:
        self.bind(name, *arguments)()

    def create(self, name: str, *arguments: object) -> C.c_void_p:
        """The result of a function whose first argument receives one. The caller owns it."""
        made = C.c_void_p()
        self.call(name, C.byref(made), *arguments)
        return made

    def handle(self, backend: str, device: int = 0, stream: int = 0) -> Object:
        """A MIOpen handle on "cpu", "cuda" or "rocm"."""
        return Object(self, "create_handle", "miopenDestroy", backend.encode(), device, stream)

    def descriptor(self, kind: str) -> Object:
        """A new `miopen<kind>Descriptor_t`."""
        return Object(self, f"miopenCreate{kind}Descriptor", f"miopenDestroy{kind}Descriptor")


@functools.cache
def library() -> Library:
    """The package's own copy."""
    return Library()
