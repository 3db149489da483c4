//! Waits where code relies on the lanes of a wave running in lockstep, as they do on AMD's GPUs.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use anyroc_fatbin::cpu::Wait;

use super::calls::Callers;
use super::flow::Flow;
use super::primitives::*;
use super::uniformity::Uniformity;
use crate::llvm::{Builder, Module, Opcode, Scope, Update, Value};

/// Lanes that share memory without `volatile` or a fence have a data race, but short sequences of that kind work on
/// GPUs and are common. A function that would need more waits than this uses shared memory as private scratch.
const MAX_RACES: usize = 100;

/// Whether other lanes may rely on when it happens.
pub fn is_ordered(instruction: Value) -> bool {
    let is_volatile = |access: &Access| access.is_volatile && !access.is_atomic && !is_private(access.pointer);
    wait_of(instruction).is_some()
        || instruction.opcode() == Opcode::FENCE && instruction.scope() != Scope::Thread
        || accesses(instruction).iter().any(is_volatile)
}

/// A fence is all that AMD's headers use to synchronise a tile.
pub fn replace_fences(builder: Builder, function: Value) {
    for fence in function.instructions().into_iter().filter(|instruction| instruction.opcode() == Opcode::FENCE) {
        if fence.scope() != Scope::Thread {
            add_wait(builder, fence, if fence.scope() <= Scope::Block { Wait::Join } else { Wait::Fence });
        }
        fence.erase();
    }
}

/// Makes a copy within shared memory a load and a store, so that all lanes can load before any stores.
pub fn split_shared_copies(builder: Builder, function: Value) {
    const MAX_BYTES: u64 = 256;
    for copy in function.instructions() {
        let [from, to] = accesses(copy)[..] else { continue };
        let bytes = copy.operand(2).as_integer().filter(|bytes| (1..=MAX_BYTES).contains(bytes) && !to.is_volatile);
        if let Some(bytes) = bytes.filter(|_| points_to_shared(from.pointer) && points_to_shared(to.pointer)) {
            let load = builder.before(copy).load(copy.context().int(8).vector(bytes as u32), from.pointer);
            [load, builder.store(load, to.pointer)].into_iter().for_each(|access| access.set_alignment(1));
            copy.erase();
        }
    }
}

/// Removes each wait that only orders memory, where the next or the last wait does that too.
pub fn merge_waits(flow: &Flow) {
    for block in &flow.blocks {
        let mut last = None::<(Value, Wait)>;
        for instruction in block.instructions() {
            match (last, wait_of(instruction)) {
                (Some(_), Some(Wait::Join)) | (Some((_, Wait::Fence)), Some(Wait::Fence)) => instruction.erase(),
                (_, Some(wait)) => {
                    last.filter(|&(_, wait)| wait == Wait::Join).inspect(|(join, _)| join.erase());
                    last = Some((instruction, wait));
                }
                _ if instruction.opcode() == Opcode::CALL && !is_pure_call(instruction) => last = None,
                _ if !accesses(instruction).is_empty() => last = None,
                _ => {}
            }
        }
    }
}

/// What has happened since the last wait.
#[derive(Clone, Default)]
struct Pending {
    has_loads: bool,
    has_stores: bool,
    has_volatile_stores: bool,
    /// For each shared variable, the one pointer that it was stored or loaded through, or `None` for several.
    stored: HashMap<Value, Option<Value>>,
    loaded: HashMap<Value, Option<Value>>,
    /// The objects in which all threads have read the same place.
    broadcast: HashSet<Value>,
}

fn note(pointers: &mut HashMap<Value, Option<Value>>, object: Value, pointer: Option<Value>) {
    pointers
        .entry(object)
        .and_modify(|known| *known = known.filter(|&known| Some(known) == pointer))
        .or_insert(pointer);
}

impl Pending {
    fn merge(&mut self, other: &Self) {
        self.has_loads |= other.has_loads;
        self.has_stores |= other.has_stores;
        self.has_volatile_stores |= other.has_volatile_stores;
        other.stored.iter().for_each(|(&object, &pointer)| note(&mut self.stored, object, pointer));
        other.loaded.iter().for_each(|(&object, &pointer)| note(&mut self.loaded, object, pointer));
        self.broadcast.extend(&other.broadcast);
    }
}

