//! Cutting a body at its waits, so that it can be entered after any of them and returns at the next.
//!
//! A value that is needed after a wait is computed again there if that is cheap, and otherwise stored in an array of
//! the frame. A uniform one is read from there once for a whole run, so the vectoriser sees it as invariant.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::mem::offset_of;

use anyroc_fatbin::cpu::{Block as BlockHeader, EXIT, Frame, VARIES, Wait};

use super::body::Body;
use super::cost::{Mix, Vectors};
use super::primitives::{callee_name, is_hint, is_instruction, wait_of};
use super::schedule::Site;
use super::uniformity::Uniformity;
use crate::llvm::{Block, Builder, Opcode, Predicate, Type, TypeKind, Value};

/// The most instructions that may be repeated to compute one value again.
const MAX_RECOMPUTED: usize = 40;
const CACHE_LINE: usize = 64;

/// An array of the frame, with an element for each thread.
#[derive(Clone, Copy)]
pub struct Slot {
    pub offset: usize,
    pub of: Type,
}

impl Slot {
    pub fn address(self, builder: Builder, frame: Value, rank: Value) -> Value {
        builder.index(self.of, builder.offset(frame, self.offset), rank)
    }
}

pub struct Region {
    pub wait: Wait,
    /// What the body expects in its `uniforms`.
    pub uniforms: Vec<Slot>,
    pub next: i16,
    /// For the top of a loop with only optional waits, the first region within it.
    pub loop_start: Option<usize>,
    pub vectors: Vectors,
}

pub struct Split {
    pub regions: Vec<Region>,
    pub frame_bytes: usize,
}

impl Split {
    /// A body that is not cut.
    pub fn whole(vectors: Vectors) -> Self {
        let regions = vec![Region { wait: Wait::Join, uniforms: Vec::new(), next: EXIT, loop_start: None, vectors }];
        Self { regions, frame_bytes: size_of::<Frame>() }
    }
}

/// The blocks on both sides of a wait.
struct Cut {
    suspend: Block,
    resume: Block,
    /// The values that the code from `resume` to the next waits takes from before.
    needed: Vec<Value>,
}

struct Splitter {
    builder: Builder,
    body: Body,
    uniformity: Uniformity,
    frame_bytes: usize,
    /// The instructions that computing a value again takes, or `None` for one that is stored.
    costs: HashMap<Value, Option<usize>>,
    slots: HashMap<Value, Slot>,
}

/// `uniformity` is along x. The body's local variables must have constant sizes.
pub fn split(builder: Builder, body: Body, sites: &[Site], optional: &HashSet<Value>, uniformity: Uniformity) -> Split {
    let mut splitter = Splitter {
        builder,
        body,
        uniformity,
        frame_bytes: size_of::<Frame>(),
        costs: HashMap::new(),
        slots: HashMap::new(),
    };
    let (function, short) = (body.function, body.region.type_of());
    let (start, dispatch) = (function.blocks()[0], function.add_block());
    dispatch.move_before(start);
    builder.append_to(dispatch).locate(None);
    let switch = builder.switch(body.region, start, sites.len() as u32);
    splitter.move_locals(switch);

    let mut regions = Split::whole(Vectors::None).regions;
    let describe = |site: &Site| {
        let (wait, loop_start) =
            (wait_of(site.call).expect("a site is a wait"), site.optional_from.map(|first| first + 1));
        Region { wait, uniforms: Vec::new(), next: EXIT, loop_start, vectors: Vectors::None }
    };
    regions.extend(sites.iter().map(describe));
    let can_skip = Vec::from_iter(sites.iter().map(|site| optional.contains(&site.call)));
    // In the order of the code, so that no instruction moves twice.
    let waits = function.instructions().into_iter().filter(|&call| wait_of(call).is_some());
    let suspends: HashMap<_, _> = Vec::from_iter(waits).into_iter().map(|call| (call, splitter.cut(call))).collect();
    let cut = |suspend: Block| Cut { suspend, resume: suspend.successors()[0], needed: Vec::new() };
    let mut cuts = Vec::from_iter(sites.iter().map(|site| cut(suspends[&site.call])));
    let entries = dispatch.successors().into_iter().chain(cuts.iter().map(|cut| cut.resume));
    for (region, entry) in regions.iter_mut().zip(entries) {
        let blocks;
        (blocks, region.next) = extent(entry, &cuts);
        region.vectors = Mix::of(blocks.into_iter().flat_map(Block::instructions), &splitter.uniformity).vectors();
    }

    let crossing = find_needed(function, dispatch, &mut cuts);
    let copies: HashMap<_, _> =
        crossing.iter().map(|&value| (value, builder.before(switch).alloca(value.type_of(), None))).collect();
    let mut reloads = Vec::new();
    for (number, cut) in (1..).zip(&cuts) {
        let (reload, mut known) = (function.add_block(), HashMap::new());
        let end = builder.append_to(reload).jump(cut.resume);
        for &value in &cut.needed {
            let restored = splitter.restore(value, end, &mut known, &mut regions[number].uniforms);
            builder.before(end).store(restored, copies[&value]);
        }
        switch.add_case(short.constant(number as u64), reload);
        reloads.push(reload);
    }
    crossing.iter().for_each(|&value| use_copy(builder, value, copies[&value]));
    for (at, cut) in cuts.iter().enumerate() {
        let number = short.constant(at as u64 + 1);
        cut.suspend.end().erase();
        builder.append_to(cut.suspend);
        if can_skip[at] {
            let (stop, [first, last]) = (function.add_block(), body.skipped);
            let bounds =
                [(first, number), (number, last)].map(|(low, high)| builder.compare(Predicate::AT_MOST, low, high));
            builder.branch(builder.binary(Opcode::AND, bounds[0], bounds[1]), reloads[at], stop);
            builder.at_end(stop);
        }
        builder.leave(Some(number));
    }
    Split { regions, frame_bytes: splitter.frame_bytes }
}

