//! Find 2.0: problems, their ranked solutions, and solutions as bytes.
//!
//! A problem is lowered to a [`Sequence`](super::call::Sequence) of calls, and a solution names a plan for each.
//! A new kind of problem needs an [`Operator`](crate::handles::Operator), an export that makes it with
//! [`problem::create`], an arm in [`lowering`] and one in [`schema`].

mod format;
mod fused;
mod id;
mod lowering;
mod mha;
mod operands;
mod options;
mod problem;
mod schema;
mod search;
mod softmax;
mod solution;
