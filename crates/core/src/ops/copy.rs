//! Operations that move bits without reading them as numbers.

use super::Operation;
use super::checks::{check_same_lens, check_same_type};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Input, Output, Tensor, Walk};

/// `y = x`, between any two layouts of equal lengths.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Contiguous {
    /// 1, 2, 4 or 8.
    pub element_size: usize,
    /// `y`, then `x`.
    pub walk: Walk<2>,
}

#[derive(Clone, Copy, Debug)]
pub struct ContiguousArgs {
    pub x: Input,
    pub y: Output,
}

impl Contiguous {
    pub fn new(x: &Tensor, y: &Tensor) -> Result<Self> {
        check_same_type(("x", x), ("y", y))?;
        check_same_lens(("x", x), ("y", y))?;
        y.check_writable("y")?;
        Ok(Self { element_size: x.data_type.size(), walk: Walk::new([&y.layout, &x.layout]) })
    }
}

impl Operation for Contiguous {
    type Args = ContiguousArgs;
    const NAME: &'static str = "contiguous";

    fn output(args: &Self::Args) -> Option<Output> {
        Some(args.y)
    }

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        [(args.x, self.walk.span(1) * self.element_size), (*args.y, self.walk.span(0) * self.element_size)]
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let is_same = args.x.address() == args.y.address() && self.walk.coincide(0, 1);
        let is_safe = is_same || !self.walk.overlap((0, self.element_size, *args.y), (1, self.element_size, args.x));
        ensure!(is_safe, InvalidPointer, "x and y overlap, but their starts or strides differ");
        Ok(())
    }
}

/// Every element of `y` gets one bit pattern.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Fill {
    /// 1, 2, 4 or 8.
    pub element_size: usize,
    pub walk: Walk<1>,
}

#[derive(Clone, Copy, Debug)]
pub struct FillArgs {
    /// The element, in the low bytes.
    pub bits: u64,
    pub y: Output,
}

impl Fill {
    pub fn new(y: &Tensor) -> Result<Self> {
        y.check_writable("y")?;
        Ok(Self { element_size: y.data_type.size(), walk: Walk::new([&y.layout]) })
    }
}

impl Operation for Fill {
    type Args = FillArgs;
    const NAME: &'static str = "fill";

    fn output(args: &Self::Args) -> Option<Output> {
        Some(args.y)
    }

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        [(*args.y, self.walk.span(0) * self.element_size)]
    }
}
