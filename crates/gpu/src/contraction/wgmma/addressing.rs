//! How the kernel finds its operands: the widths of its accesses, and patches of `A`.

use anyroc_core::tensor::VECTOR_BYTES;
use bytemuck::{Pod, Zeroable};

use super::STEP_BYTES;
use crate::contraction::places::Places;
use crate::contraction::{A, Along, C, Contraction, D};
use crate::tile::{Divisor, vector_width};

/// What the kernel's parameters have beyond the contraction.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Extra {
    pub places: Places,
    taps: u32,
    pub patch_words: u32,
    lowest_tap: i32,
    highest_tap: i32,
    /// The pixel of the first row and the first tap.
    first_pixel: i64,
    all_pixels: usize,
    image_pixels: Divisor,
    /// Between images, pixels and channels.
    strides: [isize; 3],
}

/// An `A` that is whole images, of which a tile's rows need one run of pixels.
#[derive(Clone, Copy)]
pub(super) struct Images {
    /// With `A`'s offsets in pixels, and channels innermost in the depth.
    pub contraction: Contraction,
    pub extra: Extra,
    pub is_planar: bool,
    /// The pixels that one access covers.
    pub pixel_width: usize,
}

impl Images {
    pub(super) fn of(plain: &Contraction) -> Option<Self> {
        let (window, size, mut contraction) = (plain.window?, plain.types.input.size(), *plain);
        let (image_stride, channel_stride) = (plain.rows.channel.strides[A], plain.depth.channel.strides[A]);
        let is_planar = channel_stride != 1;
        let pixel_stride = if is_planar { 1 } else { (plain.depth.channel.len * plain.batch.len) as isize };

        let (mut image_pixels, mut start, mut reach) = (1, 0, [0, 0]);
        for dim in 0..3 {
            let unit = if window.lens[dim] > 1 { image_pixels as isize } else { 0 };
            let (rows, taps) = (&mut contraction.rows.spatial[dim], &mut contraction.depth.spatial[dim]);
            // Later rows must lie at later pixels.
            ((rows.len - 1) * rows.step.unsigned_abs() < window.lens[dim]).then_some(())?;
            for each in [&mut *rows, &mut *taps] {
                let pixels = each.step.checked_mul(unit)?;
                (each.len == 1 || Some(each.strides[A]) == pixels.checked_mul(pixel_stride)).then_some(())?;
                each.strides[A] = pixels;
            }
            reach[usize::from(taps.step > 0)] += (taps.len as isize - 1) * taps.strides[A];
            start += window.start[dim].checked_mul(unit)?;
            image_pixels = window.lens[dim].checked_mul(image_pixels).filter(|&pixels| pixels < 1 << 30)?;
        }
        let all_pixels = image_pixels * plain.rows.channel.len;
        let starts = [image_stride, plain.batch.strides[A] * isize::from(plain.batch.len > 1)].map(isize::unsigned_abs);
        let steps = if is_planar { [channel_stride.unsigned_abs(), image_pixels] } else { [pixel_stride as usize; 2] };
        let width = vector_width(plain.aligned, size, starts.into_iter().chain(steps));
        let fits = !plain.rows.channel_first
            && plain.depth.size() > 0
            // With one tap and single elements, a patch would only add a copy.
            && (plain.depth.size() > plain.depth.channel.len || width > 1)
            && (plain.depth.channel.len * size).is_multiple_of(STEP_BYTES)
            && plain.origins[A] == start * pixel_stride
            && all_pixels.max(start.unsigned_abs()) < 1 << 29
            && width * size >= if is_planar { 4 } else { 16 };

        contraction.origins[A] = 0;
        contraction.rows.channel.strides[A] = image_pixels as isize;
        (contraction.depth.channel.strides[A], contraction.depth.channel_first) = (0, true);
        let extra = Extra {
            taps: (plain.depth.size() / plain.depth.channel.len.max(1)) as u32,
            first_pixel: start as i64,
            lowest_tap: reach[0] as i32,
            highest_tap: reach[1] as i32,
            all_pixels,
            image_pixels: Divisor::new(image_pixels),
            strides: [image_stride, pixel_stride, channel_stride],
            ..Extra::zeroed()
        };
        fits.then_some(Self { contraction, extra, is_planar, pixel_width: if is_planar { width } else { 1 } })
    }

    /// The most pixels that a tile of this many rows needs.
    pub(super) fn patch_pixels(&self, tile_rows: usize) -> usize {
        let rows = self.contraction.rows;
        let pixel = |row: usize| {
            let loops = rows.spatial.iter().chain([&rows.channel]);
            loops
                .fold((row.min(rows.size() - 1), 0), |(rest, pixel), each| {
                    (rest / each.len, pixel + (rest % each.len) as isize * each.strides[A])
                })
                .1
        };
        // Tiles fall on the images in a pattern that repeats after this many.
        let tiles = rows.size().div_ceil(tile_rows).min(rows.size() / rows.channel.len);
        let longest =
            (0..tiles).map(|tile| pixel((tile + 1) * tile_rows - 1) - pixel(tile * tile_rows)).max().unwrap_or(0);
        let halo = self.extra.highest_tap.abs_diff(self.extra.lowest_tap) as usize;
        (longest as usize + halo + 2 * self.pixel_width - 1).next_multiple_of(8)
    }
}

pub(super) fn a_access(contraction: &Contraction) -> &'static str {
    if contraction.width(A, Along::Depth) * contraction.types.input.size() == VECTOR_BYTES {
        "Vectors"
    } else if contraction.width(A, Along::Rows) > 1 {
        "RowPairs"
    } else {
        "Single"
    }
}

pub(super) fn d_access(contraction: &Contraction, is_partial: bool) -> &'static str {
    let (vectors, pairs) = if is_partial {
        let by_columns = contraction.columns_first();
        (
            by_columns && contraction.columns.len.is_multiple_of(4),
            !by_columns && contraction.rows.size().is_multiple_of(2),
        )
    } else {
        let width = |along| contraction.width(C, along).min(contraction.width(D, along));
        (width(Along::Columns) * contraction.types.output.size() == VECTOR_BYTES, width(Along::Rows) > 1)
    };
    if vectors {
        "Vectors"
    } else if pairs {
        "RowPairs"
    } else {
        "Single"
    }
}
