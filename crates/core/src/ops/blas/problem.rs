//! Six problems that cover BLAS. They share one shape: a kind, some [`Operand`]s and two scalars.
//!
//! Each is done for every entry of the batch, whose count all its operands share. No output is empty. Arithmetic is
//! in [`Problem::arithmetic`], and a result is rounded once, when it is stored.

use std::fmt::Debug;
use std::hash::{Hash, Hasher};

use num_complex::Complex64;

use super::Operand;
use crate::ops::Operation;
use crate::tensor::{DataType, Input, Output, Scalar};

/// An alpha or beta. Either may be on the host while the other is on the device.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Factor {
    Host(Complex64),
    /// One element of its type in [`Scalars`], read when the work runs.
    Device(Input),
}

impl Factor {
    pub const ZERO: Self = Self::real(0.0);
    pub const ONE: Self = Self::real(1.0);

    pub const fn real(value: f64) -> Self {
        Self::Host(Complex64::new(value, 0.0))
    }
}

/// For a factor of a real type.
impl From<Factor> for Scalar {
    fn from(factor: Factor) -> Self {
        match factor {
            Factor::Host(value) => Self::Host(value.re),
            Factor::Device(element) => Self::Device(element),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalars {
    /// Of alpha and beta. A real one may go with complex operands, and f32 or a half type with half operands.
    pub types: [DataType; 2],
    /// Whether either may be [`Factor::Device`].
    pub on_device: bool,
}

impl Scalars {
    pub const fn on_host(data_type: DataType) -> Self {
        Self { types: [data_type; 2], on_device: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Problem<K, const IN: usize, const OUT: usize> {
    pub kind: K,
    pub inputs: [Operand; IN],
    /// These may be read too.
    pub outputs: [Operand; OUT],
    pub scalars: Scalars,
}

/// Hashes the operands as one word, since the plan cache is searched on every call. `Eq` resolves collisions.
impl<K: Hash, const IN: usize, const OUT: usize> Hash for Problem<K, IN, OUT> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.kind.hash(state);
        state.write_usize(
            self.inputs.iter().fold(self.outputs[0].digest(), |word, own| word.rotate_left(11) ^ own.digest()),
        );
    }
}

/// Each buffer is as [`Operand::bytes`] says. The alignment of a pointer array says nothing about its entries.
#[derive(Clone, Copy, Debug)]
pub struct Args<const IN: usize, const OUT: usize> {
    pub alpha: Factor,
    pub beta: Factor,
    pub inputs: [Input; IN],
    pub outputs: [Output; OUT],
}

pub trait Kind: Copy + Debug + Eq + Hash + Send + Sync + 'static {
    const NAME: &'static str;

    /// Whether an operand may be the same elements as an output.
    fn works_in_place(self) -> bool;
}

impl<K, const IN: usize, const OUT: usize> Problem<K, IN, OUT> {
    pub fn batch(&self) -> usize {
        self.outputs[0].batch.count
    }

    pub fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.inputs.iter().chain(&self.outputs)
    }

    /// The widest accumulator of any operand or scalar: f32, f64, c32 or c64, or i32 where all are integers.
    pub fn arithmetic(&self) -> DataType {
        let operands = self.operands().filter(|operand| !operand.is_empty()).map(|operand| operand.data_type);
        let types = operands.chain(self.scalars.types).filter(|own| own.part().is_float()).map(DataType::accumulator);
        types.max_by_key(|own| (own.is_complex(), own.size())).unwrap_or(DataType::I32)
    }
}

impl<K: Kind, const IN: usize, const OUT: usize> Operation for Problem<K, IN, OUT> {
    type Args = Args<IN, OUT>;
    const NAME: &'static str = K::NAME;

    fn output(args: &Self::Args) -> Option<Output> {
        (OUT == 1).then(|| args.outputs[0])
    }

    #[inline(always)]
    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        (0..IN + OUT).map(|at| match at.checked_sub(IN) {
            None => (args.inputs[at], self.inputs[at].bytes()),
            Some(at) => (*args.outputs[at], self.outputs[at].bytes()),
        })
    }
}

/// Inputs `[a, b]` and output `[c]` of one size, element by element: copy, scal, axpy, geam and dgmm.
///
/// `a` and `c` may have any structure, and `b` is general or has the structure of `c`. An input may be the same
/// elements as `c`. Types may differ in width, but are all real or all complex.
pub type Combine = Problem<Formula, 2, 1>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// `c = a`, which keeps every bit where the types agree. It alone takes i8 and i32.
    Copy,
    /// `c = alpha * a`. An alpha of 0 really multiplies, so NaN survives it.
    Scale,
    /// `c = alpha * a + beta * b`. An operand is ignored if its scalar is 0, and may then be `NONE`. With alpha 0 and
    /// beta 1, `c` gets the stored bits of `b`, even on a Hermitian diagonal.
    Sum,
    /// As `Sum`, with `alpha * a` plus its transpose, which is conjugated if `c` is Hermitian. `a` is general.
    MirroredSum,
    /// `c = a * b`, where a stride of `b` is 0 for dgmm.
    Times,
    /// `c` becomes the identity matrix.
    Identity,
}

