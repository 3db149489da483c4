//! Forward and backward-data as an implicit GEMM on a dot-product unit.
//!
//! It is [`super::direct`] with the channels of each pixel packed as words. A task whose data is beyond the unit's range
//! falls back to that algorithm.

mod filter;
mod rows;
pub mod wgrad;

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Direction;
use anyroc_core::{ensure, error};

use self::filter::FilterLayout;
use self::rows::Rows;
use super::direct::{self, Direct};
use super::geometry::Conv;
use super::packing::{Order, PackedPatch, Packing};
use super::patch::{Channels, Patch, Patches};
use super::{Planned, Schedule};
use crate::convert::{Loop, Sink, Source};
use crate::gemm::dot::{Dot, Exponents, Output, UNUSED_ROW, Words};
use crate::gemm::{Arch, Cascade, MacroTile, OffsetTable, block_size, block_sizes};
use crate::index::coordinates;
use crate::memory::{Form, Prefetcher, Scratch, ViewMut, try_collect};
use crate::pool;
use crate::simd::Real;

/// A sum of this many products of i8 values can overflow an i32.
pub const I8_OVERFLOW_K: usize = 1 << 17;

pub struct DotConv {
    patches: Patches,
    oc_block: usize,
    filter: FilterLayout,
    /// The taps that are adjacent in the packed input, and the words that the kernel takes at a time.
    joined_taps: usize,
    run: usize,
    input: Packing,
    rows: Rows,
    reuses_filter: bool,
    threads: usize,
}

pub struct Tables {
    output: Packing,
    m_table: OffsetTable,
    /// The same with offsets in the output, if one pass completes sums whose channels are dense there.
    output_rows: Option<OffsetTable>,
    /// For each phase.
    k_tables: Vec<OffsetTable>,
    cascade: Cascade,
    is_padded: bool,
    fallback: Option<Planned<Direct>>,
}

impl DotConv {
    fn with_patches(conv: &Conv, filter: FilterLayout, patches: Patches, split: bool) -> Result<Vec<(f64, Self)>> {
        let (FilterLayout { dot, ic_block, words, panels }, arch) = (filter, Arch::of::<f32>());
        let (taps, phases, ic_blocks) = (conv.taps(), conv.phases(), conv.ic.div_ceil(ic_block));
        let pitch = if words < arch.line { words } else { arch.pitch(words) };
        let input = Packing::input(conv, patches, Order::Interleaved(pitch), split, arch)?;
        let (rows, width) = (Rows::new(&input, patches.extent, dot.tile_rows()), conv.filter()[2]);
        let is_adjacent = phases == 1 && (1..width).all(|tap| input.tap(tap) == input.tap(0) + tap * words);
        let joined_taps = if is_adjacent && conv.axes[2].phases.iter().all(|&phase| phase == 0) { width } else { 1 };
        let (run, m, size) = (dot.run(joined_taps * words), rows.count(patches.extent), conv.input_type.size());

        let (pixels, is_channels_last) = (input.len / pitch, conv.input.is_channels_last() || conv.ic == 1);
        let mut read = arch.copy_cost(pixels * ic_block * size / 4, false) + 150.0 * (pixels / input.line_len()) as f64;
        read += match is_channels_last {
            true => dot.pack_cost(pixels, ic_block, false),
            false if input.skips_pixels() => 1.5 * (pixels * ic_block) as f64 + dot.pack_cost(pixels, ic_block, false),
            false => dot.pack_cost(pixels / input.line_len() * input.line_len().next_multiple_of(16), ic_block, true),
        };
        let option = |oc_block: usize| {
            let (filter_len, blocks) = (ic_blocks * panels.len(oc_block), conv.groups * conv.oc.div_ceil(oc_block));
            let reuses_filter = filter_len <= arch.l2 * 3 / 5 && patches.count() > 1;
            let tasks = blocks.saturating_mul(patches.count());
            let uses = if reuses_filter { patches.count().min(tasks.div_ceil(pool::threads())) } else { 1 };
            let pack = match conv.forms {
                Some(_) => 0.6 * arch.copy_cost(filter_len, false),
                None => {
                    let each = dot.pack_cost(oc_block, ic_block, conv.filter_strides[2] != 1) + 8.0 * oc_block as f64;
                    arch.copy_cost(oc_block * conv.ic * taps * size / 4, false) + (ic_blocks * taps) as f64 * each
                }
            };
            let sums = phases * m * arch.pitch(oc_block);
            let outputs = phases * patches.steps() * oc_block.next_multiple_of(arch.line);
            let write = arch.copy_cost(outputs, !conv.output.is_channels_last()) + 200.0 * phases as f64;
            let products = dot.cost([m, oc_block, (taps * words).div_ceil(phases)], run) * phases as f64;
            let working_set = dot.parts() * input.len + sums + filter_len / if reuses_filter { 1 } else { ic_blocks };
            let each = 1000.0 + ic_blocks as f64 * (read + products) + pack / uses as f64 + write;
            let (threads, cycles) =
                Arch::parallelize(tasks, each * arch.l2_penalty(working_set) * conv.group_penalty(arch));
            (
                cycles,
                Self {
                    patches,
                    oc_block,
                    filter,
                    joined_taps,
                    run,
                    input: input.clone(),
                    rows,
                    reuses_filter,
                    threads,
                },
            )
        };
        Ok(block_sizes(conv.oc, 1024, dot.tile_columns()).into_iter().map(option).collect())
    }

