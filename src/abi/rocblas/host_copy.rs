//! Copies of vectors and matrices between host and device. They need no handle, and run on the current device.

use super::types::{rocblas_int, rocblas_status};
use crate::abi::current_device;
use crate::abi::hip::hipStream_t;
use crate::abi::prelude::*;
use crate::abi::transfer::{self, Order, Rows};

fn copy_vector(n: i32, elem_size: i32, x: (In<c_void>, i32), y: (Out<c_void>, i32), order: Order) -> Result<()> {
    if n == 0 {
        return Ok(());
    }
    let (n, size) = (at_least(0, "n", n)?, at_least(1, "elem_size", elem_size)?);
    let from = Rows { name: "x", pointer: x.0, pitch: at_least(1, "incx", x.1)? * size };
    let to = Rows { name: "y", pointer: y.0, pitch: at_least(1, "incy", y.1)? * size };
    transfer::copy(current_device()?, to, from, [size, n], order)
}

fn copy_matrix(
    [rows, cols, elem_size]: [i32; 3],
    a: (In<c_void>, i32),
    b: (Out<c_void>, i32),
    order: Order,
) -> Result<()> {
    if rows == 0 || cols == 0 {
        return Ok(());
    }
    let (rows, cols) = (at_least(0, "rows", rows)?, at_least(0, "cols", cols)?);
    let size = at_least(1, "elem_size", elem_size)?;
    let from = Rows { name: "a", pointer: a.0, pitch: at_least(rows, "lda", a.1)? * size };
    let to = Rows { name: "b", pointer: b.0, pitch: at_least(rows, "ldb", b.1)? * size };
    transfer::copy(current_device()?, to, from, [rows * size, cols], order)
}

/// Copies `n` elements of `elem_size` bytes from `x` on the host to `y` on the device, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_vector(
    n: rocblas_int,
    elem_size: rocblas_int,
    x: In<c_void>,
    incx: rocblas_int,
    y: Out<c_void>,
    incy: rocblas_int,
) -> rocblas_status {
    guard(|| copy_vector(n, elem_size, (x, incx), (y, incy), Order::Now))
}

/// Like `rocblas_set_vector`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_vector_async(
    n: rocblas_int,
    elem_size: rocblas_int,
    x: In<c_void>,
    incx: rocblas_int,
    y: Out<c_void>,
    incy: rocblas_int,
    stream: hipStream_t,
) -> rocblas_status {
    guard(|| copy_vector(n, elem_size, (x, incx), (y, incy), Order::QueuedOn(stream)))
}

/// Copies `n` elements of `elem_size` bytes from `x` on the device to `y` on the host, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_vector(
    n: rocblas_int,
    elem_size: rocblas_int,
    x: In<c_void>,
    incx: rocblas_int,
    y: Out<c_void>,
    incy: rocblas_int,
) -> rocblas_status {
    guard(|| copy_vector(n, elem_size, (x, incx), (y, incy), Order::Now))
}

/// Like `rocblas_get_vector`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_vector_async(
    n: rocblas_int,
    elem_size: rocblas_int,
    x: In<c_void>,
    incx: rocblas_int,
    y: Out<c_void>,
    incy: rocblas_int,
    stream: hipStream_t,
) -> rocblas_status {
    guard(|| copy_vector(n, elem_size, (x, incx), (y, incy), Order::QueuedOn(stream)))
}

/// Copies a column-major matrix from `a` on the host to `b` on the device, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_matrix(
    rows: rocblas_int,
    cols: rocblas_int,
    elem_size: rocblas_int,
    a: In<c_void>,
    lda: rocblas_int,
    b: Out<c_void>,
    ldb: rocblas_int,
) -> rocblas_status {
    guard(|| copy_matrix([rows, cols, elem_size], (a, lda), (b, ldb), Order::Now))
}

/// Like `rocblas_set_matrix`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_set_matrix_async(
    rows: rocblas_int,
    cols: rocblas_int,
    elem_size: rocblas_int,
    a: In<c_void>,
    lda: rocblas_int,
    b: Out<c_void>,
    ldb: rocblas_int,
    stream: hipStream_t,
) -> rocblas_status {
    guard(|| copy_matrix([rows, cols, elem_size], (a, lda), (b, ldb), Order::QueuedOn(stream)))
}

/// Copies a column-major matrix from `a` on the device to `b` on the host, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_matrix(
    rows: rocblas_int,
    cols: rocblas_int,
    elem_size: rocblas_int,
    a: In<c_void>,
    lda: rocblas_int,
    b: Out<c_void>,
    ldb: rocblas_int,
) -> rocblas_status {
    guard(|| copy_matrix([rows, cols, elem_size], (a, lda), (b, ldb), Order::Now))
}

/// Like `rocblas_get_matrix`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_get_matrix_async(
    rows: rocblas_int,
    cols: rocblas_int,
    elem_size: rocblas_int,
    a: In<c_void>,
    lda: rocblas_int,
    b: Out<c_void>,
    ldb: rocblas_int,
    stream: hipStream_t,
) -> rocblas_status {
    guard(|| copy_matrix([rows, cols, elem_size], (a, lda), (b, ldb), Order::QueuedOn(stream)))
}
