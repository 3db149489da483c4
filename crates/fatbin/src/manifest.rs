//! What the retargeted code holds, stored as CBOR. A new field needs a default that suits older binaries.

use serde::{Deserialize, Serialize};

use crate::Error;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Manifest {
    pub kernels: Vec<Kernel>,
    pub variables: Vec<Variable>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Kernel {
    /// The mangled name that the host code registers, and that `hipModuleGetFunction` takes.
    pub name: String,
    /// Its name in the PTX, where that differs.
    pub ptx_name: Option<String>,
    /// The name of its copy with few enough registers for the largest block, where its part cannot be loaded twice.
    pub ptx_lean_name: Option<String>,
    /// The part of the PTX that holds it.
    pub ptx_part: u32,
    pub parameters: Vec<Parameter>,
    /// The first argument of `__launch_bounds__`.
    pub max_threads: Option<u32>,
    pub static_shared_bytes: u32,
    /// How many of those the PTX keeps in dynamic shared memory, before the launch's own.
    pub ptx_shared_bytes: u32,
}

/// A parameter's place in a kernel's packed arguments.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(u32, u32)", into = "(u32, u32)")]
pub struct Parameter {
    pub offset: u32,
    pub bytes: u32,
}

/// A `__device__` or `__constant__` variable. A `__managed__` one is a pointer here, which the runtime fills in.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Variable {
    /// The mangled name that the host code registers, and that `hipModuleGetGlobal` takes.
    pub name: String,
    /// Its name in the PTX, where that differs.
    pub ptx_name: Option<String>,
    pub bytes: u64,
}

impl Manifest {
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    pub(crate) fn encode(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        ciborium::into_writer(self, &mut bytes).expect("a vector takes every write");
        bytes
    }

    pub(crate) fn decode(bytes: &[u8]) -> Result<Self, Error> {
        ciborium::from_reader(bytes).map_err(|error| Error::Damaged(format!("its manifest is unreadable: {error}")))
    }
}

impl Kernel {
    /// The size of the packed arguments, without padding at the end.
    pub fn argument_bytes(&self) -> usize {
        self.parameters.iter().map(|parameter| parameter.offset as usize + parameter.bytes as usize).max().unwrap_or(0)
    }
}

impl From<(u32, u32)> for Parameter {
    fn from((offset, bytes): (u32, u32)) -> Self {
        Self { offset, bytes }
    }
}

impl From<Parameter> for (u32, u32) {
    fn from(parameter: Parameter) -> Self {
        (parameter.offset, parameter.bytes)
    }
}
