//! A panic under an export, on the calling thread or a worker, becomes an internal error, and the next call works.
//!
//! The panic is planted as a problem's cached plan, so the library needs no switch for it.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int};
use std::sync::Barrier;

use anyroc::backend;
use anyroc_core::device::{Device, MemoryKind};
use anyroc_core::ops::blas::{Gemm, GemmShape, GemmTypes, Stored};
use anyroc_core::ops::copy::Fill;
use anyroc_core::solver::{Choice, Dispatchable, Stream, Task};
use anyroc_core::tensor::{DataType, Layout, Tensor};
use anyroc_cpu::pool;

const MIOPEN_FLOAT: c_int = 1;
const MIOPEN_INTERNAL_ERROR: c_int = 5;
const ROCBLAS_NONE: c_int = 111;
const ROCBLAS_INTERNAL_ERROR: c_int = 6;
const HIP_UNKNOWN: c_int = 999;

// Handles and device addresses go as integers.
unsafe extern "C" {
    safe fn anyroc_last_error() -> *const c_char;
    safe fn anyroc_miopenCreate(handle: &mut usize) -> c_int;
    safe fn anyroc_miopenCreateTensorDescriptor(tensor: &mut usize) -> c_int;
    safe fn anyroc_miopenSet4dTensorDescriptor(to: usize, kind: c_int, n: c_int, c: c_int, h: c_int, w: c_int)
    -> c_int;
    fn anyroc_miopenSetTensor(handle: usize, tensor: usize, y: usize, alpha: &f32) -> c_int;
    safe fn anyroc_rocblas_create_handle(handle: &mut usize) -> c_int;
    #[rustfmt::skip]
    fn anyroc_rocblas_sgemm(
        handle: usize,
        trans_a: c_int,
        trans_b: c_int,
        m: c_int,
        n: c_int,
        k: c_int,
        alpha: &f32,
        a: usize,
        lda: c_int,
        b: usize,
        ldb: c_int,
        beta: &f32,
        c: usize,
        ldc: c_int,
    ) -> c_int;
    safe fn anyroc_hipStreamCreate(stream: &mut usize) -> c_int;
    safe fn anyroc_hipStreamBeginCapture(stream: usize, mode: c_int) -> c_int;
    safe fn anyroc_hipStreamEndCapture(stream: usize, graph: &mut usize) -> c_int;
    safe fn anyroc_hipGraphInstantiateWithFlags(executable: &mut usize, graph: usize, flags: u64) -> c_int;
    safe fn anyroc_hipGraphLaunch(executable: usize, stream: usize) -> c_int;
}

fn made(make: impl FnOnce(&mut usize) -> c_int) -> usize {
    let mut object = 0;
    assert_eq!(make(&mut object), 0);
    object
}

fn device() -> &'static dyn Device {
    backend::active().unwrap().device(0).unwrap()
}

fn panic_here() {
    panic!("on purpose");
}

fn panic_on_a_worker() {
    // The caller holds on to its task until a worker has the other.
    let both = Barrier::new(2);
    pool::run(2, 2, |_, thread| {
        both.wait();
        assert!(thread == 0, "on purpose");
    });
}

fn assert_message(function: &str) {
    // SAFETY: the text is a C string that lives as long as the thread.
    let message = unsafe { CStr::from_ptr(anyroc_last_error()) }.to_str().unwrap();
    assert_eq!(message, format!("{function}: a bug in anyroc: on purpose"));
}

fn check<Op: Dispatchable>(problem: Op, fail: fn(), function: &str, status: c_int, call: impl Fn() -> c_int) {
    let (dispatcher, task) = (device().catalog().of::<Op>(), Task { problem, aligned: true });
    let sound = dispatcher.choose(&task).unwrap();
    let failing = move |_, _: &Op::Args| {
        fail();
        Ok(())
    };
    dispatcher.remember(&task, Choice::new("failing", Box::new(failing)));
    assert_eq!(call(), status);
    assert_message(function);
    let plan = Box::new(move |stream, args: &Op::Args| (sound.plan)(stream, args));
    dispatcher.remember(&task, Choice::new("sound", plan));
    assert_eq!(call(), 0);
}

#[test]
fn a_panic_becomes_an_internal_error() {
    // SAFETY: this is the program's only test, so no other thread reads the environment.
    unsafe { std::env::set_var("ANYROC_NUM_THREADS", "2") };
    let [x, y] = [(); 2].map(|()| device().allocate(MemoryKind::Pinned, 16).unwrap());
    let (miopen, blas) = (made(|to| anyroc_miopenCreate(to)), made(|to| anyroc_rocblas_create_handle(to)));
    let tensor = made(|to| anyroc_miopenCreateTensorDescriptor(to));
    assert_eq!(anyroc_miopenSet4dTensorDescriptor(tensor, MIOPEN_FLOAT, 1, 1, 2, 2), 0);
    let fill = Fill::new(&Tensor::new(DataType::F32, Layout::packed(&[1, 1, 2, 2]).unwrap())).unwrap();
    let shape = GemmShape::new([2; 3], 1, [Stored { transposed: false, leading: 2, batch_stride: 0 }; 4]);
    let (shape, types) = (shape.unwrap().unwrap(), GemmTypes::ALL[0]);

    for (fail, value) in [(panic_here as fn(), 3.0), (panic_on_a_worker, 5.0), (panic_on_a_worker, 7.0)] {
        // SAFETY: `x` holds the tensor.
        let set = || unsafe { anyroc_miopenSetTensor(miopen, tensor, x, &value) };
        check(fill.clone(), fail, "miopenSetTensor", MIOPEN_INTERNAL_ERROR, set);
        let none = ROCBLAS_NONE;
        // SAFETY: `x` and `y` hold the matrices.
        let square = || unsafe { anyroc_rocblas_sgemm(blas, none, none, 2, 2, 2, &1.0, x, 2, x, 2, &0.0, y, 2) };
        let gemm = Gemm { shape, types, scalars_on_device: false, allows_tf32: false, fp16_alt: Default::default() };
        check(gemm, fail, "rocblas_sgemm", ROCBLAS_INTERNAL_ERROR, square);
        device().synchronize().unwrap();
        // SAFETY: the block is pinned, and the device is done with it.
        assert_eq!(unsafe { *(y as *const [f32; 4]) }, [2.0 * value * value; 4]);

        // On the CPU, a graph runs our own code when it is launched.
        if backend::active().unwrap().name() == "cpu" {
            let stream = made(|to| anyroc_hipStreamCreate(to));
            assert_eq!(anyroc_hipStreamBeginCapture(stream, 0), 0);
            let work = move |_| {
                fail();
                Ok(())
            };
            device().submit(Stream(stream), Box::new(work)).unwrap();
            let graph = made(|to| anyroc_hipStreamEndCapture(stream, to));
            let executable = made(|to| anyroc_hipGraphInstantiateWithFlags(to, graph, 0));
            assert_eq!(anyroc_hipGraphLaunch(executable, stream), HIP_UNKNOWN);
            assert_message("hipGraphLaunch");
        }
    }
}
