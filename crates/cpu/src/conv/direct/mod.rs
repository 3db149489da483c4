//! Forward and backward-data as an implicit GEMM, for any problem.
//!
//! M is the steps of a packed patch, N is output channels, and K is input channels times taps. A thread packs the
//! filter as it goes, and reuses it for later patches if it fits L2.

mod worker;

pub use worker::Worker;

use std::ops::Range;
use std::sync::Arc;

use anyroc_core::error::Result;
use anyroc_core::tensor::DataType;

use super::bands::{self, Band, TapRanges};
use super::geometry::Conv;
use super::packing::{Order, Packing};
use super::padding::is_finite;
use super::patch::{Channels, Patches};
use super::{Planned, Schedule};
use crate::convert::{PostOps, Sink, Source};
use crate::gemm::dot::Exponents;
use crate::gemm::quads::{self, QUAD};
use crate::gemm::{Arch, Cascade, MAX_CHAIN, MacroTile, OffsetTable, block_size, block_sizes, pack_in_parallel};
use crate::index::unflatten;
use crate::memory::{Form, Forms, Prefetcher, Scratch, ViewMut, try_collect};
use crate::pool;
use crate::simd::Real;

/// With more output channels, each element of the input is read often enough to pay for packing it.
pub const MAX_OC_IN_PLACE: usize = 128;

/// A lane of the quad kernel sums only a quarter of K, so a pass can be this much longer.
const QUAD_CHAINS: usize = 2;

pub struct Direct {
    pub patches: Patches,
    /// The output channels of a task and of a panel.
    oc_block: usize,
    width: usize,
    /// The input channels packed together.
    ic_block: usize,
    /// Whether the kernel is that of [`quads`].
    has_quads: bool,
    reuses_filter: bool,
    has_bands: bool,
    /// Whether the microkernel writes the caller's output.
    in_place: bool,
    input: Packing,
    output: Packing,
    threads: usize,
}

pub struct Tables {
    m_table: OffsetTable,
    tap_choices: Vec<(TapRanges, Vec<Phase>)>,
    /// For each patch of an image, or for all: its bands' steps, and the numbers of their choices.
    bands: Vec<Vec<(Range<usize>, usize)>>,
    is_padded: bool,
}

/// The taps that feed one output phase, and their K offsets for one block of input channels.
struct Phase {
    taps: Vec<usize>,
    k_table: OffsetTable,
}

impl Direct {
    /// One schedule, with its cycles, for each size in `oc_block`.
    fn with_patches(
        conv: &Conv,
        patches: Patches,
        oc_block: &[usize],
        [may_have_bands, has_quads]: [bool; 2],
        arch: Arch,
    ) -> Result<Vec<(f64, Self)>> {
        let (taps, phases) = (conv.taps(), conv.phases());
        let width = if has_quads { quads::NR } else { conv.oc_panel(arch) };
        let max_ic = (arch.l2 / 4 / width).min(if has_quads { QUAD_CHAINS * MAX_CHAIN } else { MAX_CHAIN }) / taps;
        let ic_block = match has_quads {
            true => {
                block_size(conv.ic, max_ic, if max_ic < arch.line { QUAD } else { arch.line }).next_multiple_of(QUAD)
            }
            false => block_size(conv.ic, max_ic, arch.line.min(MAX_CHAIN / taps).max(1)),
        };
        let ic_blocks = conv.ic.div_ceil(ic_block);
        let is_real = matches!(conv.input_type, DataType::F32 | DataType::F64);
        let in_place = is_real && phases == 1 && ic_blocks == 1 && conv.output.is_channels_last();
        let interleaved = Order::Interleaved(if ic_block < arch.line { ic_block } else { arch.pitch(ic_block) });
        let order = if has_quads { interleaved } else { Order::like(&conv.input, ic_block, arch) };
        let input = Packing::input(conv, patches, order, false, arch)?;
        let may_stay = conv.oc <= MAX_OC_IN_PLACE
            && (!has_quads || (conv.input.is_channels_last() && conv.ic.is_multiple_of(QUAD)));
        let input = input.in_place(conv, arch).filter(|_| may_stay).unwrap_or(input);
        let output = Packing::output(conv, patches, Order::Interleaved(width), None, arch)?;
        let [read, write] = [input.read_cost(ic_block, arch), output.write_cost(width.min(conv.oc), arch)];
        let in_bands =
            bands::relative_cost(conv, patches, [ic_block, width.min(conv.oc)], arch).filter(|_| may_have_bands);
        let option = |&oc_block: &usize| {
            let (panels, blocks) = (oc_block.div_ceil(width), conv.groups * conv.oc.div_ceil(oc_block));
            let filter = panels * width * ic_blocks * ic_block * taps;
            let reuses_filter = filter <= arch.l2 / 2 && patches.count() > 1;
            let tasks = blocks.saturating_mul(patches.count());
            let uses = if reuses_filter { patches.count().min(tasks.div_ceil(pool::threads())) } else { 1 };
            let sums = output.len * if ic_blocks > 1 { panels } else { 1 };
            // The next patch arrives meanwhile, which matters where few products use each.
            let patches_held = if has_quads { 2 } else { 1 };
            let working_set =
                patches_held * input.footprint + sums + if reuses_filter { filter } else { width * ic_block * taps };
            let filter_cost = match conv.forms {
                Some(_) => 0.4 * arch.copy_cost(filter, false),
                None if has_quads => arch.copy_cost(filter, true) * if conv.filter_strides[1] == 1 { 1.0 } else { 3.0 },
                None => arch.copy_cost(filter, conv.filter_strides[2] != 1),
            };
            let copies = ic_blocks as f64 * read
                + panels as f64 * (write + (150 * ic_blocks * phases) as f64)
                + filter_cost / uses as f64;
            let (m, k) = (patches.steps(), (ic_block * taps).div_ceil(phases));
            let products = match has_quads {
                true => quads::cycles(m, oc_block, k),
                // With one register, each FMA needs a load of its own.
                false => arch.gemm_cost(m, oc_block, k) * if oc_block <= arch.fma_lanes { 1.25 } else { 1.0 },
            };
            let products = in_bands.unwrap_or(1.0) * products;
            let has_bands = in_bands.is_some();
            let each = (products * (ic_blocks * phases) as f64 + copies) * arch.l2_penalty(working_set);
            let ((threads, cycles), input, output) = (Arch::parallelize(tasks, each), input.clone(), output.clone());
            (
                cycles,
                Self {
                    patches,
                    oc_block,
                    width,
                    ic_block,
                    has_quads,
                    reuses_filter,
                    has_bands,
                    in_place,
                    input,
                    output,
                    threads,
                },
            )
        };
        Ok(oc_block.iter().map(option).collect())
    }

