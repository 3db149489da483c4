"""anyroc beside the rest of PyTorch, and the choice between the two."""

import gc
import io
import sys
import threading
import time
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest
import torch
import torch.nn.functional as F
from support import compare, needs_gpu, ran, reasons, run_python
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

import anyroc.torch
from anyroc.torch.choice import Chooser
from anyroc.torch.operator import Operator
from anyroc.torch.plan import Plan


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 8, 3, bias=False), nn.GroupNorm(2, 8), nn.AvgPool2d(2), nn.Flatten(2)
        )
        self.gru, self.norm, self.head = nn.GRU(9, 6, batch_first=True), nn.RMSNorm(6), nn.Linear(6, 5)

    def forward(self, x: Tensor) -> Tensor:
        return self.head(self.norm(self.gru(self.features(x))[0])).log_softmax(-1)


def network_and_input(device: str) -> tuple[Any, dict[str, Tensor], Tensor]:
    network = Network().to(device)

    def run(state: dict[str, Tensor], x: Tensor) -> Tensor:
        return torch.func.functional_call(network, state, (x,))

    return run, dict(network.named_parameters()), torch.randn(4, 3, 8, 8, device=device, requires_grad=True)


def test_switching() -> None:
    a = torch.randn(3, 3)
    before = torch._C._dispatch_dump_table("aten::mm")
    with anyroc.torch.enabled(force=True):
        with anyroc.torch.enabled():
            a.long() @ a.long()
        a @ a
        assert anyroc.torch.is_enabled()
    a @ a
    assert torch._C._dispatch_dump_table("aten::mm") == before
    anyroc.torch.report(file=(text := io.StringIO()), reset=True)
    assert text.getvalue().splitlines()[1].split(None, 4) == ["mm", "cpu", "1", "1", "the type is int64"]
    assert not anyroc.torch.counts()


def test_the_librarys_own_log_shows_its_solvers() -> None:
    script = """if True:
        import torch, anyroc.torch
        anyroc.torch.enable(force=True)
        torch.nn.Conv2d(8, 8, 3)(torch.randn(2, 8, 9, 9, requires_grad=True)).sum().backward()
    """
    log = run_python("-c", script, ANYROC_LOG="1").stderr
    assert all(f"direction: {direction}" in log for direction in ("Forward", "BackwardData", "BackwardWeights")), log


def sleeper(ours: float, theirs: float) -> tuple[Chooser, list[str]]:
    """A chooser between two kernels that take these times, and the list of those that ran."""
    calls = []

    def kernel(name: str, seconds: float) -> Any:
        def run(*args: Any) -> Any:
            calls.append(name)
            time.sleep(seconds)
            return args[-1]

        return run

    operator = Operator("sleep", lambda *_: Plan(kernel("ours", ours), []))
    return Chooser(operator, "cpu", kernel("theirs", theirs), is_forced=False), calls


@pytest.mark.parametrize(("ours", "winner"), [(0.0, "ours"), (0.02, "theirs")])
def test_the_faster_kernel_is_kept(ours: float, winner: str) -> None:
    (choose, calls), x = sleeper(ours, 0.005), torch.empty(5000)
    choose.router(x)
    calls.clear()
    choose.router(x)
    assert calls == [winner]


def test_changing_shapes_are_not_timed_and_are_planned_once_that_pays() -> None:
    choose, calls = sleeper(0.02, 0.035)
    for length in (5001, 5002):
        choose.router(torch.empty(length))
    calls.clear()
    for length in range(5003, 5007):
        choose.router(torch.empty(length))
    assert calls == ["theirs"] * 4 and "its shapes keep changing" in reasons("sleep")
    for _ in range(8):
        choose.router(torch.empty(5006))
    assert calls[-1] == "ours" and len(calls) == 4 + 8 + 1


def test_a_known_signature_runs_no_python() -> None:
    x, w = torch.randn(2, 4, 8, 8), torch.randn(4, 4, 3, 3)
    frames: list[str] = []
    with anyroc.torch.enabled(force=True):
        for profile in (
            None,
            None,
            lambda frame, event, _: frames.append(frame.f_code.co_name) if event == "call" else None,
        ):
            sys.setprofile(profile)
            torch.addmm(w[0, 0], w[0, 1], w[0, 2], alpha=2), torch.conv2d(x, w), w[0, 0].long().mm(w[0, 0].long())
            sys.setprofile(None)
    assert not frames and ran() == {"addmm", "convolution", "conv2d"} and reasons("mm") == {"the type is int64"}


def test_a_plan_does_not_remember_that_two_arguments_were_one() -> None:
    a, b = torch.randn(2, 7, 7).unbind()
    with anyroc.torch.enabled(force=True):
        products = a @ a, a @ b
    torch.testing.assert_close(products, (a @ a, a @ b))


