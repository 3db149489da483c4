//! The scalars and pointers of products and solves, whose rules all of levels 2 and 3 share.

use super::array::Shaped;
use super::call::{Call, Scalar, Typed};
use super::checked::Checked;
use crate::abi::prelude::*;
use crate::ops::blas::{Formula, Multiplication, Operand, Substitution};

/// A product's alpha and beta.
#[derive(Clone, Copy)]
pub enum Weights {
    Both(Scalar, Scalar),
    /// With a beta that the routine implies.
    Alpha(Scalar, f64),
    Known([Typed; 2]),
}

pub type Factors = [Shaped<In<c_void>>; 2];

#[inline(always)]
pub fn multiply(
    call: &Call,
    kind: Multiplication,
    weights: Weights,
    mut ab: Factors,
    c: Shaped<Out<c_void>>,
) -> Result<()> {
    let Some(product) = check(call, kind, weights, &mut ab, &c)? else { return Ok(()) };
    product.run(call)
}

/// Gives nothing if the call changes nothing. With `k` = 0, alpha is never read and counts as 0.
#[inline(always)]
pub fn check<'a>(
    call: &Call,
    kind: Multiplication,
    weights: Weights,
    [a, b]: &'a mut Factors,
    c: &'a Shaped<Out<c_void>>,
) -> Result<Option<Checked<'a, Multiplication, 2, 1>>> {
    if c.is_empty() {
        return Ok(None);
    }
    let decisive = c.pointer.is_null() || (!a.is_empty() && (a.pointer.is_null() || b.pointer.is_null()));
    let [alpha, beta] = match weights {
        Weights::Both(alpha, beta) => {
            let beta = call.scalar(beta, decisive)?;
            [if a.is_empty() { beta.with(0.0) } else { call.scalar(alpha, decisive)? }, beta]
        }
        Weights::Alpha(alpha, beta) => call.scalar(alpha, decisive).map(|alpha| [alpha, alpha.with(beta)])?,
        Weights::Known(known) => known,
    };
    if alpha.is(0.0) && beta.is(1.0) {
        return Ok(None);
    }
    if alpha.is(0.0) {
        a.operand = Operand::dense(a.data_type, [c.sizes[0], 0], c.batch.count);
        b.operand = Operand::dense(b.data_type, [0, c.sizes[1]], c.batch.count);
    }
    Checked::new(kind, [alpha, beta], [a, b], [c]).map(Some)
}

/// `b = alpha * inverse(a) * b`, where alpha is 1 if it is not given.
pub fn solve(call: &Call, alpha: Option<Scalar>, a: Shaped<In<c_void>>, b: Shaped<Out<c_void>>) -> Result<()> {
    if b.is_empty() {
        return Ok(());
    }
    let alpha = alpha.map_or(Ok(Typed::unused(&b)[0]), |alpha| call.scalar(alpha, a.pointer.is_null()))?;
    match alpha.is(0.0) {
        true => Checked::new(Formula::Sum, [alpha; 2], [&a.unused(); 2], [&b])?.run(call),
        false => Checked::new(Substitution, [alpha, alpha.with(0.0)], [&a], [&b])?.run(call),
    }
}

/// Brings the addend of a routine that has a separate output into that output, so that it can work in place.
pub fn bring_addend(call: &Call, c: Shaped<In<c_void>>, d: Shaped<Out<c_void>>) -> Result<()> {
    if c.pointer.address() == d.pointer.address() {
        return Ok(());
    }
    Checked::new(Formula::Copy, Typed::unused(&d), [&c, &c.unused()], [&d])?.run(call)
}