    /// For the tasks that another algorithm refuses. It packs the filter itself.
    pub fn as_fallback(conv: &Conv, patches: Patches, oc_block: usize, arch: Arch) -> Result<Planned<Self>> {
        let conv = Conv { forms: None, ..conv.clone() };
        let schedule = Self::with_patches(&conv, patches, &[oc_block], [false; 2], arch)?.swap_remove(0).1;
        Ok(Planned { tables: schedule.tables(&conv, arch)?, conv, schedule, arch })
    }

    fn channels_per_step(&self) -> usize {
        if self.has_quads { QUAD } else { 1 }
    }

    /// Packs a panel of the filter.
    fn pack<R: Real>(&self, conv: &Conv, own: &Channels, filter: Source, to: ViewMut<R>, arch: Arch) {
        if self.has_quads {
            own.pack_quads(conv, filter, to)
        } else {
            own.pack_filter(conv, filter, to, self.width, arch)
        }
    }

    fn multiply<R: Real>(&self, tile: MacroTile<R>, post_ops: Option<&PostOps<R>>, queue: &mut Prefetcher) {
        if !self.has_quads {
            return tile.multiply_then(post_ops, queue);
        }
        quads::multiply(&tile.as_f32(), queue);
        if let Some(post_ops) = post_ops {
            post_ops.apply(tile.c, tile.n, tile.m_offsets.offsets());
        }
    }

    fn phase(&self, conv: &Conv, choice: &TapRanges, phase: usize) -> Result<Phase> {
        let mut taps = conv.taps_of(phase)?;
        taps.retain(|&tap| unflatten(tap, conv.filter()).iter().zip(choice).all(|(tap, taken)| taken.contains(tap)));
        let each = self.channels_per_step();
        let k_table = OffsetTable::new(self.ic_block / each * taps.len(), |step| {
            let (index, tap) = (step / taps.len(), taps[step % taps.len()]);
            [
                index * each * self.input.channel_pitch + self.input.tap(tap),
                (index * conv.taps() + tap) * each * self.width,
            ]
        })?;
        Ok(Phase { taps, k_table })
    }
}

impl Schedule for Direct {
    type Tables = Tables;

    fn options(conv: &Conv, arch: Arch) -> Result<Vec<(f64, Self)>> {
        let (oc_block, mut options) = (block_sizes(conv.oc, 2048, conv.oc_panel(arch)), Vec::new());
        let saves_lanes = 7 * conv.oc.next_multiple_of(QUAD) <= 6 * conv.oc.next_multiple_of(quads::NR);
        let leaves_lanes = conv.oc <= quads::NR || (conv.oc < arch.nr && saves_lanes);
        let may_have_quads =
            quads::is_available(arch) && leaves_lanes && conv.ic > 2 && conv.taps() <= MAX_CHAIN / QUAD;
        for patches in Patches::options(conv.steps(), (1024 / conv.phases()).max(6)) {
            options.extend(Self::with_patches(conv, patches, &oc_block, [true, false], arch)?);
            if may_have_quads {
                options.extend(Self::with_patches(conv, patches, &[conv.oc], [true; 2], arch)?);
            }
        }
        Ok(options)
    }

