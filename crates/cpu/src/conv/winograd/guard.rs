//! Decides where Winograd's method keeps each output within 1e-4 of the sum of its own terms' magnitudes.
//!
//! Its rounding errors scale with the whole tile and the whole 3×3 kernel, however small one output's terms are. So
//! each tile and kernel gets two more planes beside its points, which the same GEMM sums over the channels:
//!
//! | Plane | Of a tile | Of a kernel | Their sum of products |
//! |---|---|---|---|
//! | Floor | A window's least sum of magnitudes | The least magnitude | At most the magnitude of any output's terms |
//! | Energy | The sum of squares | The same | The squared size of errors that are independent between channels |
//!
//! Where the channels' terms have one sign, the errors scale with the sums at the points, so those are measured too.
//!
//! The limits are statistical, since a worst-case bound would refuse all data. The tests use correlated data to look
//! for inputs that pass the limits but exceed the bound.

use anyroc_core::tensor::DataType;

use super::transform::{Input, Square, gain};
use crate::conv::geometry::Conv;
use crate::convert::Source;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The planes that the guard adds to the points of each factor. The sums have one more, for the points' peak energy.
pub const PLANES: usize = 2;

type Pair = [usize; 2];
type Planes<'a> = [ViewMut<'a, f32>; PLANES];

/// The limits on √energy / floor and √(peak energy) / floor. An output errs by up to about 35 roundings of the first
/// root or 9 of the second, and 1e-4 is 1,677 roundings.
const MAX_RATIOS: [f32; 2] = [24.0, 112.0];

/// Sums of squares start from these. An underflow, in them or in their product, would be slow and hide errors.
const MIN_ROW_ENERGY: f32 = 1e-23;
const MIN_KERNEL_ENERGY: f32 = 1e-14;

/// Equal terms round the same way each time, so a kernel that nearly repeats one of this many before it gets floor 0.
const RECENT_KERNELS: usize = 8;

/// Whether the data has so few bits that a direct convolution might be exact, going by a sample.
pub fn may_be_exact(conv: &Conv, [image, filter]: [Source; 2]) -> bool {
    const SAMPLES: u64 = 32;
    let mut significands = [1u32 << 23; 2];
    let mut stays_short = |sample: u64| {
        let mut state = sample;
        let mut below = |len: usize| {
            state = (state + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1;
            (state >> 24) as usize % len
        };
        let [group, input, output] = [conv.groups, conv.ic, conv.oc].map(&mut below);
        let [d, h, w] = conv.input.lens;
        let pixel = conv.input.offset([conv.batch, d, h, w].map(&mut below));
        let tap = below(3) * conv.tap_strides[1] + below(3) * conv.tap_strides[2];
        significands[0] |=
            image.typed::<f32>().get(pixel + (group * conv.ic + input) * conv.input.channel_stride).to_bits();
        significands[1] |= filter.typed::<f32>().get(conv.filter_at(group, input, output) + tap).to_bits();
        // A product has at least one bit fewer than its two factors.
        significands.iter().map(|bits| 24 - bits.trailing_zeros()).sum::<u32>() <= 25
    };
    conv.input_type == DataType::F32 && (0..SAMPLES).all(&mut stays_short)
}

/// Writes the floor and energy of each tile. `outputs` gives the rows and columns of a tile that are inside the image.
pub fn measure_tiles(from: Input, planes: Planes, origins: &[Pair], ic: usize, outputs: impl Fn(usize) -> Pair) {
    for (tile, &[read, written]) in origins.iter().enumerate() {
        let (from, planes) = ((from.0.skip(read), &from.1), planes.map(|plane| plane.skip(written)));
        match (from.1.side, outputs(tile)) {
            (6, outputs) => dispatch!(simd => measure_tile::<_, 6>(simd, from, planes, ic, outputs)),
            (_, outputs) => dispatch!(simd => measure_tile::<_, 4>(simd, from, planes, ic, outputs)),
        }
    }
}

#[inline(always)]
fn measure_tile<S: Simd, const SIDE: usize>(
    simd: S,
    (from, square): (View<f32>, &Square),
    [floors, energies]: Planes,
    channels: usize,
    [rows, columns]: [usize; 2],
) {
    let zero = 0f32.splat(simd);
    for at in (0..channels).step_by(lanes::<f32, S>()) {
        let (mut floor, mut energy, mut total) = (f32::INFINITY.splat(simd), zero, zero);
        // In each row, the sums of three neighbours.
        let mut sums = [[zero; 4]; 6];
        unroll!(6, i => if i < SIDE {
            let (mut row, mut squares) = ([zero; 6], MIN_ROW_ENERGY.splat(simd));
            unroll!(6, j => if j < SIDE {
                row[j] = from.load(simd, at + square.offset(i, j)).abs();
                squares = row[j].mul_add(row[j], squares);
            });
            unroll!(4, j => if j + 2 < SIDE {
                // Neighbouring windows share a pair.
                sums[i][j] = (row[j | 1] + row[(j | 1) + 1]) + row[j + 2 * (j % 2)];
                if let Some(top) = i.checked_sub(2) && top < rows && j < columns {
                    floor = floor.min(sums[top][j] + sums[top + 1][j] + sums[i][j]);
                }
            });
            (energy, total) = (energy + squares, total + sums[i][0] + sums[i][SIDE - 3]);
        });
        floors.store(simd, at, floor);
        energies.store(simd, at, total.simd_eq(0.0).select(zero, energy));
    }
}

/// Writes the floor and energy of each kernel, for `channels` outputs at each of `origins`.
pub fn measure_kernels((from, square): Input, planes: Planes, origins: &[[usize; 2]], channels: usize) {
    let [floors, energies] = planes;
    dispatch!(simd, from, square, floors, energies, origins => {
        let zero = 0f32.splat(simd);
        for at in (0..channels).step_by(lanes_of::<f32>(simd)) {
            let mut recent = [zero; RECENT_KERNELS];
            for (index, &[read, written]) in origins.iter().enumerate() {
                let (mut floor, mut energy, mut total) = (f32::INFINITY.splat(simd), MIN_KERNEL_ENERGY.splat(simd), zero);
                unroll!(16, tap => if tap < 9 {
                    let size = from.load(simd, read + at + square.offset(tap / 3, tap % 3)).abs();
                    (floor, energy, total) = (floor.min(size), size.mul_add(size, energy), total + size);
                });
                let mut nearest = energy;
                for earlier in recent {
                    nearest = nearest.min((energy - earlier).abs());
                }
                recent[index % RECENT_KERNELS] = energy;
                floors.store(simd, written + at, (nearest * 1024.0).simd_lt(energy).select(zero, floor));
                energies.store(simd, written + at, total.simd_eq(0.0).select(zero, energy));
            }
        }
    })
}

/// The GEMMs' results for one patch and one panel: each plane has a row of `columns` for each tile.
#[derive(Clone, Copy)]
pub struct Accumulators<'a> {
    pub planes: ViewMut<'a, f32>,
    pub plane_pitch: usize,
    /// The points along a side.
    pub side: usize,
    pub tiles: usize,
    pub width: usize,
    pub columns: usize,
}