def test_an_operator_that_does_not_pay_is_withdrawn_until_the_model_changes() -> None:
    def is_in(name: str) -> bool:
        return torch._C._dispatch_has_kernel_for_dispatch_key(f"aten::{name}", "BackendSelect")

    a = torch.ones(2, 2, dtype=torch.long)
    with anyroc.torch.enabled():
        for step in range(1500):
            y = a @ a if step % 7 else a.double().softmax(1)
        assert not is_in("mm") and is_in("_softmax") and any("withdrawn" in f"{one}" for one in reasons("mm"))
        assert torch.equal(y, a @ a)
        torch.randn(3, 5, dtype=torch.float64).softmax(0)
        assert is_in("mm")


def test_determinism_times_nothing() -> None:
    choose, calls = sleeper(0.01, 0)
    torch.use_deterministic_algorithms(True)
    try:
        choose.router(torch.empty(5000))
        choose.operator = replace(choose.operator, favoured=())
        choose.router(torch.empty(6000))
    finally:
        torch.use_deterministic_algorithms(False)
    assert calls == ["theirs", "ours", "theirs"]


def test_timing_leaves_no_trace(device: str) -> None:
    """Running statistics move once, hooks fire once, and no tensor is kept."""
    size = 32 if device == "cpu" else 512
    norm, lstm = nn.BatchNorm1d(size, device=device), nn.LSTM(size, 16, device=device)
    fired: list[Tensor] = []
    lstm.weight_hh_l0.register_hook(fired.append)
    x = torch.randn(size * 8, size, device=device, requires_grad=True)
    with anyroc.torch.enabled():
        y = norm(x)
        lstm(y.view(8, size, size))[0].sum().backward()
    torch.testing.assert_close(norm.running_mean, 0.1 * x.mean(0))
    assert len(fired) == 1 and reasons("lstm.input") <= {None, "PyTorch is as fast"}
    watched = [weakref.ref(tensor) for tensor in (x, y)]
    del x, y
    gc.collect()
    assert [watch() for watch in watched] == [None, None]


def test_plans_keep_no_tensors(device: str) -> None:
    def live() -> int:
        gc.collect()
        return sum(type(one) in (Tensor, nn.Parameter) for one in gc.get_objects())

    def step() -> None:
        x = torch.randn(3, 3, 8, 8, device=device, requires_grad=True)
        y = Network().to(device)(F.max_pool2d(nn.BatchNorm2d(3, device=device)(x), 1))
        y = F.scaled_dot_product_attention(*[F.layer_norm(y, [5]).repeat(1, 1, 8)[None]] * 3)[0]
        F.ctc_loss(y, torch.ones(8, 1, dtype=torch.long), [3] * 8, [1] * 8).backward()

    before = live()
    with anyroc.torch.enabled(force=True):
        step()
    assert live() == before and len(ran()) > 12


@pytest.mark.parametrize("force", [False, True])
def test_planning_leaves_no_tensor_to_the_garbage_collector(device: str, force: bool) -> None:
    """Memory would stay taken, and Inductor's CUDA graphs refuse a tensor that only a collection frees."""
    x, w = torch.randn(3, 5, 7, 11, device=device), torch.randn(5, 5, 1, 2, device=device)
    gc.disable()
    try:
        with anyroc.torch.enabled(force=force):
            for _ in range(2):
                F.batch_norm(F.conv2d(x, w), None, None, training=True), F.max_pool2d(x, 2, dilation=2)
        watched = [weakref.ref(tensor.untyped_storage()) for tensor in (x, w)]
        del x, w
        assert [watch() for watch in watched] == [None, None]
    finally:
        gc.enable()


def test_double_backward() -> None:
    run, state, x = network_and_input("cpu")
    compare(lambda state, x: torch.autograd.grad(run(state, x).square().sum(), x, create_graph=True), state, x)
    assert {"gru.input", "rms_norm", "convolution_backward"} <= ran()


def test_vmap_and_forward_mode(device: str) -> None:
    w, x = torch.randn(4, 3, 3, 3, device=device), torch.randn(5, 2, 3, 8, 8, device=device)

    def loss(w: Tensor, x: Tensor) -> Tensor:
        return F.rms_norm(F.max_pool2d(F.conv2d(x, w), 2), [3]).softmax(1).square().sum()

    compare(torch.vmap(torch.func.grad(loss), (None, 0)), w, x)
    compare(lambda w, x: torch.func.jvp(loss, (w, x), (w, x)), w, x[0])
    assert {"convolution", "convolution_backward"} <= ran()


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpoints(device: str, use_reentrant: bool) -> None:
    network, x = Network().to(device), torch.randn(4, 3, 8, 8, device=device, requires_grad=True)
    (expected,) = torch.autograd.grad(network(x)[..., 0].sum(), x)
    with anyroc.torch.enabled(force=True):
        checkpoint(network, x, use_reentrant=use_reentrant)[..., 0].sum().backward()
    torch.testing.assert_close(x.grad, expected)


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_a_checkpoint_gets_the_same_dropout_again(device: str, use_reentrant: bool) -> None:
    def attend(x: Tensor) -> Tensor:
        return F.scaled_dot_product_attention(x, x, x, dropout_p=0.3).square().sum()

    x, gradients = torch.randn(1, 2, 11 + use_reentrant, 8, device=device, requires_grad=True), []
    with anyroc.torch.enabled():
        for loss in (lambda x: checkpoint(attend, x, use_reentrant=use_reentrant), attend):
            torch.manual_seed(5)
            loss(x).backward()
            gradients.append(x.grad)
            x.grad = None
    assert torch.equal(*gradients) and "scaled_dot_product_attention" in ran()