struct Hazards<'a> {
    flow: &'a Flow,
    uniformity: &'a Uniformity,
    orders_races: bool,
    races: usize,
    /// The instructions that need a wait before them.
    found: Vec<Value>,
}

/// Orders volatile accesses, and those of shared memory that may be another lane's.
pub fn order_memory(builder: Builder, flow: &Flow, uniformity: &Uniformity) {
    let search = |orders_races| {
        let mut hazards = Hazards { flow, uniformity, orders_races, races: 0, found: Vec::new() };
        let mut at_ends = vec![Pending::default(); flow.blocks.len()];
        // The second pass sees what comes round the loops.
        (0..2).for_each(|_| hazards.pass(&mut at_ends));
        hazards
    };
    let hazards = Some(search(true)).filter(|hazards| hazards.races <= MAX_RACES).unwrap_or_else(|| search(false));
    hazards.found.into_iter().for_each(|instruction| _ = add_wait(builder, instruction, Wait::Join));
}

impl Hazards<'_> {
    fn pass(&mut self, at_ends: &mut [Pending]) {
        for (number, block) in self.flow.blocks.iter().enumerate() {
            let mut pending = Pending::default();
            self.flow.predecessors[number].iter().for_each(|&from| pending.merge(&at_ends[from]));
            let mut loops = self.flow.loops_around(number);
            let orders_races =
                self.orders_races && !loops.any(|blocks| self.uniformity.divergent_loops.contains(&blocks.start));
            for instruction in block.instructions() {
                if wait_of(instruction).is_some() || self.found.contains(&instruction) {
                    pending = Pending::default();
                }
                let all =
                    Vec::from_iter(accesses(instruction).into_iter().filter(|access| !is_private(access.pointer)));
                let is_race = orders_races && all.iter().any(|&access| self.is_race(access, &pending));
                if is_race || all.iter().any(|&access| needs_order(access, &pending)) {
                    self.races += usize::from(is_race);
                    self.found.push(instruction);
                    pending = Pending::default();
                }
                all.into_iter().for_each(|access| self.record(access, &mut pending));
            }
            at_ends[number] = pending;
        }
    }

    fn is_race(&self, access: Access, pending: &Pending) -> bool {
        let is_uniform = self.uniformity.is_uniform(access.pointer);
        let is_others = |pointers: &HashMap<_, _>, object| {
            pointers.get(&object).is_some_and(|&known| is_uniform || known != Some(access.pointer))
        };
        !access.is_atomic
            && objects_of(access.pointer).into_iter().any(|object| {
                if !access.writes {
                    return is_others(&pending.stored, object);
                }
                is_uniform && pending.broadcast.contains(&object) || is_others(&pending.loaded, object)
            })
    }

    fn record(&self, access: Access, pending: &mut Pending) {
        *(if access.writes { &mut pending.has_stores } else { &mut pending.has_loads }) = true;
        if access.is_atomic {
            return;
        }
        pending.has_volatile_stores |= access.writes && access.is_volatile;
        for object in objects_of(access.pointer) {
            if is_shared(object) {
                note(
                    if access.writes { &mut pending.stored } else { &mut pending.loaded },
                    object,
                    Some(access.pointer),
                );
            }
            if !access.writes && self.uniformity.is_uniform(access.pointer) {
                pending.broadcast.insert(object);
            }
        }
    }
}

fn needs_order(access: Access, pending: &Pending) -> bool {
    let is_volatile = access.is_volatile && !access.is_atomic;
    is_volatile && (pending.has_stores || access.writes && pending.has_loads)
        || !access.writes && pending.has_volatile_stores
}

/// Whether it reads memory in a way that is meant to see other threads' changes.
fn is_poll(instruction: Value) -> bool {
    let polls = |access: &Access| (access.is_atomic || access.is_volatile) && !is_private(access.pointer);
    instruction.is_used() && accesses(instruction).iter().any(polls)
}

/// The functions that poll, and those that have a fence for other blocks.
pub struct Polling {
    polls: Callers,
    fences: Callers,
}

