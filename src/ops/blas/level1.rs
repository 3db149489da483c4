//! Vector routines. Scalars have the element type, which is any float; half types compute in f32.

use super::Vector;
use crate::error::Result;
use crate::ops::Operation;
use crate::tensor::{DataType, Input, Output, Scalar};

/// `x = alpha * x`. An alpha of 0 really multiplies, so NaN survives it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Scal {
    pub data_type: DataType,
    /// Its step is positive.
    pub x: Vector,
}

#[derive(Clone, Copy, Debug)]
pub struct ScalArgs {
    pub alpha: Scalar,
    pub x: Output,
}

impl Scal {
    pub fn new(data_type: DataType, n: i64, incx: i64) -> Result<Option<Self>> {
        if n <= 0 || incx <= 0 {
            return Ok(None);
        }
        Ok(Some(Self { data_type, x: Vector::new("incx", n, incx)? }))
    }
}

impl Operation for Scal {
    type Args = ScalArgs;
    const NAME: &'static str = "scal";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        [(*args.x, self.x.bytes(self.data_type))]
    }
}

/// `y += alpha * x`. An alpha of 0 leaves `y` alone, and a `y` with step 0 gathers the whole sum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Axpy {
    pub data_type: DataType,
    pub x: Vector,
    pub y: Vector,
}

/// `x` may be `y`.
#[derive(Clone, Copy, Debug)]
pub struct AxpyArgs {
    pub alpha: Scalar,
    pub x: Input,
    pub y: Output,
}

impl Axpy {
    pub fn new(data_type: DataType, n: i64, incx: i64, incy: i64) -> Result<Option<Self>> {
        Ok(pair(n, incx, incy)?.map(|(x, y)| Self { data_type, x, y }))
    }
}

impl Operation for Axpy {
    type Args = AxpyArgs;
    const NAME: &'static str = "axpy";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        [(args.x, self.x.bytes(self.data_type)), (*args.y, self.y.bytes(self.data_type))]
    }
}

/// `result = Σ x·y`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Dot {
    pub data_type: DataType,
    pub x: Vector,
    pub y: Vector,
}

#[derive(Clone, Copy, Debug)]
pub struct DotArgs {
    pub x: Input,
    pub y: Input,
    /// One element, on the device.
    pub result: Output,
}

impl Dot {
    /// With no problem, the result is still to be set to 0.
    pub fn new(data_type: DataType, n: i64, incx: i64, incy: i64) -> Result<Option<Self>> {
        Ok(pair(n, incx, incy)?.map(|(x, y)| Self { data_type, x, y }))
    }
}

impl Operation for Dot {
    type Args = DotArgs;
    const NAME: &'static str = "dot";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        [(args.x, self.x.bytes(self.data_type)), (args.y, self.y.bytes(self.data_type))]
    }
}

fn pair(n: i64, incx: i64, incy: i64) -> Result<Option<(Vector, Vector)>> {
    if n <= 0 {
        return Ok(None);
    }
    Ok(Some((Vector::new("incx", n, incx)?, Vector::new("incy", n, incy)?)))
}