    fn k_table(&self, conv: &Conv, phase: usize) -> Result<OffsetTable> {
        let (FilterLayout { dot, words, panels, .. }, taps) = (self.filter, conv.taps_of(phase)?);
        let each = self.joined_taps * words / self.run;
        dot.k_table([taps.len() / self.joined_taps * each, self.run], [self.input.len, panels.part_pitch], |index| {
            let (tap, word) = (taps[index / each * self.joined_taps], index % each * self.run);
            [self.input.tap(tap) + word, tap * words + word]
        })
    }
}

impl Schedule for DotConv {
    type Tables = Tables;

    fn options(conv: &Conv, _: Arch) -> Result<Vec<(f64, Self)>> {
        ensure!(conv.direction != Direction::BackwardWeights, Unsupported, "backward-weights is not supported");
        let (dot, taps, arch) = (Dot::of(conv.input_type, conv.forms.is_some()), conv.taps(), Arch::of::<f32>());
        let dot = dot.ok_or_else(|| error!(Unsupported, "no dot-product unit takes {}", conv.input_type))?;
        ensure!(!dot.is_integer() || conv.ic * taps < I8_OVERFLOW_K, Unsupported, "a sum could overflow i32");
        ensure!(taps <= 256, Unsupported, "the filter has so many taps that one pass would round too often");
        // One pass adds each of its steps to the accumulators in turn, and a panel should leave room in L2.
        let max_words =
            (if dot.parts() > 1 { 1152 } else { 2304 }).min(arch.l2 / 4 / dot.tile_columns() / dot.parts()) / taps;
        let unit = if dot.is_amx() && max_words >= 16 { 16 } else { 1 } * dot.per_word();
        let filter = FilterLayout::new(conv, dot, block_size(conv.ic, max_words * dot.per_word(), unit));
        let (is_strided, mut options) = (conv.axes.iter().any(|taps| taps.stride > 1), Vec::new());
        for patches in Patches::options(conv.steps(), (1024 / conv.phases()).max(16)) {
            for split in [false].into_iter().chain((is_strided && dot.is_amx()).then_some(true)) {
                options.extend(Self::with_patches(conv, filter, patches, split)?);
            }
        }
        Ok(options)
    }

    fn tables(&self, conv: &Conv, arch: Arch) -> Result<Tables> {
        let (FilterLayout { dot, ic_block, .. }, rows) = (self.filter, self.rows.count(self.patches.extent));
        let pitch = Arch::of::<f32>().pitch(self.oc_block);
        let k_tables = try_collect(conv.phases(), |phase| self.k_table(conv, phase))?;
        let steps = k_tables.iter().map(|table| table.all().offsets().len()).max().unwrap_or(0);
        let fallback = || Direct::as_fallback(conv, self.patches, self.oc_block, arch);
        let output_row = |row: usize| {
            let step = self.rows.step(row);
            let is_used = step.iter().zip(self.patches.extent).all(|(&at, len)| at < len);
            [self.rows.offset(row), if is_used { conv.output.offset(step) } else { UNUSED_ROW }]
        };
        let is_dense = conv.ic <= ic_block && conv.phases() == 1 && steps > 0 && conv.output.is_channels_last();
        Ok(Tables {
            output_rows: is_dense.then(|| OffsetTable::new(rows, output_row)).transpose()?,
            output: Packing::output_in_rows(conv, self.patches, self.rows.pitches, [rows, pitch])?,
            m_table: OffsetTable::new(rows, |row| [self.rows.offset(row), row * pitch])?,
            k_tables,
            cascade: dot.cascade(ic_block * conv.taps(), steps),
            is_padded: conv.is_padded(),
            fallback: (!dot.is_integer()).then(fallback).transpose()?,
        })
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        planned.run(inputs, sink)
    }
}

