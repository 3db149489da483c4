//! A tiling as the kernels' parameters. See `params.h`.

use std::array::from_fn;

use anyroc_core::tensor::VECTOR_BYTES;
use bytemuck::Zeroable;

use super::problem::AXES;
use super::tiling::{Access, Tiling};
use crate::jit::source::twin;
use crate::tile::Divisor;

twin! {
    struct Point {
        offset: u32,
        coords: u32,
        slot: u32,
        weight: u32,
    }

    struct Nest {
        lens: [Divisor; 4],
        steps: [Point; 4],
        size: usize,
    }

    struct PatchNest {
        lens: [Divisor; 7],
        steps: [Point; 7],
        size: usize,
    }

    struct ViewAxis {
        len: u32,
        start: i32,
        step: u32,
        stride: u32,
        guard: u32,
        shift: u32,
        reach: u32,
        unused: u32,
    }

    struct View {
        axes: [ViewAxis; AXES],
        guards: u32,
        channel_stride: u32,
        group_stride: u32,
        channels: u32,
    }

    struct Source {
        view: View,
        lanes: Divisor,
        access: u32,
        along_channels: u32,
        pixels: u32,
        vectors: u32,
        max_misaligned_offset: i32,
        plane_bytes: u32,
        entries: u32,
        slots: u32,
        data: u32,
        pixel_vectors: u32,
    }

    struct GridAxis {
        tiles: Divisor,
        lattice: Divisor,
        tap_boxes: Divisor,
        phases: Divisor,
        tap_period: Divisor,
        tile_step: u32,
        taps: u32,
        box_taps: u32,
        long_phases: u32,
        box_shift: i32,
        tap_slots: [u32; 2],
        tap_stride: u32,
        phase_stride: u32,
        unused: u32,
    }

    pub struct Params {
        pub inputs: [usize; 2],
        pub output: usize,
        pub packed: usize,
        pub partials: usize,
        sources: [Source; 2],
        patch: PatchNest,
        rows: Nest,
        channels: Nest,
        columns: Nest,
        axes: [GridAxis; AXES],
        column_tiles: Divisor,
        groups: Divisor,
        steps: Divisor,
        tiles: Divisor,
        fragments: Divisor,
        store_lanes: Divisor,
        weight_sets: Divisor,
        stages: Divisor,
        steps_per_split: Divisor,
        splits: u32,
        step_tables: u32,
        tile_columns: u32,
        tile_n: u32,
        live_phases: u32,
        weight_origin: u32,
        weight_group_stride: u32,
        is_reversed: u32,
        taps_innermost: u32,
        columns_innermost: u32,
        column_taps: u32,
        column_tap_rows: u32,
        weight_strides: [u32; 2],
        k_vectors: u32,
        stage_bytes: u32,
        header_bytes: u32,
        stage_stride: u32,
        unused: u32,
        keeps_operands: u32,
        m_warps: u32,
        k_warps: u32,
        pub reduce_lanes: u32,
        reduced_columns: u32,
        last_folded_taps: u32,
        folded_entries: u32,
        row_slots: u32,
        vector_slots: u32,
        column_entries: u32,
        weights: u32,
        staging: u32,
        zero: u32,
    }
}

/// A loop's length, and what an iteration adds.
type Loop = (usize, Point);

const UNIT: Loop = (1, Point { offset: 0, coords: 0, slot: 0, weight: 0 });

fn nest(loops: [Loop; 4]) -> Nest {
    let size = loops.iter().map(|each| each.0).product();
    Nest { lens: loops.map(|each| Divisor::new(each.0)), steps: loops.map(|each| each.1), size }
}

