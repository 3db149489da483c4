//! What a piece of code would cost with a thread in each lane of a vector.

use super::primitives::{Access, accesses, is_hint, is_instruction, is_pure_call};
use super::uniformity::Uniformity;
use crate::llvm::{Opcode, TypeKind, Value};

/// How far an address is followed back to the thread's index.
const MAX_DEPTH: u32 = 12;
/// Threads whose accesses are at most this many bytes apart share cache lines.
const MAX_COALESCED: u64 = 32;
/// Beside each gather or scatter there must be this many other instructions for vectors to pay.
const GATHER_COST: usize = 8;
/// The same with AVX-512, for a field of consecutive structs that have at most `MAX_FIELDS`.
const INTERLEAVED_COST: usize = 2;
const MAX_FIELDS: u64 = 4;

pub fn is_vectorisable(instruction: Value) -> bool {
    let is_plain = |access: &Access| !access.is_atomic && !access.is_volatile;
    !matches!(instruction.type_of().kind(), TypeKind::VECTOR | TypeKind::ARRAY)
        && accesses(instruction).iter().all(is_plain)
        && (instruction.opcode() != Opcode::CALL || is_pure_call(instruction) || is_hint(instruction))
}

/// How far apart the values of most neighbouring threads are, if that is known.
pub fn stride(value: Value, uniformity: &Uniformity) -> Option<u64> {
    stride_within(value, uniformity, MAX_DEPTH)
}

fn stride_within(value: Value, uniformity: &Uniformity, depth: u32) -> Option<u64> {
    if !is_instruction(value) {
        return Some(1);
    }
    let varying =
        Vec::from_iter((0..value.operand_count()).filter(|&index| !uniformity.is_uniform(value.operand(index))));
    let [only] = varying[..] else { return None };
    let factor = match value.opcode() {
        Opcode::ELEMENT_POINTER if only == 1 => value.function().module().data_layout().size(value.source_type()),
        Opcode::ELEMENT_POINTER if only == 0 => 1,
        Opcode::ADD | Opcode::SUBTRACT | Opcode::OR | Opcode::AND => 1,
        Opcode::TRUNCATE | Opcode::ZERO_EXTEND | Opcode::SIGN_EXTEND => 1,
        Opcode::SHIFT_LEFT => 1u64.checked_shl(value.operand(1).as_integer()? as u32)?,
        Opcode::MULTIPLY => value.operand(1).as_integer()?,
        _ => return None,
    };
    stride_within(value.operand(only), uniformity, depth.checked_sub(1)?)?.checked_mul(factor)
}

/// How a loop over threads is to be vectorised.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vectors {
    None,
    /// As LLVM's cost model for AVX2 likes. That for AVX-512 takes gathers and scatters for cheaper than they are.
    IfCheaper,
    /// AVX2 lacks the shuffles that make fields of structs cheap.
    WidestWithAvx512,
    Widest,
}

/// Counts of the instructions that differ between threads.
#[derive(Default)]
pub struct Mix {
    pub instructions: usize,
    /// The accesses in which neighbouring threads share cache lines, and the others.
    pub coalesced: usize,
    pub scattered: usize,
    /// The accesses to a field of consecutive small structs, which take a few vectors and a shuffle.
    interleaved: usize,
    /// The other accesses that are not one load or store of a vector.
    gathers: usize,
}

impl Mix {
    pub fn of(instructions: impl IntoIterator<Item = Value>, uniformity: &Uniformity) -> Self {
        let mut mix = Self::default();
        for instruction in instructions.into_iter().filter(|&value| !uniformity.is_uniform(value)) {
            mix.instructions += 1;
            for access in accesses(instruction).into_iter().filter(|access| !uniformity.is_uniform(access.pointer)) {
                let (stride, layout) =
                    (stride(access.pointer, uniformity), instruction.function().module().data_layout());
                let moved = if instruction.opcode() == Opcode::LOAD { instruction } else { instruction.operand(0) };
                let is_coalesced = stride.is_some_and(|bytes| bytes <= MAX_COALESCED);
                *(if is_coalesced { &mut mix.coalesced } else { &mut mix.scattered }) += 1;
                let bytes = layout.size(moved.type_of());
                match stride {
                    Some(stride) if stride == bytes => {}
                    Some(stride) if stride % bytes.max(1) == 0 && stride <= MAX_FIELDS * bytes => mix.interleaved += 1,
                    _ => mix.gathers += 1,
                }
            }
        }
        mix
    }

    /// Whether a loop is likely to be faster with all threads in step.
    pub fn suits_lockstep(&self) -> bool {
        self.scattered <= self.coalesced + self.instructions / GATHER_COST
    }

    pub fn vectors(&self) -> Vectors {
        let pays = |cost: usize| self.gathers * GATHER_COST + self.interleaved * cost <= self.instructions;
        match (pays(GATHER_COST), pays(INTERLEAVED_COST)) {
            (true, _) => Vectors::Widest,
            (_, true) => Vectors::WidestWithAvx512,
            _ => Vectors::IfCheaper,
        }
    }
}
