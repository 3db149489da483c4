//! A problem's tensors and scalars by their ids, wherever they come from.

use anyroc_core::error::Error;
use anyroc_core::tensor::{DataType, Input, Output, Tensor};

use super::id::miopenTensorArgumentId_t as Id;
use crate::abi::miopen::Described;
use crate::abi::miopen::status::INVALID_VALUE;
use crate::abi::prelude::*;
use crate::handles::Part;

/// One of the arguments of `miopenRunSolution`.
pub struct Argument {
    pub id: Id,
    /// With its cast type. It takes the place of the problem's.
    pub tensor: Option<(Tensor, Option<DataType>)>,
    pub buffer: Out<c_void>,
}

#[derive(Clone, Copy)]
pub enum Buffers<'a> {
    /// The problem is only checked or planned, and every buffer is empty.
    None,
    /// A search's, which makes any buffer that it is asked for.
    Search(&'a dyn Fn(Id, &Tensor) -> Result<Output>),
    Run(&'a [Argument]),
}

/// The operands of one part of a problem.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub part: &'a Part,
    pub buffers: Buffers<'a>,
}

impl Operands<'_> {
    fn argument(&self, id: Id) -> Option<&Argument> {
        let Buffers::Run(arguments) = self.buffers else { return None };
        arguments.iter().find(|argument| argument.id == id)
    }

    /// What the problem says of a tensor.
    pub fn declared(&self, id: Id) -> Option<Tensor> {
        self.part.tensors.get(&(id as u32)).copied()
    }

    /// What the call says of a tensor, or else the problem.
    pub fn find_tensor(&self, id: Id) -> Option<Tensor> {
        self.argument(id).and_then(|argument| Some(argument.tensor?.0)).or_else(|| self.declared(id))
    }

    /// The cast type of that descriptor.
    pub fn cast(&self, id: Id) -> Option<DataType> {
        let given = self.argument(id).and_then(|argument| argument.tensor);
        given.map_or(self.part.casts.get(&(id as u32)).copied(), |(_, cast)| cast)
    }

    pub fn tensor(&self, id: Id) -> Result<Tensor> {
        self.find_tensor(id).ok_or_else(|| error!(Miopen(INVALID_VALUE), "the problem has no descriptor for {id:?}"))
    }

    /// Whether an optional tensor is described, and in a run also has a buffer.
    pub fn has(&self, id: Id) -> bool {
        self.find_tensor(id).is_some() && (self.is_given(id) || !matches!(self.buffers, Buffers::Run(_)))
    }

    /// Whether a run has an entry for this id, and that has a buffer.
    pub fn is_given(&self, id: Id) -> bool {
        self.argument(id).is_some_and(|argument| !argument.buffer.is_null())
    }

    /// Whether a run declines a tensor with a null buffer.
    pub fn is_null(&self, id: Id) -> bool {
        self.argument(id).is_some_and(|argument| argument.buffer.is_null())
    }

    /// The memory of a tensor whose descriptor is known.
    pub fn buffer(&self, id: Id, tensor: &Tensor) -> Result<Output> {
        match self.buffers {
            Buffers::None => Ok(Output::NONE),
            Buffers::Search(buffer) => buffer(id, tensor),
            Buffers::Run(_) => self.argument(id).ok_or_else(|| missing(id))?.buffer.output(id.name(), tensor),
        }
    }

    pub fn output(&self, id: Id) -> Result<Described<Output>> {
        let tensor = self.tensor(id)?;
        Ok(Described { buffer: self.buffer(id, &tensor)?, tensor })
    }

    pub fn input(&self, id: Id) -> Result<Described<Input>> {
        self.output(id).map(|Described { tensor, buffer }| Described { tensor, buffer: *buffer })
    }

    /// A scalar in host memory, which only a run is given. Elsewhere it is `typical`.
    pub fn scalar<T>(&self, id: Id, typical: T) -> Result<T> {
        match self.buffers {
            Buffers::Run(_) => self.argument(id).ok_or_else(|| missing(id))?.buffer.typed().read(id.name()),
            _ => Ok(typical),
        }
    }
}

fn missing(id: Id) -> Error {
    error!(Miopen(INVALID_VALUE), "tensors has no entry for {id:?}")
}