/// Per-thread state of a call.
struct Worker<'a> {
    inputs: [Source<'a>; 2],
    sink: Sink<'a>,
    form: Option<&'a Form>,
    patch: PackedPatch<'a, f32>,
    filter: ViewMut<'a, f32>,
    sums: ViewMut<'a, f32>,
    totals: ViewMut<'a, f32>,
    spare: ViewMut<'a, f32>,
    queue: Prefetcher,
    /// The channel block whose filter is held, how many of its passes are, and their range.
    kept: [usize; 2],
    exponents: Exponents,
}

impl Planned<DotConv> {
    fn run(&self, inputs: [Source; 2], sink: Sink) -> Result<()> {
        let Self {
            ref conv,
            ref tables,
            schedule: DotConv { filter, oc_block, ref input, reuses_filter, run, threads, .. },
            ..
        } = *self;
        let passes = conv.ic.div_ceil(filter.ic_block);
        let last_step = tables.k_tables.iter().map(|table| table.all().largest()[0]).max().unwrap_or(0);
        let lens = [
            (filter.dot.parts() * input.len)
                .max(tables.m_table.all().largest()[0] + last_step + run)
                .next_multiple_of(16),
            if conv.forms.is_some() { 0 } else { filter.panels.len(oc_block) * if reuses_filter { passes } else { 1 } }
                .next_multiple_of(16),
            tables.output.len,
            tables.cascade.totals_len::<f32>(passes, tables.output.len),
            filter.spare_len(conv),
            tables.fallback.as_ref().map_or(0, Planned::scratch_len::<f32>),
        ];
        let form = conv.forms.as_ref().map(|forms| filter.form(conv, forms, inputs[1])).transpose()?;
        let mut scratch = Scratch::<f32>::new(threads, lens.iter().sum())?;
        let (scratch, form) = (scratch.parts(), form.as_deref());
        pool::run_by_thread(threads, self.tasks(), |tasks, thread| {
            let [patch, filter, sums, totals, spare, fallback] = scratch(thread).split(lens);
            let (patch, queue, exponents) = (PackedPatch::new(patch), Prefetcher::with_batch(512), Exponents::NONE);
            let mut worker =
                Worker { inputs, sink, form, patch, filter, sums, totals, spare, queue, kept: [0; 2], exponents };
            let mut direct =
                tables.fallback.as_ref().map(|planned| direct::Worker::new(planned, inputs, sink, fallback, None));
            for task in tasks.filter(|&task| !self.convolve(&mut worker, task)) {
                direct.as_mut().expect("integers are never refused").convolve(&self.task(task), None);
            }
        });
        Ok(())
    }

    fn tasks(&self) -> usize {
        Channels::blocks(&self.conv, [self.conv.ic, self.schedule.oc_block]) * self.schedule.patches.count()
    }

    fn task(&self, task: usize) -> (Patch, Channels) {
        let DotConv { patches, oc_block, .. } = self.schedule;
        (
            patches.get(task % patches.count()),
            Channels::of_block(&self.conv, [self.conv.ic, oc_block], task / patches.count()),
        )
    }