    fn tables(&self, conv: &Conv, _: Arch) -> Result<Tables> {
        let mut tap_choices = Vec::<(TapRanges, _)>::new();
        let mut number = |Band { steps, taps }: Band| {
            let known = tap_choices.iter().position(|(known, _)| *known == taps);
            if known.is_none() {
                tap_choices.push((taps.clone(), try_collect(conv.phases(), |phase| self.phase(conv, &taps, phase))?));
            }
            Ok((steps, known.unwrap_or(tap_choices.len() - 1)))
        };
        let bands = match self.has_bands {
            true => try_collect(self.patches.in_one_image(), |index| {
                bands::bands(conv, self.patches.get(index)).into_iter().map(&mut number).collect()
            })?,
            false => vec![vec![number(bands::whole(conv, self.patches))?]],
        };
        let written = |step| if self.in_place { self.output.step_in_image(step) } else { self.output.step(step) };
        let m_table = OffsetTable::new(self.patches.steps(), |step| [self.input.step(step), written(step)])?;
        Ok(Tables { m_table, tap_choices, bands, is_padded: conv.is_padded() })
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { ref conv, schedule: Self { patches, oc_block, threads, .. }, .. } = *planned;
        let form = conv.forms.as_ref().map(|forms| planned.form::<R>(forms, inputs[1])).transpose()?;
        let mut scratch = Scratch::<R>::new(threads, planned.scratch_len::<R>())?;
        let (scratch, count) = (scratch.parts(), conv.groups * conv.oc.div_ceil(oc_block) * patches.count());
        let channels = |block: usize| Channels::of_block(conv, [conv.ic, oc_block], block);
        let task = |task: usize| (patches.get(task % patches.count()), channels(task / patches.count()));
        pool::run_by_thread(threads, count, |tasks, thread| {
            let mut worker = Worker::new(planned, inputs, sink, scratch(thread), form.as_deref());
            tasks.for_each(|index| worker.convolve(&task(index), (index + 1 < count).then(|| task(index + 1))));
        });
        Ok(())
    }
}

impl Planned<Direct> {
    /// What a [`Worker`] needs.
    pub fn scratch_len<R>(&self) -> usize {
        self.lens::<R>().iter().sum()
    }

    /// Every panel of a constant filter, in the order of [`Channels::of_block`].
    fn form<R: Real>(&self, forms: &Forms, filter: Source) -> Result<Arc<Form>> {
        let (Direct { ic_block, width, .. }, conv, len) = (&self.schedule, &self.conv, self.panel_len());
        let (sizes, pieces) = ([*ic_block, *width], Channels::blocks(conv, [*ic_block, *width]));
        forms.get::<R>(
            conv.form_key(
                if self.schedule.has_quads { "quads" } else { "direct" },
                [*ic_block, *width, size_of::<R>()],
            ),
            pieces * len,
            |to| {
                pack_in_parallel(0, pieces, |piece, _| {
                    let panel = to.part(piece * len, len);
                    self.schedule.pack(conv, &Channels::of_block(conv, sizes, piece), filter, panel, self.arch);
                    if is_finite(*panel, 1, len, len) { Exponents::NONE } else { Exponents::ALL }
                })
            },
        )
    }

    /// The lengths of the packed input, the packed filter, the sums and their f64 totals.
    fn lens<R>(&self) -> [usize; 4] {
        let Direct { reuses_filter, ref input, ref output, .. } = self.schedule;
        let [ic_blocks, panels] = self.counts();
        let sums = output.len * if ic_blocks > 1 { panels } else { 1 };
        let filter = self.panel_len() * if reuses_filter { ic_blocks * panels } else { 1 };
        [input.len, filter, sums, self.cascade().totals_len::<R>(ic_blocks, sums)]
    }

    /// The input channel blocks and the output panels of a task.
    fn counts(&self) -> [usize; 2] {
        [self.conv.ic.div_ceil(self.schedule.ic_block), self.schedule.oc_block.div_ceil(self.schedule.width)]
    }

    fn panel_len(&self) -> usize {
        self.schedule.ic_block * self.conv.taps() * self.schedule.width
    }

    fn cascade(&self) -> Cascade {
        let steps = self.schedule.ic_block / self.schedule.channels_per_step() * self.conv.taps();
        Cascade::new(steps.min(MAX_CHAIN) + 2, steps.div_ceil(MAX_CHAIN))
    }
}
