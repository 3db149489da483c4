//! A kernel's *body*: the function that runs one thread from the start of a region to its end.
//!
//! It starts as a call of the kernel. Each region later inlines it with a constant `region`, which leaves only its own code.

use anyroc_fatbin::cpu::{EXIT, MAX_THREADS, WAVE};
use anyroc_fatbin::{Kernel, Parameter};

use crate::llvm::{Builder, FUNCTION, Linkage, Opcode, Type, Value};
use crate::retarget::address_space::{GENERIC, relocate};
use crate::retarget::manifest::by_reference;

const PREFIX: &str = "anyroc.body.";
const MAX_THREADS_KEY: &str = "anyroc-max-threads";

#[derive(Clone, Copy)]
pub struct Body {
    pub function: Value,
    pub block: Value,
    pub arguments: Value,
    pub frame: Value,
    /// Copies of the values that all threads of the run have in common, eight bytes each.
    pub uniforms: Value,
    /// `threadIdx`, and the rank as an `i64`.
    pub thread: [Value; 4],
    /// `threadIdx.x` rounded down to a whole wave. Where it is used, no run has two of them.
    pub wave_x: Value,
    pub region: Value,
    /// The first and the last region whose waits are skipped, or 0 for both.
    pub skipped: [Value; 2],
}

impl Body {
    pub fn symbol(kernel: &str) -> String {
        format!("{PREFIX}{kernel}")
    }

    /// It returns the next region.
    pub fn signature(context: crate::llvm::Context) -> Type {
        let (pointer, int, short) = (context.pointer(0), context.int(32), context.int(16));
        short.function(&[pointer, pointer, pointer, pointer, int, int, int, context.int(64), int, short, short, short])
    }

    pub fn of(function: Value) -> Option<Self> {
        let all = function.name().starts_with(PREFIX).then(|| function.parameters())?;
        let [block, arguments, frame, uniforms, x, y, z, rank, wave_x, region, first, last] = all[..] else {
            return None;
        };
        Some(Self {
            function,
            block,
            arguments,
            frame,
            uniforms,
            thread: [x, y, z, rank],
            wave_x,
            region,
            skipped: [first, last],
        })
    }

    /// For `function`, which `kernel` describes.
    pub fn add(builder: Builder, function: Value, kernel: &Kernel) -> Self {
        let context = function.context();
        let new = function.module().add_function(&Self::symbol(&kernel.name), Self::signature(context));
        let body = Self::of(new).expect("it has the prefix");
        new.set_setting(MAX_THREADS_KEY, &kernel.max_threads.unwrap_or(MAX_THREADS as u32).to_string());
        let constant = [
            ("noalias", 0),
            ("readonly", 0),
            ("align", 256),
            ("dereferenceable", kernel.argument_bytes().max(1) as u64),
        ];
        constant.into_iter().for_each(|(name, value)| new.add_attribute(2, context.attribute(name, value)));
        new.add_attribute(FUNCTION, context.attribute("nounwind", 0));
        let by_reference =
            Vec::from_iter((0..kernel.parameters.len()).map(|index| by_reference(function, index).is_some()));
        let function = with_generic_pointers(builder, function);
        builder.append_to(new.add_block()).locate(function.subprogram().map(|_| new.describe_as_generated("<thread>")));
        let value = |((parameter, place), is_reference): ((Value, &Parameter), bool)| {
            let address = builder.offset(body.arguments, place.offset as usize);
            if is_reference {
                return address;
            }
            let load = builder.load(parameter.type_of(), address);
            load.set_alignment(1 << (place.offset | 8).trailing_zeros());
            load
        };
        builder.call(
            function,
            &Vec::from_iter(function.parameters().into_iter().zip(&kernel.parameters).zip(by_reference).map(value)),
        );
        builder.leave(Some(context.int(16).constant(EXIT as u64)));
        body
    }

    pub fn kernel_name(&self) -> String {
        self.function.name()[PREFIX.len()..].to_owned()
    }

    pub fn max_threads(&self) -> usize {
        let bound = self.function.setting(MAX_THREADS_KEY).and_then(|text| text.parse().ok());
        bound.unwrap_or(MAX_THREADS).min(MAX_THREADS)
    }

    /// The parameters that differ between the threads of a run.
    pub fn varying_along_x(&self) -> [Value; 2] {
        [self.thread[0], self.thread[3]]
    }

    /// Those that differ within a block.
    pub fn varying(&self) -> Vec<Value> {
        self.thread.into_iter().chain([self.wave_x]).collect()
    }

    /// Makes `threadIdx.x / 32` uniform and `threadIdx.x % 32` consecutive, for kernels that give each wave its own task.
    pub fn separate_lanes(&self, builder: Builder) {
        let ([x, ..], lanes) = (self.thread, WAVE as u64 - 1);
        for user in x.users().into_iter().filter(|user| user.operand_count() == 2 && user.operand(0) == x) {
            match (user.opcode(), user.operand(1).as_integer()) {
                (Opcode::SHIFT_RIGHT, Some(bits)) if bits >= WAVE.ilog2().into() => user.set_operand(0, self.wave_x),
                (Opcode::AND, Some(mask)) if mask & lanes == 0 => user.set_operand(0, self.wave_x),
                (Opcode::AND, Some(mask)) if mask & lanes == lanes => {
                    let dropped =
                        builder.before(user).binary(Opcode::AND, self.wave_x, x.type_of().constant(!mask & 1023));
                    let lane = builder.binary(Opcode::SUBTRACT, x, dropped);
                    lane.set_no_unsigned_wrap(true);
                    lane.set_no_signed_wrap(true);
                    user.replace(lane);
                }
                _ => {}
            }
        }
    }

    pub fn locals(&self) -> Vec<Value> {
        self.function.instructions().into_iter().filter(|local| local.opcode() == Opcode::ALLOCA).collect()
    }

    /// Whether it loads an argument or a word of the geometry, which stay as they are while a block runs.
    pub fn is_constant_load(&self, instruction: Value) -> bool {
        let is_constant = |object| object == self.arguments || object == self.block;
        instruction.opcode() == Opcode::LOAD
            && super::primitives::objects_of(instruction.operand(0)).into_iter().all(is_constant)
    }
}

/// Replaces a kernel with an ordinary function, whose pointers are not to AMD's global and constant memory.
fn with_generic_pointers(builder: Builder, old: Value) -> Value {
    let (context, name, parameters) = (old.context(), old.name(), old.parameters());
    let generic = |parameter: &Value| {
        if parameter.type_of().is_pointer() { context.pointer(GENERIC) } else { parameter.type_of() }
    };
    old.set_name("");
    let new =
        old.module().add_function(&name, context.void().function(&Vec::from_iter(parameters.iter().map(generic))));
    new.set_linkage(Linkage::INTERNAL);
    for index in (1..=parameters.len() as u32).chain([FUNCTION]) {
        old.attributes(index).into_iter().for_each(|attribute| new.add_attribute(index, attribute));
        new.remove_attribute(index, "byref");
    }
    new.take_body(old);
    for (from, to) in parameters.into_iter().zip(new.parameters()) {
        // Clang makes a pointer generic by storing it as one type and loading it as the other.
        let stores = from.users().into_iter().filter(|user| user.opcode() == Opcode::STORE && user.operand(0) == from);
        stores.for_each(|store| store.set_operand(0, to));
        if from.type_of() == to.type_of() { from.replace_uses(to) } else { relocate(builder, from, to) }
    }
    old.replace_uses(new);
    old.delete_function();
    new
}
