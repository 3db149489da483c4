//! What the launcher sees of a kernel: each region's loop over threads, and the table of them.

use std::collections::HashMap;
use std::mem::offset_of;

use anyroc_fatbin::cpu::{Block, Frame, Level, REDZONE_BYTES, Run, SANITIZED, Span, VARIES, WAVE, kernel_symbol};

use super::arithmetic::keep_stores_apart;
use super::body::Body;
use super::cost::Vectors;
use super::lower::{add_constant, export, thread_local_address};
use super::split::{Region, Slot, Split};
use crate::llvm::{Builder, FUNCTION, Linkage, Opcode, Predicate, Type, Value};

/// A kernel whose body is in its final form.
pub struct Lowered {
    pub body: Body,
    pub split: Split,
    pub flags: u32,
    pub shared: Vec<Value>,
    /// Whether the body uses its `wave_x`.
    pub splits_runs: bool,
}

pub fn set_level(function: Value, level: Level) {
    let Some(cpu) = [None, Some("x86-64-v3"), Some("x86-64-v4")][level as usize] else { return };
    function.set_setting("target-cpu", cpu);
    if level == Level::Avx512 {
        function.set_setting("prefer-vector-width", "512");
    }
}

pub fn has_avx512(function: Value) -> bool {
    function.setting("prefer-vector-width").is_some()
}

impl Lowered {
    /// Exports the kernel for each of the `levels`.
    pub fn export(&self, builder: Builder, levels: &[Level]) {
        let mut made = HashMap::new();
        for &level in levels {
            self.export_level(builder, level, &mut |number, first_skipped| {
                // The other code gains little from AVX-512.
                let is_widest =
                    first_skipped.is_none() && self.split.regions[number].vectors >= Vectors::WidestWithAvx512;
                let level = if is_widest { level } else { level.min(Level::Avx2) };
                *made
                    .entry((level as usize, number, first_skipped))
                    .or_insert_with(|| self.add_region(builder, level, number, first_skipped))
            });
        }
    }

    fn export_level(&self, builder: Builder, level: Level, function: &mut dyn FnMut(usize, Option<usize>) -> Value) {
        let (module, context) = (self.body.function.module(), self.body.function.context());
        let (int, null) = (context.int(32), context.pointer(0).zero());
        let regions = self.split.regions.iter().enumerate().map(|(number, region)| {
            let whole_loop = region.loop_start.map(|start| function(number, Some(start)));
            let (wait, next) = (int.constant(region.wait as u64), context.int(16).constant(region.next as u16 as u64));
            context.constant_structure(&[function(number, None), whole_loop.unwrap_or(null), wait, next])
        });
        let regions = add_constant(module, context.constant_array(&Vec::from_iter(regions)));
        let mut fields =
            vec![regions, self.add_locate_shared(builder), context.int(64).constant(self.split.frame_bytes as u64)];
        fields.extend(
            [self.split.regions.len(), self.shared.len(), self.flags as usize].map(|field| int.constant(field as u64)),
        );
        export(
            add_constant(module, context.constant_structure(&fields)),
            &kernel_symbol(&self.body.kernel_name(), level),
        );
    }

    fn add_function(&self, builder: Builder, purpose: &str, parameters: &[Type]) -> Value {
        let (body, context) = (self.body.function, self.body.function.context());
        let function = body
            .module()
            .add_function(&format!("{}.{purpose}", self.body.kernel_name()), context.void().function(parameters));
        function.set_linkage(Linkage::INTERNAL);
        keep_stores_apart(function);
        // The launcher knows a kernel's fault in `memcpy` by the return address.
        function.set_setting("disable-tail-calls", "true");
        let inherited =
            ["nounwind", "uwtable", "sanitize_address"].into_iter().filter_map(|name| body.attribute(FUNCTION, name));
        inherited.for_each(|attribute| function.add_attribute(FUNCTION, attribute));
        builder.append_to(function.add_block()).locate(None);
        function
    }

