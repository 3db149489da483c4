//! A matmul's epilogue as an operation of its own. It also adds, transposes and converts matrices.

use super::epilogue::{MatmulEpilogue, MatmulEpilogueArgs};
use super::operand::{TypedMatrix, check_apart};
use crate::error::Result;
use crate::ops::Operation;
use crate::tensor::{DataType, Input, Output};

/// The matrices have equal sizes and are not empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Transform {
    /// Counts as 0 if absent.
    pub x: Option<TypedMatrix>,
    pub epilogue: MatmulEpilogue,
}

/// `x` may be `d`, with the same layout.
#[derive(Clone, Copy, Debug)]
pub struct TransformArgs {
    pub x: Input,
    pub epilogue: MatmulEpilogueArgs,
}

impl Transform {
    pub fn compute_type(&self) -> DataType {
        self.epilogue.compute_type(self.x.map_or(DataType::F32, |x| x.data_type))
    }

    /// The same problem on the transposed matrices, for [`MatmulEpilogueArgs::transposed`].
    pub fn transposed(self) -> Self {
        Self { x: self.x.map(TypedMatrix::transposed), epilogue: self.epilogue.transposed() }
    }
}

impl Operation for Transform {
    type Args = TransformArgs;
    const NAME: &'static str = "transform";

    fn output(args: &TransformArgs) -> Option<Output> {
        (args.epilogue.aux_output.is_none() && args.epilogue.amax.is_none()).then_some(args.epilogue.d)
    }

    fn buffers(&self, args: &TransformArgs) -> impl IntoIterator<Item = (Input, usize)> {
        self.epilogue.buffers(&args.epilogue).into_iter().chain([(args.x, self.x.map_or(0, |x| x.bytes()))])
    }

    fn check_aliasing(&self, args: &TransformArgs) -> Result<()> {
        check_apart(("the output", *args.epilogue.d, Some(&self.epilogue.d)), ("A", args.x, self.x.as_ref()), true)?;
        self.epilogue.check_aliasing(&args.epilogue, &[], Output::NONE)
    }
}