/// A region's blocks, and the region that follows it.
fn extent(entry: Block, cuts: &[Cut]) -> (HashSet<Block>, i16) {
    let (mut pending, mut seen, mut next) = (vec![entry], HashSet::from([entry]), BTreeSet::new());
    while let Some(block) = pending.pop() {
        match cuts.iter().position(|cut| cut.suspend == block) {
            Some(at) => _ = next.insert(at as i16 + 1),
            None if block.end().opcode() == Opcode::RETURN => _ = next.insert(EXIT),
            None => pending.extend(block.successors().into_iter().filter(|&to| seen.insert(to))),
        }
    }
    (seen, if next.len() > 1 { VARIES } else { next.pop_first().unwrap_or(EXIT) })
}

/// Each operand that is `value` and is read in another block than its own, with that block.
fn distant_uses(value: Value) -> Vec<(Value, u32, Block)> {
    let uses_in = |user: Value| {
        let place = move |index| if user.opcode() == Opcode::PHI { user.incoming_block(index) } else { user.block() };
        (0..user.operand_count())
            .filter(move |&index| user.operand(index) == value)
            .map(move |index| (user, index, place(index)))
    };
    value.users().into_iter().flat_map(uses_in).filter(|&(.., block)| block != value.block()).collect()
}

/// Fills in what each cut needs, and gives all those values.
fn find_needed(function: Value, dispatch: Block, cuts: &mut [Cut]) -> Vec<Value> {
    let resumes: HashMap<_, _> = cuts.iter().map(|cut| cut.resume).zip(0..).collect();
    let mut crossing = Vec::new();
    for value in function.instructions().into_iter().filter(|value| value.block() != dispatch) {
        let mut pending = Vec::from_iter(distant_uses(value).into_iter().map(|(.., block)| block));
        let mut seen = HashSet::from([value.block()]);
        while let Some(block) = pending.pop() {
            match resumes.get(&block) {
                _ if !seen.insert(block) => {}
                Some(&at) => {
                    cuts[at].needed.push(value);
                    crossing.extend((crossing.last() != Some(&value)).then_some(value));
                }
                None => pending.extend(block.as_value().users().into_iter().map(Value::block)),
            }
        }
    }
    crossing
}

fn after_definition(builder: Builder, value: Value) -> Builder {
    if value.opcode() == Opcode::PHI { builder.at_start(value.block()) } else { builder.after(value) }
}

/// Passes a value to other blocks through a local variable, which LLVM will turn back into phis.
fn use_copy(builder: Builder, value: Value, copy: Value) {
    let (uses, mut loads) = (distant_uses(value), HashMap::new());
    after_definition(builder, value).store(value, copy);
    for (user, index, block) in uses {
        user.set_operand(
            index,
            *loads.entry(block).or_insert_with(|| builder.at_start(block).load(value.type_of(), copy)),
        );
    }
}

impl Splitter {
    fn add_slot(&mut self, of: Type, alignment: usize) -> Slot {
        let offset = self.frame_bytes.next_multiple_of(alignment.max(CACHE_LINE));
        let bytes = self.body.function.module().data_layout().size(of) as usize * self.body.max_threads();
        // The extra line keeps the arrays' starts in different sets of the cache.
        self.frame_bytes = offset + bytes + CACHE_LINE;
        Slot { offset, of }
    }

    /// Gives each thread its own local variables, in the frame.
    fn move_locals(&mut self, before: Value) {
        let (builder, body, context) = (self.builder, self.body, before.context());
        let is_obsolete = |&hint: &Value| is_hint(hint) && !hint.is_used();
        body.function.instructions().into_iter().filter(is_obsolete).for_each(Value::erase);
        // Pointers to them outlive a region, so they cannot come from its parameter, which has no aliases.
        let frame =
            builder.before(before).load(context.pointer(0), builder.offset(body.block, offset_of!(BlockHeader, frame)));
        for local in body.locals() {
            let count = local.operand(0).as_integer().expect("the size is constant");
            let bytes = body.function.module().data_layout().size(local.allocated_type()) * count;
            let of = context.int(8).array(bytes.next_multiple_of(local.alignment().into()));
            local.replace(self.add_slot(of, local.alignment() as usize).address(builder, frame, body.thread[3]));
        }
    }