/// Inputs `[a, b]` of `m × k` and `k × n`, and output `[c]`: every product of levels 2 and 3.
///
/// At most one operand is triangular, symmetric or banded.
/// `k` may be 0, and is whenever alpha is 0 on the host, unless the kind is
/// tropical. An alpha of 0 ignores `a` and `b`, a beta of 0 ignores `c`, and alpha 0 with beta 1 changes no bit. The
/// types are all one complex type, or are among [`GemmTypes::ALL`](super::GemmTypes::ALL), or are f32 inputs with f64
/// scalars and an f32 or f64 output.
pub type Product = Problem<Multiplication, 2, 1>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Multiplication {
    /// `c = alpha * a * b + beta * c`.
    Plain,
    /// trmm and trmv: as `Plain` with beta 0, where one input is triangular and the other may be the same elements as
    /// `c`.
    InPlace,
    /// syr2k and syr2: as `Plain`, with `alpha * a * b` plus its transpose, which is conjugated if `c` is Hermitian.
    Mirrored,
    /// `c = min(beta * c, min over k of alpha * (a + b))`. This and the next are the tropical kinds, for
    /// geam_ex. They take general f16, f32 or f64 operands, and read an ignored one as zeros.
    MinPlus,
    /// `c = beta * c + sum over k of min(alpha * a, alpha * b)`.
    PlusMin,
}

impl Product {
    /// `[m, n, k]`.
    pub fn sizes(&self) -> [usize; 3] {
        [self.outputs[0].sizes[0], self.outputs[0].sizes[1], self.inputs[0].sizes[1]]
    }

    /// The most products in one element of the output, which a band makes fewer than `k`.
    pub fn terms(&self) -> usize {
        let width = |own: &Operand| (own.band[0] + own.band[1] + 1) << u32::from(own.is_mirrored());
        self.inputs.iter().map(width).fold(self.sizes()[2], usize::min)
    }

    pub fn is_tropical(&self) -> bool {
        matches!(self.kind, Multiplication::MinPlus | Multiplication::PlusMin)
    }

    /// The same work on the transposes, for which the two input buffers change places.
    pub fn transpose(&self) -> Self {
        let ([a, b], [c]) = (self.inputs, self.outputs);
        Self { inputs: [b.transpose(), a.transpose()], outputs: [c.transpose()], ..*self }
    }
}

/// Input `[a]`, a triangle in any storage, and output `[b]`, which becomes `alpha * a⁻¹ * b`.
///
/// A solve from the right comes as this one on the transposes, so with `b.transposed`. The types are all f32, f64, c32
/// or c64. An alpha of 0, which is then on the device, ignores both operands.
pub type Solve = Problem<Substitution, 1, 1>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Substitution;

/// Vector inputs `[x, y]`, of which only a dot product has `y`, and an output of one element. An increment may be 0.
pub type Reduce = Problem<ReduceKind, 2, 1>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReduceKind {
    /// `Σ x * y`, where `x` may be conjugated.
    Dot,
    /// `Σ x`.
    Total,
    /// asum: `Σ |re| + |im|`.
    Magnitudes,
    /// nrm2: `√Σ |x|²`, which overflows or underflows only if the result does.
    Norm,
    /// iamax: the index, from 1 and as an i32 or i64, of the first element with the largest `|re| + |im|`. A NaN wins
    /// only as the first element.
    Largest,
    /// iamin.
    Smallest,
}

/// Vector outputs `[x, y]` of one type, rotated pair by pair. If an increment is 0, the pairs go in order.
pub type Rotate = Problem<Rotation, 1, 2>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rotation {
    /// `(x, y) = (y, x)`, bit for bit.
    Swap,
    /// rot: `(x, y) = (c * x + s * y, c * y - conj(s) * x)`, where `c` is the real part of alpha and `s` is beta.
    Plane,
    /// rotm, whose five parameters are the input. A flag of -2 changes nothing.
    Modified,
    /// rotm with its matrix on the host, a row in each scalar: `(x, y) = (alpha.re * x + alpha.im * y, beta.re * x +
    /// beta.im * y)`.
    Matrix,
}

impl Rotation {
    /// The matrix that rotm's parameters stand for, row by row, unless they say to change nothing.
    pub fn modified_matrix([flag, h11, h21, h12, h22]: [f64; 5]) -> Option<[f64; 4]> {
        match flag {
            -2.0 => None,
            ..0.0 => Some([h11, h12, h21, h22]),
            0.0 => Some([1.0, h12, h21, 1.0]),
            _ => Some([h11, 1.0, -1.0, h22]),
        }
    }
}

/// The rotation that zeroes the second of two numbers.
pub type Givens = Problem<GivensKind, 1, 4>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GivensKind {
    /// rotg, with outputs `[a, b, c, s]` of one element each. `c` is real.
    Plane,
    /// rotmg, with input `[y1]` and outputs `[d1, d2, x1, param]`. `param` has five elements.
    Modified,
}

macro_rules! kinds {
    ($($kind:ty: $name:literal, $in_place:expr;)*) => {$(
        impl Kind for $kind {
            const NAME: &'static str = $name;

            #[inline(always)]
            fn works_in_place(self) -> bool {
                $in_place(self)
            }
        }
    )*};
}
pub(crate) use kinds;

kinds! {
    Formula: "combine", |_| true;
    Multiplication: "product", |kind| kind == Multiplication::InPlace;
    Substitution: "solve", |_| false;
    ReduceKind: "reduce", |_| true;
    Rotation: "rotate", |_| true;
    GivensKind: "givens", |_| true;
}