impl Polling {
    pub fn of(module: Module) -> Self {
        let is_fence = |instruction: Value| instruction.opcode() == Opcode::FENCE && instruction.scope() > Scope::Block;
        Self { polls: Callers::of(module, is_poll), fences: Callers::of(module, is_fence) }
    }
}

/// Whether a loop may be waiting for another thread: a round may read the same places as the last, and branches on what it finds.
pub fn may_spin(flow: &Flow, blocks: &Range<usize>, polling: &Polling) -> bool {
    let is_inside = |value: Value| is_instruction(value) && blocks.contains(&flow.number(value.block()));
    let changes = |value: Value| depends_on_phi(value, &is_inside, &|_| true);
    // An inner loop's counter starts afresh in each round.
    let is_counter = |phi: Value| phi.block() == flow.blocks[blocks.start] && always_advances(phi, &is_inside);
    let moves = |pointer: Value| depends_on_phi(pointer, &is_inside, &is_counter);
    let always_progresses = |poll: Value| match poll.opcode() {
        // A retry with the value that was found.
        Opcode::COMPARE_EXCHANGE => changes(poll.operand(1)),
        // A queue of work.
        Opcode::ATOMIC_UPDATE => poll.update() == Update::ADD && poll.operand(1).as_integer() != Some(0),
        _ => false,
    };
    // After a fence, a plain load sees other threads' changes too.
    let has_fence = flow
        .instructions(blocks.clone())
        .any(|value| wait_of(value) == Some(Wait::Fence) || polling.fences.is_called_by(value));
    let is_repeated = |&poll: &Value| {
        (is_poll(poll) || has_fence && poll.opcode() == Opcode::LOAD && !is_private(poll.operand(0)))
            && !moves(poll.operand(0))
            && !always_progresses(poll)
            || polling.polls.is_called_by(poll)
    };
    let (mut pending, mut seen) =
        (Vec::from_iter(flow.instructions(blocks.clone()).filter(is_repeated)), HashSet::new());
    while let Some(value) = pending.pop() {
        // Unoptimised code passes the value through a local variable.
        if value.opcode() == Opcode::BRANCH || value.opcode() == Opcode::STORE && is_private(value.operand(1)) {
            return true;
        }
        pending.extend(value.users().into_iter().filter(|&user| is_inside(user) && seen.insert(user)));
    }
    false
}

/// Whether each round of a loop computes a new value of its `phi` from the old one.
fn always_advances(phi: Value, is_inside: &dyn Fn(Value) -> bool) -> bool {
    let choices = |value: Value| match value.opcode() {
        Opcode::PHI => value.operands(),
        Opcode::SELECT => value.operands()[1..].to_vec(),
        _ => Vec::new(),
    };
    let may_be_zero = |step: Value| {
        let is_flag = matches!(step.opcode(), Opcode::ZERO_EXTEND | Opcode::SIGN_EXTEND)
            && step.operand(0).type_of() == step.context().int(1);
        is_flag || is_inside(step) && choices(step).iter().any(|choice| choice.as_integer() == Some(0))
    };
    let (mut pending, mut seen) = (phi.operands(), HashSet::new());
    while let Some(value) = pending.pop() {
        if value == phi {
            return false;
        }
        if is_inside(value) && seen.insert(value) {
            let is_step = matches!(value.opcode(), Opcode::ADD | Opcode::SUBTRACT | Opcode::ELEMENT_POINTER);
            let may_stay = is_step && value.operands().into_iter().any(may_be_zero);
            pending.extend(if may_stay { value.operands() } else { choices(value) });
        }
    }
    phi.operands().into_iter().any(|next| depends_on_phi(next, is_inside, &|other| other == phi))
}

fn depends_on_phi(value: Value, is_inside: &dyn Fn(Value) -> bool, is_chosen: &dyn Fn(Value) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![value], HashSet::new());
    while let Some(value) = pending.pop() {
        if is_inside(value) && seen.insert(value) {
            if value.opcode() == Opcode::PHI && is_chosen(value) {
                return true;
            }
            pending.extend(value.operands());
        }
    }
    false
}