impl Accumulators<'_> {
    /// Whether the energy is within `slack` times its limit. A NaN or an infinity fails.
    pub fn is_energy_within(self, slack: f32) -> bool {
        dispatch!(simd => self.is_within(simd, 1, slack * MAX_RATIOS[0]))
    }

    pub fn is_peak_within(self) -> bool {
        dispatch!(simd => self.is_within(simd, 2, MAX_RATIOS[1]))
    }

    /// Call it after each block of input channels, since later ones may cancel the sums but not their errors.
    pub fn update_peak(self, is_first: bool) {
        match self.side {
            6 => dispatch!(simd => self.update_peak_at::<_, 6>(simd, is_first)),
            _ => dispatch!(simd => self.update_peak_at::<_, 4>(simd, is_first)),
        }
    }

    /// The `index`th plane after the points.
    #[inline(always)]
    fn plane(&self, index: usize) -> ViewMut<'_, f32> {
        self.planes.skip((self.side * self.side + index) * self.plane_pitch)
    }

    #[inline(always)]
    fn is_within<S: Simd>(self, simd: S, plane: usize, max_ratio: f32) -> bool {
        let (floors, energies, mut failed) = (self.plane(0), self.plane(plane), 0f32.splat(simd));
        for tile in 0..self.tiles {
            for at in (tile * self.width..tile * self.width + self.columns).step_by(lanes::<f32, S>()) {
                let limit = floors.load(simd, at) * max_ratio;
                failed = (limit * limit - energies.load(simd, at)).simd_ge(0.0).select(failed, 1f32.splat(simd));
            }
        }
        failed.reduce_sum() == 0.0
    }

    #[inline(always)]
    fn update_peak_at<S: Simd, const SIDE: usize>(self, simd: S, is_first: bool) {
        let (peaks, zero) = (self.plane(2), 0f32.splat(simd));
        for tile in 0..self.tiles {
            for at in (tile * self.width..tile * self.width + self.columns).step_by(lanes::<f32, S>()) {
                let mut energy = zero;
                unroll!(6, i => if i < SIDE {
                    let mut row = zero;
                    unroll!(6, j => if j < SIDE {
                        let sum = self.planes.load(simd, (i * SIDE + j) * self.plane_pitch + at) * gain::<SIDE>(j);
                        row = sum.mul_add(sum, row);
                    });
                    energy = row.mul_add(gain::<SIDE>(i).powi(2), energy);
                });
                peaks.store(simd, at, if is_first { energy } else { energy.max(peaks.load(simd, at)) });
            }
        }
    }
}
