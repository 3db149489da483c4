//! The scalars and pointers of products and solves, whose rules all of levels 2 and 3 share.

use anyroc_core::error::{Error, ErrorKind};
use anyroc_core::ops::blas::{Formula, Multiplication, Operand, Substitution};

use super::array::Shaped;
use super::call::{Call, Scalar, TypedScalar};
use super::checked::Checked;
use crate::abi::prelude::*;

/// A product's alpha and beta.
#[derive(Clone, Copy)]
pub enum AlphaBeta {
    Both(Scalar, Scalar),
    /// With a beta that the routine implies.
    Alpha(Scalar, f64),
    Known([TypedScalar; 2]),
}

impl AlphaBeta {
    #[inline(always)]
    fn read(self, call: &Call, has_product: bool, needs_value: bool) -> Result<[TypedScalar; 2]> {
        Ok(match self {
            Self::Both(alpha, beta) => {
                let beta = call.scalar(beta, needs_value)?;
                [if has_product { call.scalar(alpha, needs_value)? } else { beta.with(0.0) }, beta]
            }
            Self::Alpha(alpha, beta) => call.scalar(alpha, needs_value).map(|alpha| [alpha, alpha.with(beta)])?,
            Self::Known(known) => known,
        })
    }
}

/// Withdraws a refusal of sizes if the scalars on the device turn out to be 0 and 1, so that nothing is touched.
#[cold]
pub fn unless_no_op(call: &Call, alpha_beta: AlphaBeta, error: Error) -> Result<()> {
    let may_read = error.kind() == ErrorKind::InvalidSize
        && call.scalars_on_device
        && matches!(call.device.stream_is_capturing(call.stream), Ok(false));
    let is_no_op =
        may_read && alpha_beta.read(call, true, true).is_ok_and(|[alpha, beta]| alpha.is(0.0) && beta.is(1.0));
    if is_no_op { Ok(()) } else { Err(error) }
}

pub type Factors = [Shaped<In<c_void>>; 2];

#[inline(always)]
pub fn multiply(
    call: &Call,
    kind: Multiplication,
    alpha_beta: AlphaBeta,
    mut ab: Factors,
    c: Shaped<Out<c_void>>,
) -> Result<()> {
    let Some(product) = check(call, kind, alpha_beta, &mut ab, &c)? else { return Ok(()) };
    product.run(call)
}

/// Gives nothing if the call changes nothing. With `k` = 0, alpha is never read and counts as 0.
#[inline(always)]
pub fn check<'a>(
    call: &Call,
    kind: Multiplication,
    alpha_beta: AlphaBeta,
    [a, b]: &'a mut Factors,
    c: &'a Shaped<Out<c_void>>,
) -> Result<Option<Checked<'a, Multiplication, 2, 1>>> {
    if c.is_empty() {
        return Ok(None);
    }
    let needs_value = c.pointer.is_null() || (!a.is_empty() && (a.pointer.is_null() || b.pointer.is_null()));
    let [alpha, beta] = alpha_beta.read(call, !a.is_empty(), needs_value)?;
    if alpha.is(0.0) && beta.is(1.0) {
        return Ok(None);
    }
    if alpha.is(0.0) {
        a.operand = Operand::dense(a.data_type, [c.sizes[0], 0], c.batch.count);
        b.operand = Operand::dense(b.data_type, [0, c.sizes[1]], c.batch.count);
    }
    Checked::new(kind, [alpha, beta], [a, b], [c])
        .map(Some)
        .or_else(|error| unless_no_op(call, alpha_beta, error).map(|()| None))
}

/// `b = alpha * inverse(a) * b`, where alpha is 1 if it is not given.
pub fn solve(call: &Call, alpha: Option<Scalar>, a: Shaped<In<c_void>>, b: Shaped<Out<c_void>>) -> Result<()> {
    if b.is_empty() {
        return Ok(());
    }
    let alpha = alpha.map_or(Ok(TypedScalar::unused(&b)[0]), |alpha| call.scalar(alpha, a.pointer.is_null()))?;
    match alpha.is(0.0) {
        true => Checked::new(Formula::Sum, [alpha; 2], [&a.unused(); 2], [&b])?.run(call),
        false => Checked::new(Substitution, [alpha, alpha.with(0.0)], [&a], [&b])?.run(call),
    }
}

/// Brings the addend of a routine that has a separate output into that output, where `work` then finds it.
pub fn after_addend(
    call: &Call,
    c: Shaped<In<c_void>>,
    d: Shaped<Out<c_void>>,
    work: impl FnOnce() -> Result<()>,
) -> Result<()> {
    if c.pointer.address() == d.pointer.address() {
        return work();
    }
    Checked::new(Formula::Copy, TypedScalar::unused(&d), [&c, &c.unused()], [&d])?.run(call)?;
    work().map_err(Error::after_output)
}
