use super::{Matrix, Vector};
use crate::ensure;
use crate::error::Result;
use crate::ops::Operation;
use crate::tensor::{DataType, Input, Output, Scalar};

/// `y = alpha * A * x + beta * y`. Scalars have the element type, and an alpha of 0 ignores `A` and `x`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Gemv {
    pub data_type: DataType,
    pub a: Matrix,
    pub x: Vector,
    pub y: Vector,
    /// Whether alpha is already known to be 0. `A` and `x` are then not given.
    pub scales_only: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct GemvArgs {
    pub alpha: Scalar,
    pub a: Input,
    pub x: Input,
    pub beta: Scalar,
    pub y: Output,
}

impl Gemv {
    /// `m` and `n` are the sizes of the stored matrix.
    pub fn new(
        data_type: DataType,
        transposed: bool,
        [m, n]: [i64; 2],
        lda: i64,
        [incx, incy]: [i64; 2],
    ) -> Result<Option<Self>> {
        ensure!(m >= 0, InvalidSize, "m is {m}, but must not be negative");
        ensure!(n >= 0, InvalidSize, "n is {n}, but must not be negative");
        ensure!(lda >= 1, InvalidSize, "lda is {lda}, but must be at least 1");
        let [rows, columns] = if transposed { [n, m] } else { [m, n] };
        let a = Matrix::new("lda", [rows, columns], transposed, lda)?;
        ensure!(incx != 0, InvalidSize, "incx must not be 0");
        ensure!(incy != 0, InvalidSize, "incy must not be 0");
        if a.is_empty() {
            return Ok(None);
        }
        let (x, y) = (Vector::new("incx", columns, incx)?, Vector::new("incy", rows, incy)?);
        Ok(Some(Self { data_type, a, x, y, scales_only: false }))
    }

    pub fn without_product(self) -> Self {
        Self { scales_only: true, ..self }
    }
}

impl Operation for Gemv {
    type Args = GemvArgs;
    const NAME: &'static str = "gemv";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let data_type = self.data_type;
        let all =
            [(*args.y, self.y.bytes(data_type)), (args.a, self.a.bytes(data_type)), (args.x, self.x.bytes(data_type))];
        all.into_iter().take(if self.scales_only { 1 } else { 3 })
    }
}
