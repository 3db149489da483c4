//! LAPACK's LU and QR factorizations and their solves, as BLAS [`Problem`]s without scalars.
//!
//! Matrices are general and column-major, and all are f32, f64, c32 or c64. Pivots are a dense vector of i32 rows that
//! count from 1, and `info` is one i32 for each batch entry. An operand that is left out is `Operand::NONE`.

use super::blas::{Kind, Problem, kinds};

/// Outputs `[a, pivots or tau, info]`.
pub type Factorization = Problem<Decomposition, 0, 3>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Decomposition {
    /// getrf, of a matrix that is not wide. Without pivots no rows are exchanged. `a` may be a panel from row `first` of
    /// a larger matrix, whose rows the pivots then name. `info`, if any, is as [`AuxiliaryKind::FindZero`] gives it.
    Lu { first: usize },
    /// geqrf, which has no `info`.
    Qr,
}

/// Inputs `[a, pivots]` from getrf, and outputs `[b, info]`. `b` becomes `a⁻¹ * b`, where `a` may have any `op()`.
pub type LuSolve = Problem<RightSide, 2, 2>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RightSide {
    /// getrs, which has no `info`.
    Given,
    /// getri: `b` is not read.
    Identity,
}

/// gels, with outputs `[a, b, info]`. `a` gets its QR factors, or its LQ factors if it is wide, and `b` has as many rows
/// as the longer side of `a`.
pub type LeastSquares = Problem<System, 0, 3>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct System {
    /// Whether its matrix is the conjugate transpose of `a`.
    pub is_adjoint: bool,
}

impl LeastSquares {
    pub fn is_wide(&self) -> bool {
        self.outputs[0].sizes[0] < self.outputs[0].sizes[1]
    }

    /// Otherwise the solution is the one of least norm.
    pub fn is_overdetermined(&self) -> bool {
        self.is_wide() == self.kind.is_adjoint
    }
}

/// The steps of the blocked routines that BLAS lacks.
pub type Auxiliary = Problem<AuxiliaryKind, 1, 1>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AuxiliaryKind {
    /// laswp, from input `[pivots]` to output `[b]`, whose top row is row `first` to the pivots. Row `k` and row
    /// `pivots[k]` change places for each `k` in turn. A pivot that names no row of `b` is ignored.
    SwapRows { first: usize, backwards: bool },
    /// From square input `[a]` to output `[info]`: the position, from 1, of the first 0 on the diagonal, or else 0.
    FindZero,
}

kinds! {
    Decomposition: "factorization", |_| false;
    RightSide: "lu-solve", |_| false;
    System: "least-squares", |_| false;
    AuxiliaryKind: "auxiliary", |_| false;
}
