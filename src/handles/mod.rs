//! The objects behind C handles and descriptors. A new kind is a line in the list here.
//!
//! A slot's lock is held only while its object is read or changed, and no other slot's is taken meanwhile. A tensor is
//! checked against its allocation under that lock, so nothing that holds a list of allocations may use a token.

pub mod address_space;
mod context;
mod descriptor;
mod find;
mod fusion;
pub mod graph;
mod lt;
pub mod pages;
pub mod registry;
mod rnn;
mod runtime;
mod table;
mod weights;

use address_space::PhysicalMemory;
pub use context::{Allocator, BlasAllocation, BlasContext, MiopenContext, TuningPolicy};
pub use descriptor::{
    ActivationDescriptor, ConvolutionDescriptor, CtcDescriptor, LrnDescriptor, PoolingDescriptor, ReductionDescriptor,
    TensorDescriptor,
};
pub use find::{
    FindOptions, FindProblem, FindSolution, MhaDescriptor, Operator, Part, ProblemDirection, SoftmaxDescriptor,
};
pub use fusion::{FusionArgs, FusionPlan, FusionStep, StepArgs};
use graph::UserObject;
pub use graph::{Graph, GraphExec, GraphNode};
pub use lt::{LtContext, MatmulDescriptor, MatmulPreference, MatrixLayout, TransformDescriptor};
use registry::Registration;
pub use rnn::{DropoutDescriptor, RnnDescriptor, SequenceDescriptor, SequenceTensor};
pub use runtime::{Compilation, Function, Module, Pool, RtcProgram, Shared};
pub use table::Table;
pub use weights::Weights;

/// Something that a C caller holds by a token. A call works on its own copy, so a racing destroy cannot hurt it.
pub trait Object: Clone + Send + Sync + 'static {
    fn table() -> &'static Table<Self>;
}

macro_rules! objects {
    ($($object:ident: $noun:literal,)*) => {
        enum Kind {
            $($object,)*
        }

        $(impl Object for $object {
            fn table() -> &'static Table<Self> {
                static TABLE: Table<$object> = Table::new(Kind::$object as u8, $noun);
                &TABLE
            }
        })*
    };
}

objects! {
    BlasContext: "a rocBLAS handle",
    BlasAllocation: "an allocation of rocBLAS's memory",
    LtContext: "a hipBLASLt handle",
    MatrixLayout: "a matrix layout",
    MatmulDescriptor: "a matmul descriptor",
    MatmulPreference: "a set of matmul preferences",
    TransformDescriptor: "a transform descriptor",
    MiopenContext: "a MIOpen handle",
    TensorDescriptor: "a tensor descriptor",
    ConvolutionDescriptor: "a convolution descriptor",
    PoolingDescriptor: "a pooling descriptor",
    LrnDescriptor: "an LRN descriptor",
    ActivationDescriptor: "an activation descriptor",
    ReductionDescriptor: "a reduction descriptor",
    DropoutDescriptor: "a dropout descriptor",
    RnnDescriptor: "an RNN descriptor",
    SequenceDescriptor: "a sequence descriptor",
    FusionPlan: "a fusion plan",
    FusionStep: "a step of a fusion plan",
    FusionArgs: "a set of operator arguments",
    CtcDescriptor: "a CTC descriptor",
    Weights: "a set of prepared weights",
    MhaDescriptor: "an MHA descriptor",
    SoftmaxDescriptor: "a softmax descriptor",
    FindProblem: "a problem",
    FindOptions: "a set of find options",
    FindSolution: "a solution",
    Graph: "a graph",
    GraphExec: "an instantiated graph",
    Module: "a module",
    Function: "a module's function",
    RtcProgram: "a hipRTC program",
    Registration: "a registered fat binary",
    GraphNode: "a graph's node",
    UserObject: "a user object",
    Pool: "a memory pool",
    PhysicalMemory: "a handle of hipMemCreate's",
}