def test_inference_mode_and_autocast(device: str) -> None:
    run, state, x = network_and_input(device)
    compare(torch.inference_mode()(run), state, x)
    assert {"gru.input", "conv2d", "linear"} <= ran()
    with torch.autocast(device, torch.bfloat16):
        compare(F.conv2d, x, state["features.0.weight"])
        compare(F.linear, x, torch.randn(4, 8, device=device, requires_grad=True))


def test_other_kinds_of_tensor_pass_through() -> None:
    a = torch.randn(4, 4)
    with anyroc.torch.enabled(force=True):
        torch.testing.assert_close(torch.mm(a.to_sparse(), a), torch.mm(a.double(), a.double()).float())
        assert torch.mm(a.to("meta"), a.to("meta")).is_meta
        assert torch.mm(a.long(), a.long()).dtype == torch.long
        assert torch.equal(a.to_mkldnn().clone().to_dense(), a)
        torch.testing.assert_close(torch.jit.trace(F.linear, (a, a))(a + 1, a), (a + 1) @ a.T)
    assert reasons("mm") == {None, "the type is int64"}


def test_threads_are_pytorchs() -> None:
    a, before, results = torch.randn(300, 300), torch.get_num_threads(), []
    expected = a.double() @ a.double()
    try:
        with anyroc.torch.enabled(force=True):
            for count in (3, 1, 2):
                torch.set_num_threads(count)
                callers = [threading.Thread(target=lambda: results.append(a @ a)) for _ in range(3)]
                for step in ("start", "join"):
                    for caller in callers:
                        getattr(caller, step)()
    finally:
        torch.set_num_threads(before)
    torch.testing.assert_close(torch.stack(results).double(), expected.expand(9, -1, -1), atol=1e-4, rtol=0)
    # The NumPy layer may have started the library's own threads here, so a new process shows that PyTorch's are used.
    script = """if True:
        import glob, torch, anyroc.torch
        torch.set_num_threads(3)
        anyroc.torch.enable(force=True)
        torch.randn(400, 400) @ torch.randn(400, 400)
        print(anyroc.torch.counts(), *[open(name).read() for name in glob.glob("/proc/self/task/*/comm")])
    """
    names = run_python("-c", script).stdout
    assert "reason=None" in names and "anyroc-" not in names


def test_data_loaders_and_ddp(tmp_path: Path) -> None:
    assert (
        run_python(str(Path(__file__).with_name("two_ranks.py")), str(tmp_path / "store")).stdout.count("agrees") == 2
    )


@needs_gpu
def test_streams_graphs_and_the_cpu_together() -> None:
    a, w = torch.randn(512, 512, device="cuda"), torch.randn(16, 16, 3, 3, device="cuda")

    def work() -> Tensor:
        return F.conv2d((a @ a).view(4, 16, 64, 64), w).softmax(1)

    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with anyroc.torch.enabled(force=True):
        work()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(50_000_000)
            a.mul_(0.1)
            late = work()
        stream.synchronize()
        first, on_cpu = a.clone(), a.cpu() @ a.cpu()
        with torch.cuda.graph(graph):
            replayed = work()
        assert reasons("convolution") == {None}
    a.mul_(0.5)
    graph.replay()
    torch.testing.assert_close(replayed, work(), atol=1e-4, rtol=1e-4)
    a.copy_(first)
    torch.testing.assert_close(late, work(), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(on_cpu.cuda(), a @ a, atol=1e-4, rtol=1e-4)
    assert {row.device for row in anyroc.torch.counts() if row.operator == "mm" and not row.reason} == {"cpu", "cuda"}


def test_weights_that_are_mapped_at_an_odd_address() -> None:
    x, weights = torch.randn(6, 20), torch.randn(21, 20)
    mapped = torch.frombuffer(bytearray(b"\0" + weights.numpy().tobytes()), dtype=torch.float32, offset=1).view(21, 20)
    with anyroc.torch.enabled(force=True):
        results = [F.linear(x, one[1:], one[0]) for one in (weights, mapped)]
    torch.testing.assert_close(results, [F.linear(x, weights[1:], weights[0])] * 2)
    assert mapped.data_ptr() % 2 and reasons("addmm") == {None}
