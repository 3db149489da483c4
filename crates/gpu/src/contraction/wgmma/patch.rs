//! When and how `patch.h` can load `A`: as the one run of pixels that a tile's rows need.

use bytemuck::Zeroable;

use crate::contraction::access::BoundsCheck;
use crate::contraction::mma::STEP_BYTES;
use crate::contraction::{A, Contraction};
use crate::jit::source::twin;
use crate::tile::{Divisor, vector_width};

twin! {
    pub struct Extra {
        pub bounds: BoundsCheck,
        taps: u32,
        pub patch_words: u32,
        min_tap_offset: i32,
        max_tap_offset: i32,
        /// The pixel at `m` = 0 and `k` = 0, which is negative in the padding.
        first_pixel: i64,
        all_pixels: usize,
        image_pixels: Divisor,
        image_stride: isize,
        pixel_stride: isize,
        channel_stride: isize,
    }
}

/// A contraction whose `A` is whole, dense images.
#[derive(Clone, Copy)]
pub struct Patches {
    /// With `A`'s offsets in pixels, and channels innermost in K.
    pub op: Contraction,
    pub extra: Extra,
    pub is_channels_last: bool,
    /// The pixels that one load covers.
    pub pixel_width: usize,
}

impl Patches {
    pub fn of(given: &Contraction) -> Option<Self> {
        let (image, size, mut op) = (given.image?, given.types.input.size(), *given);
        let (image_stride, channel_stride, channels) =
            (op.m.channel.strides[A], op.k.channel.strides[A], op.k.channel.len);
        let is_channels_last = channel_stride == 1;
        let pixel_stride = if is_channels_last { (channels * op.batch.len) as isize } else { 1 };

        let (mut image_pixels, mut start, mut tap_range) = (1, 0, [0, 0]);
        for dim in 0..3 {
            let unit = if image.lens[dim] > 1 { image_pixels as isize } else { 0 };
            let (rows, taps) = (&mut op.m.spatial[dim], &mut op.k.spatial[dim]);
            // Later rows must lie at later pixels.
            ((rows.len - 1) * rows.step.unsigned_abs() < image.lens[dim]).then_some(())?;
            for each in [&mut *rows, &mut *taps] {
                let pixels = each.step.checked_mul(unit)?;
                (each.len == 1 || Some(each.strides[A]) == pixels.checked_mul(pixel_stride)).then_some(())?;
                each.strides[A] = pixels;
            }
            tap_range[usize::from(taps.step > 0)] += (taps.len as isize - 1) * taps.strides[A];
            start += image.start[dim].checked_mul(unit)?;
            image_pixels = image.lens[dim].checked_mul(image_pixels).filter(|&pixels| pixels < 1 << 30)?;
        }
        let all_pixels = image_pixels * op.m.channel.len;
        let starts = [image_stride, op.batch.strides[A] * isize::from(op.batch.len > 1)];
        let steps = if is_channels_last { [pixel_stride; 2] } else { [channel_stride, image_pixels as isize] };
        let width = vector_width(op.aligned, size, starts.into_iter().chain(steps).map(isize::unsigned_abs));
        let fits = !op.m.channel_innermost
            && op.k.size() > 0
            // With one tap and single elements, a patch would only add a copy.
            && (op.k.size() > channels || width > 1)
            && (channels * size).is_multiple_of(STEP_BYTES)
            && op.origins[A] == start * pixel_stride
            && all_pixels.max(start.unsigned_abs()) < 1 << 29
            && width * size >= if is_channels_last { 16 } else { 4 };

        (op.origins[A], op.m.channel.strides[A]) = (0, image_pixels as isize);
        (op.k.channel.strides[A], op.k.channel_innermost) = (0, true);
        let extra = Extra {
            taps: (op.k.size() / channels.max(1)) as u32,
            first_pixel: start as i64,
            min_tap_offset: tap_range[0] as i32,
            max_tap_offset: tap_range[1] as i32,
            all_pixels,
            image_pixels: Divisor::new(image_pixels),
            image_stride,
            pixel_stride,
            channel_stride,
            ..Extra::zeroed()
        };
        fits.then_some(Self { op, extra, is_channels_last, pixel_width: if is_channels_last { 1 } else { width } })
    }

    /// The most pixels that a tile needs.
    pub fn max_pixels(&self, tile_m: usize) -> usize {
        let m = self.op.m;
        let pixel = |row: usize| {
            let (mut rest, mut pixel) = (row.min(m.size() - 1), 0);
            for each in m.spatial.iter().chain([&m.channel]) {
                (rest, pixel) = (rest / each.len, pixel + (rest % each.len) as isize * each.strides[A]);
            }
            pixel
        };
        // The tiles' positions within the images repeat after this many.
        let tiles = m.size().div_ceil(tile_m).min(m.size() / m.channel.len);
        let longest = (0..tiles).map(|tile| pixel((tile + 1) * tile_m - 1) - pixel(tile * tile_m)).max().unwrap_or(0);
        let halo = self.extra.max_tap_offset.abs_diff(self.extra.min_tap_offset) as usize;
        (longest as usize + halo + 2 * self.pixel_width - 1).next_multiple_of(8)
    }
}