impl Tiling<'_> {
    fn field_shift(&self, side: usize, dim: usize) -> u32 {
        (0..dim).map(|inner| self.field_bits(side, inner)).sum()
    }

    /// A move of `distance` pixels in the input or the output.
    fn step(&self, side: usize, dim: usize, distance: usize) -> Point {
        let offset = distance.wrapping_mul(self.problem.axes[dim].images[side].stride) as u32;
        Point { offset, coords: (distance as u32) << self.field_shift(side, dim), ..Point::zeroed() }
    }

    /// The bytes from one input of a patch's run to the next, and from one run to the next. The runs of the width are
    /// innermost, so that the pixels of a fragment are adjacent whatever the stride.
    fn slots(&self, dim: usize) -> [u32; 2] {
        let lens = self.patch.iter().map(|axis| axis.len).chain(self.patch.iter().map(|axis| axis.phases));
        [dim, AXES + dim]
            .map(|outer| (lens.clone().take(outer).product::<usize>() * self.pixel_vectors(0) * VECTOR_BYTES) as u32)
    }

    /// In the order of the input's memory.
    fn patch_nest(&self) -> PatchNest {
        let mut loops: [Loop; 7] = from_fn(|index| {
            let (dim, axis) = (index % AXES, self.patch[index % AXES]);
            let (len, distance) = if index < AXES { (axis.len, axis.stride) } else { (axis.phases, axis.dilation) };
            (len, Point { slot: self.slots(dim)[index / AXES], ..self.step(0, dim, distance) })
        });
        if !self.problem.is_channels_last(0) {
            loops.sort_by_key(|each| each.1.offset);
        }
        let (lens, steps) = (loops.map(|each| Divisor::new(each.0)), loops.map(|each| each.1));
        PatchNest { lens, steps, size: self.listed_pixels()[0] }
    }

    fn channel_loop(&self, side: usize) -> Loop {
        let channels = self.problem.channels[side];
        (
            channels.len,
            Point { offset: channels.stride as u32, weight: channels.weight_stride as u32, ..Point::zeroed() },
        )
    }

    /// The channels of one side with their folded taps or phases, in the order of that side's memory.
    fn channel_nest(&self, side: usize, folded: impl Fn(usize) -> Loop) -> Nest {
        let mut loops = [folded(0), folded(1), folded(2), self.channel_loop(side)];
        loops.rotate_right(self.problem.is_channels_last(side).into());
        nest(loops)
    }

    fn source(&self, side: usize) -> Source {
        let (problem, layout, channels) = (self.problem, self.shared_layout(), self.problem.channels[side]);
        let axes: [ViewAxis; AXES] = from_fn(|dim| {
            let (axis, division) = (&problem.axes[dim], self.axes[dim]);
            let image = axis.images[side];
            // A box of a dgrad's taps starts at its last one.
            let back = (division.box_taps * division.tap_run() - 1) * axis.dilation;
            ViewAxis {
                len: image.len as u32,
                start: image.start as i32 - if side == 0 && problem.is_reversed() { back as i32 } else { 0 },
                step: [axis.stride, axis.phases][side] as u32,
                stride: image.stride as u32,
                guard: 1 << (self.field_bits(side, dim) - 1),
                shift: self.field_shift(side, dim),
                reach: self.reach(side, dim) as u32,
                unused: 0,
            }
        });
        let view = View {
            axes,
            guards: axes.iter().fold(1 << 31, |guards, axis| guards | axis.guard << axis.shift),
            channel_stride: channels.stride as u32,
            group_stride: (channels.stride * channels.len) as u32,
            channels: [self.channels(), channels.len][side] as u32,
        };
        let (pixels, vectors) = (self.listed_pixels()[side], self.loaded_vectors()[side]);
        let along_channels = problem.is_channels_last(side) && self.access(side) != Access::Folded;
        let reach = (0..AXES).map(|dim| self.reach(side, dim) as i64 * i64::from(axes[dim].stride)).sum::<i64>();
        // A corner far outside the image has an offset that wraps.
        let corners = problem.axes.iter().map(|axis| {
            let image = axis.images[side];
            (image.start.unsigned_abs() + 2 * (axis.pixels * axis.stride + axis.taps * axis.dilation)) as f64
                * image.stride as f64
        });
        let last = channels.span as i64 - reach - (channels.len + 2 * problem.per_vector()) as i64;
        Source {
            view,
            lanes: Divisor::new(if along_channels { vectors } else { pixels }),
            access: self.access(side) as u32,
            along_channels: along_channels.into(),
            pixels: pixels as u32,
            vectors: vectors as u32,
            max_misaligned_offset: i32::try_from(last).ok().filter(|_| corners.sum::<f64>() < 2e9).unwrap_or(i32::MIN),
            plane_bytes: if self.pixel_vectors(side) > 1 { VECTOR_BYTES } else { self.plane_bytes(side) } as u32,
            pixel_vectors: self.pixel_vectors(side) as u32,
            entries: layout.entries[side] as u32,
            slots: layout.slots[side] as u32,
            data: layout.data[side] as u32,
        }
    }

    /// In the weights, from one tap of a phase to the next.
    fn tap_stride(&self, dim: usize) -> u32 {
        let axis = &self.problem.axes[dim];
        axis.weight_stride.wrapping_mul(axis.phases) as u32
    }

    fn grid_axis(&self, dim: usize) -> GridAxis {
        let (axis, division, patch, slots) =
            (&self.problem.axes[dim], self.axes[dim], self.patch[dim], self.slots(dim));
        let box_shift = (division.box_taps * patch.dilation) as i32;
        GridAxis {
            tiles: Divisor::new(self.tiles_along(dim)),
            lattice: Divisor::new(division.lattice),
            tap_boxes: Divisor::new(self.tap_boxes(dim)),
            phases: Divisor::new(self.phases(dim)),
            tap_period: Divisor::new(patch.phases),
            tile_step: (self.tile_outputs(dim) * division.lattice) as u32,
            taps: self.taps(dim) as u32,
            box_taps: division.box_taps as u32,
            long_phases: axis.long_phases as u32,
            box_shift: if self.problem.is_reversed() { -box_shift } else { box_shift },
            tap_slots: [slots[1], slots[0].wrapping_mul(patch.period_step() as u32)],
            tap_stride: self.tap_stride(dim).wrapping_mul(division.tap_run() as u32),
            phase_stride: axis.weight_stride as u32,
            unused: 0,
        }
    }

    /// All but the addresses.
    pub fn params(&self) -> Params {
        let (problem, layout, is_reversed) = (self.problem, self.shared_layout(), self.problem.is_reversed());
        let next_tap =
            |dim: usize| if is_reversed { self.tap_stride(dim).wrapping_neg() } else { self.tap_stride(dim) };
        let folded_taps = |dim: usize| {
            (
                self.axes[dim].folded_taps,
                Point {
                    weight: next_tap(dim),
                    slot: (dim == 0).into(),
                    ..self.step(0, dim, problem.axes[dim].dilation)
                },
            )
        };
        let last_folded_taps = (0..AXES).map(|dim| (self.axes[dim].tap_run() as u32 - 1) * self.tap_stride(dim));
        let folded_phases = |dim: usize| {
            let weight = problem.axes[dim].weight_stride as u32;
            (self.axes[dim].folded_phases, Point { weight, slot: (dim == 0).into(), ..self.step(1, dim, 1) })
        };
        let row = |dim: usize| {
            let step = self.step(1, dim, self.axes[dim].lattice * problem.axes[dim].phases);
            (self.axes[dim].pixels, Point { slot: self.slots(dim)[0], ..step })
        };
        let [_, store_lanes] = self.row_stores().unwrap_or_default();
        let reduce_lanes = match (self.splits, self.tiles() * self.partials()) {
            (1024.., _) | (64.., ..32768) => 32,
            (..12, _) | (_, 262144..) => 1,
            _ => 8,
        };
        Params {
            sources: [0, 1].map(|side| self.source(side)),
            patch: self.patch_nest(),
            rows: nest(from_fn(row)),
            channels: self.channel_nest(0, folded_taps),
            columns: match self.axes[0].column_taps {
                1 => self.channel_nest(1, folded_phases),
                taps => {
                    nest([self.channel_loop(1), (taps, Point { weight: next_tap(0), ..Point::zeroed() }), UNIT, UNIT])
                }
            },
            axes: from_fn(|dim| self.grid_axis(dim)),
            column_tiles: Divisor::new(self.column_tiles()),
            groups: Divisor::new(problem.groups),
            steps: Divisor::new(self.steps()),
            tiles: Divisor::new(self.tiles()),
            fragments: Divisor::new(self.fragments()),
            store_lanes: Divisor::new(store_lanes),
            weight_sets: Divisor::new(self.weight_sets()),
            stages: Divisor::new(self.stages),
            splits: self.splits as u32,
            steps_per_split: Divisor::new(self.k_steps().div_ceil(self.splits)),
            step_tables: layout.step_tables as u32,
            tile_columns: self.tile_columns as u32,
            tile_n: self.shape.tile_n as u32,
            live_phases: problem.axes[0].long_phases as u32,
            weight_origin: if is_reversed { last_folded_taps.sum() } else { 0 },
            weight_group_stride: problem.weight_group_stride as u32,
            is_reversed: is_reversed.into(),
            taps_innermost: (problem.channels[0].weight_stride != 1).into(),
            columns_innermost: (problem.channels[1].weight_stride == 1).into(),
            weight_strides: problem.channels.map(|channels| channels.weight_stride as u32),
            stage_stride: layout.stage_stride as u32,
            k_warps: self.k_warps() as u32,
            vector_slots: layout.vector_slots as u32,
            k_vectors: self.k_vectors() as u32,
            stage_bytes: self.stage_bytes() as u32,
            header_bytes: self.header_bytes() as u32,
            keeps_operands: self.keeps_operands.into(),
            m_warps: self.m_warps() as u32,
            reduce_lanes,
            reduced_columns: self.output_columns() as u32,
            last_folded_taps: ((problem.axes[0].taps - 1) % self.axes[0].folded_taps + 1) as u32,
            column_taps: self.axes[0].column_taps as u32,
            column_tap_rows: problem.axes[0].dilation as u32,
            folded_entries: layout.folded_entries as u32,
            row_slots: layout.row_slots as u32,
            column_entries: layout.column_entries as u32,
            weights: layout.weights as u32,
            staging: layout.staging as u32,
            zero: layout.zero as u32,
            ..Params::zeroed()
        }
    }
}