    /// Splits the block at a wait, which passes its operands and result through the frame. Gives the part before.
    fn cut(&mut self, call: Value) -> Block {
        let (builder, body, int, resume) = (self.builder, self.body, call.type_of(), call.block());
        let address = |offset| Slot { offset, of: int }.address(builder, body.frame, body.thread[3]);
        let operands: &[usize] = match wait_of(call) {
            Some(Wait::Shuffle) => &[offset_of!(Frame, operand), offset_of!(Frame, lane)],
            Some(Wait::FirstLane | Wait::Ballot | Wait::BarrierSum) => &[offset_of!(Frame, operand)],
            _ => &[],
        };
        for (index, &offset) in (1..).zip(operands) {
            builder.before(call).store(call.operand(index), address(offset));
        }
        let suspend = resume.split_after(call, builder);
        if call.is_used() {
            let result = builder.at_start(resume).load(int, address(offset_of!(Frame, result)));
            self.uniformity.add_varying(result);
            call.replace_uses(result);
        }
        call.erase();
        suspend
    }

    fn is_stored_uniform(&self, value: Value) -> bool {
        let bytes = self.body.function.module().data_layout().size(value.type_of());
        bytes <= 8 && self.uniformity.is_uniform(value)
    }

    fn cost(&mut self, value: Value) -> Option<usize> {
        if !is_instruction(value) || value.block() == self.body.function.first_instruction()?.block() {
            return Some(0);
        }
        if let Some(&known) = self.costs.get(&value) {
            return known;
        }
        let mut total = (is_cheap(value) || self.body.is_constant_load(value)).then_some(1);
        for operand in value.operands() {
            let Some(sum) = total else { break };
            let own = self.cost(operand).or_else(|| self.is_stored_uniform(operand).then_some(0));
            total = own.map(|own| sum + own).filter(|&sum| sum <= MAX_RECOMPUTED);
        }
        self.costs.insert(value, total);
        total
    }

    /// Puts the code that gets `value` back before `end`.
    fn restore(
        &mut self,
        value: Value,
        end: Value,
        known: &mut HashMap<Value, Value>,
        uniforms: &mut Vec<Slot>,
    ) -> Value {
        let (builder, body) = (self.builder, self.body);
        if let Some(&restored) = known.get(&value) {
            return restored;
        }
        let restored = match self.cost(value) {
            Some(0) => value,
            Some(_) => {
                let copy = value.duplicate();
                for index in 0..value.operand_count() {
                    copy.set_operand(index, self.restore(value.operand(index), end, known, uniforms));
                }
                builder.before(end).insert(copy);
                copy
            }
            None => {
                let slot = self.slot(value);
                let mut address = slot.address(builder.before(end), body.frame, body.thread[3]);
                if self.is_stored_uniform(value) {
                    // A thread that skips waits runs ahead of the others, and so has values of its own.
                    let is_in_step = builder.compare(Predicate::EQUAL, body.skipped[1], body.region.type_of().zero());
                    address = builder.select(is_in_step, builder.offset(body.uniforms, 8 * uniforms.len()), address);
                    uniforms.push(slot);
                }
                let loaded = builder.load(slot.of, address);
                if slot.of == value.type_of() { loaded } else { builder.resize(loaded, value.type_of(), false) }
            }
        };
        known.insert(value, restored);
        restored
    }

    /// The first call has the value stored wherever it is computed.
    fn slot(&mut self, value: Value) -> Slot {
        if let Some(&slot) = self.slots.get(&value) {
            return slot;
        }
        let (own, body) = (value.type_of(), self.body);
        // The vectoriser cannot store single bits.
        let is_bit = own.kind() == TypeKind::INTEGER && own.bits() == 1;
        let of = if is_bit { own.context().int(8) } else { own };
        let slot = self.add_slot(of, body.function.module().data_layout().alignment(of) as usize);
        let builder = after_definition(self.builder, value);
        let stored = if is_bit { builder.resize(value, of, false) } else { value };
        builder.store(stored, slot.address(builder, body.frame, body.thread[3]));
        self.slots.insert(value, slot);
        slot
    }
}

/// Whether it is integer or address arithmetic that takes about a cycle.
fn is_cheap(instruction: Value) -> bool {
    use Opcode as O;
    match instruction.opcode() {
        O::ADD | O::SUBTRACT | O::MULTIPLY | O::AND | O::OR | O::XOR | O::COMPARE | O::SELECT => true,
        O::SHIFT_LEFT | O::SHIFT_RIGHT | O::SHIFT_RIGHT_SIGNED | O::TRUNCATE | O::ZERO_EXTEND | O::SIGN_EXTEND => true,
        O::ELEMENT_POINTER | O::ADDRESS_SPACE_CAST | O::POINTER_TO_INTEGER | O::INTEGER_TO_POINTER => true,
        O::UNSIGNED_DIVIDE | O::SIGNED_DIVIDE | O::UNSIGNED_REMAINDER | O::SIGNED_REMAINDER => {
            instruction.operand(1).is_constant()
        }
        _ => callee_name(instruction).is_some_and(|name| {
            ["llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"].iter().any(|cheap| name.starts_with(cheap))
        }),
    }
}