    /// Returns false, with nothing written, if the data is beyond the unit's range.
    fn convolve(&self, worker: &mut Worker, task: usize) -> bool {
        let Self {
            ref conv,
            ref tables,
            schedule: DotConv { patches, filter, oc_block, ref rows, reuses_filter, run, .. },
            ..
        } = *self;
        let ((patch, block), FilterLayout { dot, ic_block, panels, .. }) = (self.task(task), filter);
        let (passes, m_offsets) = (conv.ic.div_ceil(ic_block), tables.m_table.first(rows.count(patch.extent)));
        let (sink, sums, channels) = (worker.sink, worker.sums, block.global_oc(conv));
        let output = tables.output_rows.as_ref().filter(|_| dot.can_write(&sink)).map(|table| {
            Output::new(
                &sink,
                tables.output.start_in_image(patch, channels.start),
                table.first(rows.used(patch.extent)),
            )
        });
        if worker.kept[0] != task / patches.count() || !reuses_filter {
            (worker.kept, worker.exponents) = ([task / patches.count(), 0], Exponents::NONE);
        }
        for (pass, own) in (0..passes).map_while(|pass| block.ic_block(ic_block, pass)).enumerate() {
            let (b, b_exponents) = match worker.form {
                Some(form) => (form.view().skip(filter.in_form(conv, &own)), form.exponents),
                None => {
                    let packed = worker.filter.skip(if reuses_filter { pass * panels.len(oc_block) } else { 0 });
                    if pass == worker.kept[1] {
                        worker.exponents.merge(filter.pack(conv, worker.inputs[1], &own, [packed, worker.spare]));
                        worker.kept[1] += 1;
                    }
                    (*packed, worker.exponents)
                }
            };
            let a_exponents = self.pack_patch(worker, patch, &own);
            // The zeros of the padding must not meet an infinity.
            if !dot.is_accurate(a_exponents, b_exponents) || (tables.is_padded && !b_exponents.is_finite()) {
                return false;
            }
            self.prefetch(worker, task, pass, output.is_some() && dot.is_amx());
            let beta = f32::from(!tables.cascade.restarts(pass));
            for (phase, k_table) in tables.k_tables.iter().enumerate() {
                let (a, c, k_offsets) = (*worker.patch.view, worker.sums.skip(tables.output.tap(phase)), k_table.all());
                if k_offsets.offsets().is_empty() {
                    c.part(0, tables.output.len / conv.phases()).fill(0.0);
                    continue;
                }
                let tile = MacroTile {
                    a,
                    b,
                    c,
                    m_offsets,
                    k_offsets,
                    n: own.oc.len(),
                    panel_pitch: panels.pitch,
                    alpha: 1.0,
                    beta,
                };
                dot.multiply_to(output, &tile, run, &mut worker.queue);
            }
            tables.cascade.carry([pass, passes], worker.sums, worker.totals);
        }
        let write_integers = |slot, at, loops: &[Loop; 5]| sink.write_integers(sums.skip(slot).cast(), at, loops);
        match output {
            Some(_) => tables.output.run_epilogue(patch, channels, sink),
            None if dot.is_integer() => tables.output.unpack_with(patch, channels, sink, write_integers),
            None => tables.output.unpack(*sums, patch, channels, sink),
        }
        true
    }

    fn pack_patch(&self, worker: &mut Worker, patch: Patch, own: &Channels) -> Exponents {
        let DotConv { filter: FilterLayout { dot, words: len, .. }, ref input, .. } = self.schedule;
        let mut exponents = Exponents::NONE;
        let (packed, image, spare) = (worker.patch.view, worker.inputs[0], worker.spare);
        input.pack_with(patch, own.global_ic(&self.conv), &mut worker.patch, |[at, slot], [channels, pixels @ ..]| {
            // Lines that follow on from each other in both layouts are packed as one.
            let [mut outer @ .., mut line] = pixels;
            for axis in outer.iter_mut().rev() {
                if line.len == 1 || axis.strides == line.strides.map(|stride| stride * line.len) {
                    let strides = if line.len == 1 { axis.strides } else { line.strides };
                    line = Loop { len: line.len * std::mem::replace(&mut axis.len, 1), strides };
                }
            }
            for position in coordinates(0..outer.iter().map(|axis| axis.len).product(), outer.map(|axis| axis.len)) {
                let [from, to] =
                    [0, 1].map(|side| (0..3).map(|dim| position[dim] * outer[dim].strides[side]).sum::<usize>());
                let words =
                    Words { to: packed.skip(slot + to), len, pitch: line.strides[1], part_pitch: input.len, spare };
                exponents.merge(dot.pack_a(
                    image,
                    at + from,
                    [line.len, channels.len],
                    [line.strides[0], channels.strides[0]],
                    words,
                ));
            }
        });
        exponents
    }

    /// Queues the output of a task's last pass unless the kernel does that, and the inputs of the pass after this one.
    fn prefetch(&self, worker: &mut Worker, task: usize, pass: usize, kernel_prefetches: bool) {
        let (Self { conv, schedule: DotConv { filter, input, patches, reuses_filter, .. }, .. }, queue) =
            (self, &mut worker.queue);
        let is_last = (pass + 1) * filter.ic_block >= conv.ic;
        let (next_task, next_pass) = if is_last { (task + 1, 0) } else { (task, pass + 1) };
        queue.clear();
        if is_last && !kernel_prefetches {
            let (patch, block) = self.task(task);
            self.tables.output.prefetch(worker.sink.as_source(), patch, block.global_oc(conv), queue);
        }
        if next_task == self.tasks() {
            return;
        }
        let (patch, block) = self.task(next_task);
        let next = block.ic_block(filter.ic_block, next_pass).expect("each pass has channels");
        input.prefetch(worker.inputs[0], patch, next.global_ic(conv), queue);
        match worker.form {
            _ if *reuses_filter && next_task % patches.count() > 0 => {}
            Some(form) => {
                form.view::<f32>().part(filter.in_form(conv, &next), filter.panels.len(next.oc.len())).queue(queue)
            }
            None => next.prefetch_filter(conv, worker.inputs[1], queue),
        }
    }
}