    fn add_locate_shared(&self, builder: Builder) -> Value {
        let (context, layout) = (self.body.function.context(), self.body.function.module().data_layout());
        let function = self.add_function(builder, "shared", &[context.pointer(0)]);
        let redzone = if self.flags & SANITIZED == 0 { 0 } else { REDZONE_BYTES as u64 };
        for (at, &variable) in self.shared.iter().enumerate() {
            let field = |offset| builder.offset(function.parameters()[0], at * size_of::<Span>() + offset);
            let bytes = layout.size(variable.value_type()) - redzone;
            builder.store(thread_local_address(builder, variable), field(offset_of!(Span, address)));
            builder.store(context.int(64).constant(bytes), field(offset_of!(Span, bytes)));
        }
        builder.leave(None);
        function
    }

    /// An [`anyroc_fatbin::cpu::Entry`], which skips the waits from `first_skipped` to its own if that is given.
    fn add_region(&self, builder: Builder, level: Level, number: usize, first_skipped: Option<usize>) -> Value {
        let (body, region, context) = (self.body.function, &self.split.regions[number], self.body.function.context());
        let (pointer, int, long, short) = (context.pointer(0), context.int(32), context.int(64), context.int(16));
        let purpose = format!("{}.{}{number}", level.name(), if first_skipped.is_some() { "loop" } else { "region" });
        let function = self.add_function(builder, &purpose, &[pointer; 5]);
        let [block, arguments, frame, first_run, end_of_runs] = function.parameters()[..] else { unreachable!() };
        body.attributes(2).into_iter().for_each(|attribute| function.add_attribute(2, attribute));
        let promises = [
            (1, "dereferenceable", size_of::<Block>()),
            (1, "align", 8),
            (2, "noalias", 0),
            (3, "noalias", 0),
            (3, "align", 64),
            (3, "dereferenceable", self.split.frame_bytes),
        ];
        promises
            .into_iter()
            .for_each(|(index, name, value)| function.add_attribute(index, context.attribute(name, value as u64)));
        set_level(function, level);
        builder.locate(body.subprogram().map(|_| function.describe_as_generated("<threads>")));

        let (entry, [each_run, each_thread, after_run, done]) =
            (function.blocks()[0], [(); 4].map(|()| function.add_block()));
        let uniforms = builder.alloca(long.array(region.uniforms.len() as u64 + 1), None);
        builder.jump(each_run);

        let [run, done_before] = [pointer, int].map(|of| builder.append_to(each_run).phi(of));
        let sum = |a, b| {
            let sum = builder.binary(Opcode::ADD, a, b);
            sum.set_no_signed_wrap(true);
            sum.set_no_unsigned_wrap(true);
            sum
        };
        let word = |offset: usize| builder.load(int, builder.offset(run, offset));
        // The mask changes nothing, but tells the optimiser that a number is small.
        let small = |number| builder.binary(Opcode::AND, number, int.constant(2047));
        let [x, y, z, rank] = [0, 1, 2, 3].map(|at| word(offset_of!(Run, thread) + 4 * at));
        let [first_x, first_rank] = [x, rank].map(|first| small(sum(first, done_before)));
        let left = small(builder.binary(Opcode::SUBTRACT, word(offset_of!(Run, len)), done_before));
        let wave_x = builder.binary(Opcode::AND, first_x, int.constant(!(WAVE as u32 - 1) as u64));
        let mut taken = left;
        if self.splits_runs {
            let in_wave = builder.binary(Opcode::SUBTRACT, sum(wave_x, int.constant(WAVE as u64)), first_x);
            taken = builder.select(builder.compare(Predicate::BELOW, in_wave, left), in_wave, left);
        }
        let ([first_rank, count], [y, z]) =
            ([first_rank, taken].map(|number| builder.resize(number, long, false)), [y, z].map(small));
        for (at, slot) in region.uniforms.iter().enumerate() {
            builder.store(
                builder.load(slot.of, slot.address(builder, frame, first_rank)),
                builder.offset(uniforms, 8 * at),
            );
        }
        builder.jump(each_thread);

        let [step, x] = [long, int].map(|of| builder.append_to(each_thread).phi(of));
        let rank = sum(first_rank, step);
        let [number, first, last] =
            [number, first_skipped.unwrap_or(0), first_skipped.map_or(0, |_| number)].map(|n| short.constant(n as u64));
        let call = builder.call(body, &[block, arguments, frame, uniforms, x, y, z, rank, wave_x, number, first, last]);
        let store = (region.next == VARIES || first_skipped.is_some()).then(|| {
            builder.store(call, Slot { offset: offset_of!(Frame, next), of: short }.address(builder, frame, rank))
        });
        let (next_step, next_x) = (sum(step, long.constant(1)), sum(x, int.constant(1)));
        let latch = builder.branch(builder.compare(Predicate::NOT_EQUAL, next_step, count), each_thread, after_run);
        for (phi, start, next) in [(step, long.zero(), next_step), (x, first_x, next_x)] {
            phi.add_incoming(start, each_run);
            phi.add_incoming(next, each_thread);
        }
        self.describe_loop(region, latch, [Some(call), store], level, first_skipped.is_some());

        let is_done = builder.append_to(after_run).compare(Predicate::EQUAL, taken, left);
        let next_run = builder.select(is_done, builder.offset(run, size_of::<Run>()), run);
        done_before.add_incoming(int.zero(), entry);
        done_before.add_incoming(builder.select(is_done, int.zero(), sum(done_before, taken)), after_run);
        let latch = builder.branch(builder.compare(Predicate::NOT_EQUAL, next_run, end_of_runs), each_run, done);
        latch.set_metadata(
            context.metadata_kind("llvm.loop"),
            Some(context.loop_properties(&[("llvm.loop.unroll.disable", None)])),
        );
        run.add_incoming(first_run, entry);
        run.add_incoming(next_run, after_run);
        builder.append_to(done).leave(None);
        function
    }

