//! getrf, getrs, getri, geqrf and gels.

use anyroc_core::ops::blas::{Formula, Operand};
use anyroc_core::ops::lapack::{Decomposition, RightSide, System};
use anyroc_core::tensor::{DataType, Layout};

use super::common::hipblasOperation_t;
use crate::abi::rocblas::routines::*;
use crate::abi::transfer;

type ShapedTarget = Shaped<Out<c_void>>;

pub fn getrf(call: &Call, n: i64, a: Target, pivots: Target, info: Out<c_int>) -> Result<()> {
    let n = at_least(0, "n", n)?;
    let (a, info) = (a.matrix(call, [n, n])?, infos(call, "info", info)?);
    if a.is_empty() {
        return clear(call, &info);
    }
    let pivots = if pivots.pointer.is_null() { a.unused() } else { pivot_vectors(call, pivots, n)? };
    check_entries_disjoint(&[&a, &pivots])?;
    Checked::new(Decomposition::Lu { first: 0 }, TypedScalar::unused(&a), [], [&a, &pivots, &info])?.run(call)
}

pub fn getrs(
    call: &Call,
    trans: Enum<hipblasOperation_t>,
    n: i64,
    nrhs: i64,
    a: Source,
    pivots: Source,
    b: Target,
    info: Out<c_int>,
) -> Result<()> {
    let mut list = ArgumentList::new(call, info)?;
    let op = list.next(trans.translated("trans"))?.get("trans")?;
    let (n, nrhs) = (list.size("n", n)?, list.size("nrhs", nrhs)?);
    list.matrix(a, [n, n])?;
    list.vector(pivots, n)?;
    list.matrix(b.as_source(), [n, nrhs])?;
    list.skip();
    list.run(|| {
        let (a, pivots, b) = (a.matrix(call, [n, n])?, pivot_vectors(call, pivots, n)?, b.matrix(call, [n, nrhs])?);
        if b.is_empty() {
            return Ok(());
        }
        check_entries_disjoint(&[&b])?;
        Checked::new(RightSide::Given, TypedScalar::unused(&a), [&a.with_op(op), &pivots], [&b, &b.unused()])?.run(call)
    })
}

pub fn getri(call: &Call, n: i64, a: Source, pivots: Source, c: Target, info: Out<c_int>) -> Result<()> {
    let n = at_least(0, "n", n)?;
    let (a, c, info) = (a.matrix(call, [n, n])?, c.matrix(call, [n, n])?, infos(call, "info", info)?);
    if a.is_empty() {
        return clear(call, &info);
    }
    let pivots = if pivots.pointer.is_null() { a.unused() } else { pivot_vectors(call, pivots, n)? };
    Checked::new(RightSide::Identity, TypedScalar::unused(&a), [&a, &pivots], [&c, &info])?.run(call)
}

pub fn geqrf(call: &Call, m: i64, n: i64, a: Target, tau: Target, info: Out<c_int>) -> Result<()> {
    let mut list = ArgumentList::new(call, info)?;
    let (m, n) = (list.size("m", m)?, list.size("n", n)?);
    list.matrix(a.as_source(), [m, n])?;
    list.vector(tau.as_source(), m.min(n))?;
    list.skip();
    list.run(|| {
        let (a, tau) = (a.matrix(call, [m, n])?, tau.vector(call, m.min(n))?);
        if a.is_empty() {
            return Ok(());
        }
        check_entries_disjoint(&[&a, &tau])?;
        Checked::new(Decomposition::Qr, TypedScalar::unused(&a), [], [&a, &tau, &a.unused()])?.run(call)
    })
}

