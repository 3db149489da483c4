//! `c = alpha·reduce(a) + beta·c`, over the dimensions in which `c` has length 1.

use super::Operation;
use super::checks::{check_float, check_same_lens, check_same_type};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{DataType, Dims, Input, Layout, Output, Tensor};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reducer {
    Sum,
    Product,
    Min,
    Max,
    /// The largest absolute value.
    AbsMax,
    Mean,
    /// The sum of absolute values.
    Norm1,
    /// The root of the sum of squares.
    Norm2,
}

impl Reducer {
    /// In the order of MIOpen's enum.
    pub const ALL: [Self; 8] =
        [Self::Sum, Self::Product, Self::Min, Self::Max, Self::AbsMax, Self::Mean, Self::Norm1, Self::Norm2];

    /// Whether the result is one of the elements, and so has an index.
    pub const fn selects(self) -> bool {
        matches!(self, Self::Min | Self::Max | Self::AbsMax)
    }

    /// The result over no elements.
    pub const fn identity(self) -> f64 {
        match self {
            Self::Product => 1.0,
            Self::Min => f64::INFINITY,
            Self::Max => f64::NEG_INFINITY,
            _ => 0.0,
        }
    }
}

/// What a reduction descriptor says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    pub reducer: Reducer,
    /// Arithmetic is at least this wide, and never narrower than f32 or the tensors.
    pub compute_type: DataType,
    /// Whether min and max reducers return the last NaN or skip NaNs. Other reducers always propagate NaN.
    pub propagates_nan: bool,
    /// The size of an index, where they are wanted.
    pub index_bytes: Option<usize>,
}

impl Rule {
    pub const SUM: Self =
        Self { reducer: Reducer::Sum, compute_type: DataType::F32, propagates_nan: false, index_bytes: None };
}

/// An index counts the reduced elements in row-major order. It is the first among equals, or 0 if all were skipped
/// as NaN.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Reduction {
    /// Its compute type is f32 or f64. Only a reducer that selects has indices or propagates NaN.
    pub rule: Rule,
    pub a: Tensor,
    pub c: Tensor,
    indices: Layout,
    /// If not, the call has no buffer for `c`.
    pub has_values: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ReductionArgs {
    pub a: Input,
    pub c: Output,
    pub indices: Output,
    pub alpha: f64,
    pub beta: f64,
}

impl Reduction {
    /// `names` are those of `a` and `c`, for messages.
    pub fn new(mut rule: Rule, a: &Tensor, c: &Tensor, names: [&str; 2]) -> Result<Self> {
        let ([input, output], types) = (names, [a.data_type, c.data_type]);
        ensure!(
            c.broadcast_to(a.lens()).is_some(),
            InvalidSize,
            "{output} has lengths {:?}, but each must be 1 or that of {input}, which has {:?}",
            c.lens(),
            a.lens()
        );
        if !types.iter().all(|data_type| data_type.is_float()) {
            check_same_type((input, a), (output, c))?;
            check_float((input, a))?;
        }
        c.check_writable(output)?;

        let is_wide = rule.compute_type == DataType::F64 || types.contains(&DataType::F64);
        rule.compute_type = if is_wide { DataType::F64 } else { DataType::F32 };
        rule.propagates_nan &= rule.reducer.selects();
        rule.index_bytes = rule.index_bytes.filter(|_| rule.reducer.selects());
        let problem = Self { rule, a: *a, c: *c, indices: c.packed_alike(c.lens()), has_values: true };
        if let Some(bits) = rule.index_bytes.map(|bytes| 8 * bytes) {
            let len = problem.reduced_len();
            ensure!((len as u128) <= 1 << bits, InvalidSize, "{bits}-bit indices cannot number {len} elements");
        }
        Ok(problem)
    }

    /// By default the indices have no gaps, and their dimensions nest as those of `c` do. This gives them a layout
    /// of their own, with the lengths of `c`.
    pub fn with_indices(self, indices: &Tensor, has_values: bool) -> Result<Self> {
        check_same_lens(("the indices", indices), ("the output", &self.c))?;
        indices.check_writable("the indices")?;
        Ok(Self { indices: indices.layout, has_values, ..self })
    }

    /// The elements of `a` that go into one of `c`.
    pub fn reduced_len(&self) -> usize {
        self.a.elements() / self.c.elements()
    }

    /// The size of all the indices.
    pub fn indices_bytes(&self) -> usize {
        self.rule.index_bytes.unwrap_or(0) * self.indices.span()
    }

    /// Where the index of each element of `c` goes.
    pub fn indices(&self) -> Layout {
        self.indices
    }

    /// A layout over `a` whose offset at each element is that element's index within its reduction.
    pub fn positions(&self) -> Layout {
        let lens: Dims = self.a.lens().iter().zip(self.c.lens()).map(|(all, kept)| all / kept).collect();
        let positions = Layout::packed(&lens).ok().and_then(|packed| packed.broadcast_to(self.a.lens()));
        positions.expect("a part of a valid layout is valid")
    }
}

impl Operation for Reduction {
    type Args = ReductionArgs;
    const NAME: &'static str = "reduction";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let values = if self.has_values { self.c.bytes() } else { 0 };
        [(args.a, self.a.bytes()), (*args.c, values), (*args.indices, self.indices_bytes())]
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let (a, c, indices) = (args.a.address(), args.c.address(), args.indices.address());
        let in_place = self.a.overlaps(args.a, &self.c, *args.c);
        ensure!(!in_place, InvalidPointer, "the output overlaps the input, but a reduction cannot run in place");
        ensure!(indices != a && indices != c, InvalidPointer, "the indices are also the input or the output");
        Ok(())
    }
}
