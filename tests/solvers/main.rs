//! Every solver of the active back end against a plain f64 reference, on seeded random problems.
//!
//! An operation is one file: a function that draws a [`harness::Case`], and a [`suite!`] that names its tests.
//!
//! | Variable | Effect |
//! |---|---|
//! | `ANYROC_TEST_CASES` | Multiplies the number of cases, such as `0.1` or `20`. Each test runs at least one. |
//! | `ANYROC_TEST_SHARDS`, `ANYROC_TEST_SHARD` | Splits the cases into this many shards, and runs that one. |
//! | `ANYROC_TEST_SEED` | The seed of each test's first case. A failure prints the value that puts it first. |
//! | `ANYROC_TEST_STAGE` | `plan` or `launch` stops each case early, for fake GPUs that cannot compute. |
//! | `ANYROC_LOG` | Prints each run before it starts, which finds the cause of a crash. |

mod harness;

mod adam;
mod attention;
mod blas;
mod convolution;
mod copy;
mod ctc;
mod dropout;
mod elementwise;
mod formula_sum;
mod gemm;
mod kthvalue;
mod lrn;
mod matmul;
mod multi_margin;
mod norm;
mod pooling;
mod reduce;
mod rnn;
mod rope;
mod scatter_add;
mod softmax;