pub fn gels(
    call: &Call,
    trans: Enum<hipblasOperation_t>,
    m: i64,
    n: i64,
    nrhs: i64,
    a: Target,
    b: Target,
    info: Out<c_int>,
    device_info: Out<c_int>,
) -> Result<()> {
    use hipblasOperation_t::*;
    let mut list = ArgumentList::new(call, info)?;
    let adjoint = if a.data_type()?.is_complex() { HIPBLAS_OP_C } else { HIPBLAS_OP_T };
    let is_adjoint = list.next(trans.listed("trans").and_then(|op| {
        ensure!(
            op == HIPBLAS_OP_N || op == adjoint,
            InvalidValue,
            "trans is {op:?}, but must be HIPBLAS_OP_N or {adjoint:?}"
        );
        Ok(op == adjoint)
    }))?;
    let (m, n, nrhs) = (list.size("m", m)?, list.size("n", n)?, list.size("nrhs", nrhs)?);
    list.matrix(a.as_source(), [m, n])?;
    list.matrix(b.as_source(), [m.max(n), nrhs])?;
    list.skip();
    list.pointer("deviceInfo", *device_info.untyped(), true)?;
    list.run(|| {
        let (a, b) = (a.matrix(call, [m, n])?, b.matrix(call, [m.max(n), nrhs])?);
        let (info, [one, zero]) = (infos(call, "deviceInfo", device_info)?, TypedScalar::unused(&a));
        check_entries_disjoint(&[&a, &b])?;
        if !a.is_empty() && !b.is_empty() {
            return Checked::new(System { is_adjoint }, [one, zero], [], [&a, &b, &info])?.run(call);
        }
        info.output()?;
        if !b.is_empty() {
            Checked::new(Formula::Sum, [zero; 2], [&b.as_source().unused(); 2], [&b])?.run(call)?;
        }
        clear(call, &info)
    })
}

/// Pivots are strided even where the matrices are an array of pointers.
fn pivot_vectors<P: Copy>(call: &Call, pivots: Array<P>, n: usize) -> Result<Shaped<P>> {
    let batch_stride = if call.form == Form::Strided { pivots.batch_stride } else { n as i64 };
    Array { batch_stride, ..pivots }.vector(&Call { form: Form::Strided, ..*call }, n)
}

/// An `info` on the device.
fn infos(call: &Call, name: &'static str, info: Out<c_int>) -> Result<ShapedTarget> {
    let operand = Operand::dense(DataType::I32, [1, 1], call.batch(0)?.count);
    Ok(Shaped { name, pointer: info.untyped(), operand })
}

fn clear(call: &Call, info: &ShapedTarget) -> Result<()> {
    if info.is_empty() { Ok(()) } else { transfer::clear(call.device, info.output()?, call.stream) }
}

/// The entries of a strided output may take turns, but not share elements.
fn check_entries_disjoint(outputs: &[&ShapedTarget]) -> Result<()> {
    for output in outputs.iter().filter(|output| output.batch.count > 1 && !output.batch.pointer_array) {
        let (name, [rows, columns], stride) = (output.name, output.sizes, output.batch.stride.unsigned_abs());
        output.check_span(name)?;
        if stride < output.entry_span() {
            let whole = Layout::new(&[output.batch.count, columns, rows], &[stride, output.strides[1] as usize, 1])?;
            ensure!(
                !whole.overlaps_itself(),
                InvalidSize,
                "{name} is an output, but its entries {stride} apart overlap"
            );
        }
    }
    Ok(())
}

/// Checks a routine's arguments in their order, and reports the position of the first bad one in an `info` on the host.
struct ArgumentList<'a> {
    call: &'a Call,
    info: Out<c_int>,
    /// Of the last one checked, not counting the handle.
    position: c_int,
}

impl<'a> ArgumentList<'a> {
    fn new(call: &'a Call, info: Out<c_int>) -> Result<Self> {
        info.required("info").map(|_| Self { call, info, position: 0 })
    }

    fn skip(&mut self) {
        self.position += 1;
    }

    fn next<T>(&mut self, outcome: Result<T>) -> Result<T> {
        self.skip();
        outcome.inspect_err(|_| self.info.optional().set(-self.position))
    }

    fn size(&mut self, name: &str, size: i64) -> Result<usize> {
        self.next(at_least(0, name, size))
    }

    fn pointer(&mut self, name: &str, pointer: In<c_void>, has_elements: bool) -> Result<()> {
        self.next(if has_elements && self.call.batch_count != 0 { pointer.required(name).map(drop) } else { Ok(()) })
    }

    fn stride(&mut self) {
        self.position += c_int::from(self.call.form == Form::Strided);
    }

    fn vector(&mut self, vector: Source, len: usize) -> Result<()> {
        self.pointer(vector.name, vector.pointer, len > 0).map(|()| self.stride())
    }

    fn matrix(&mut self, matrix: Source, [rows, columns]: [usize; 2]) -> Result<()> {
        self.pointer(matrix.name, matrix.pointer, rows > 0 && columns > 0)?;
        self.next(matrix.leading(rows)).map(|_| self.stride())
    }

    /// Checks the batch count, which comes last, and does the work.
    fn run(mut self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        self.size("batch_count", self.call.batch_count)?;
        work().map(|()| self.info.optional().set(0))
    }
}