    /// Threads are not ordered within a region, so the vectoriser need not check whether their accesses overlap.
    fn describe_loop(
        &self,
        region: &Region,
        latch: Value,
        accesses: [Option<Value>; 2],
        level: Level,
        is_whole_loop: bool,
    ) {
        let context = latch.context();
        let one = Some(context.int(32).constant(1));
        // A block has too few threads for unrolling to pay.
        let mut properties = vec![("llvm.loop.unroll.disable", None), ("llvm.loop.interleave.count", one)];
        // SSE2 has no masks, and few processors have nothing wider.
        let has_vectors = level != Level::Baseline || !cfg!(target_arch = "x86_64");
        if has_vectors && !is_whole_loop && region.vectors != Vectors::None {
            let (group, yes) = (Some(context.access_group()), Some(context.int(1).constant(1)));
            let kind = context.metadata_kind("llvm.access.group");
            accesses.into_iter().flatten().for_each(|access| access.set_metadata(kind, group));
            properties.push(("llvm.loop.parallel_accesses", group));
            if region.vectors == Vectors::Widest || level == Level::Avx512 {
                // Left to itself, LLVM would pick the width by the widest type, and want more threads than a row has.
                let lanes = Some(context.int(32).constant(4 << level as u64));
                properties.extend([("llvm.loop.vectorize.enable", yes), ("llvm.loop.vectorize.width", lanes)]);
                properties.extend((level == Level::Avx512).then_some(("llvm.loop.vectorize.predicate.enable", yes)));
            }
        } else {
            properties.push(("llvm.loop.vectorize.width", one));
        }
        latch.set_metadata(context.metadata_kind("llvm.loop"), Some(context.loop_properties(&properties)));
    }
}
