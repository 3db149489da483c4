//! Permuted copies, tile by tile.
//!
//! A tile is read in strips of a few dozen input rows, as many as the hardware can prefetch, and each strip adds a
//! cache line or two to every output row. A strip is transposed a patch at a time. A large output gets non-temporal
//! stores, which need whole cache lines: if all rows are aligned alike, the strips are aligned to match, and if not,
//! patches go through a [`WriteBuffer`].

use anyroc_core::error::Result;
use anyroc_core::ops::copy::Contiguous;

use super::runs::MIN_NT_BYTES;
use super::shuffle::{MAX_CHANNELS, Shuffle};
use super::tiling::Tiling;
use super::transpose::{Tile, transpose};
use super::write_buffer::WriteBuffer;
use crate::memory::cache::{self, LINE};
use crate::memory::{Scratch, View, ViewMut, store_fence};
use crate::pool;
use crate::simd::*;

const STRIP_ROWS: usize = 32;

/// The smallest patch that is worth a call.
const PATCH_BYTES: usize = 2048;

const PREFETCH_PATCHES: usize = 2;

pub struct Tiles {
    tiling: Tiling,
    threads: usize,
    shuffle: Option<Shuffle>,
    /// The input rows of a strip, and the output rows of a patch.
    strip: usize,
    patch: usize,
    /// Whether a patch is one run of the input, and whether it is one of the output.
    x_is_one_run: bool,
    y_is_one_run: bool,
    /// Whether a tile's output rows are whole cache lines apart, and its kernel has non-temporal stores.
    rows_align: bool,
    /// A patch's output rows in the write buffer, each with a free cache line before it. Empty for a cached output.
    buffer_rows: Vec<usize>,
}

impl Tiles {
    pub fn new(problem: &Contiguous, non_temporal: bool) -> Result<Self> {
        let bytes = problem.walk.elements() * problem.element_size;
        let threads = pool::threads_for_bytes(2 * bytes);
        let tiling = Tiling::new(problem, if threads == 1 { 1 } else { 4 * threads })?;
        let Tiling { item, along_y, along_x, .. } = &tiling;
        let (item, [height, width]) = (*item, [along_y, along_x].map(|side| side.offsets.len()));
        let per_line = LINE.div_ceil(item);

        let y_is_one_run = height <= 2 * STRIP_ROWS && height * item <= PATCH_BYTES && along_x.is_spaced(height * item);
        let x_is_one_run = !y_is_one_run && width * item <= LINE && along_y.is_spaced(width * item);
        let filling = |rows: usize| PATCH_BYTES.div_ceil(rows * item).next_multiple_of(per_line);
        let (strip, patch) = if y_is_one_run {
            (height, filling(height).min(width))
        } else if x_is_one_run {
            (filling(width), width)
        } else {
            let strip = (PATCH_BYTES / item).clamp(4, STRIP_ROWS).max(per_line);
            (strip, filling(strip).min(width))
        };

        let is_element = item <= 8 && item.is_power_of_two();
        let (channels, has_pixels) =
            if x_is_one_run { (along_x.len, width == along_x.len) } else { (along_y.len, y_is_one_run) };
        let shuffles = has_pixels && is_element && (2..=MAX_CHANNELS).contains(&channels);
        let shuffle = shuffles.then(|| Shuffle::new(channels, item, x_is_one_run));

        let run = height * item * if y_is_one_run { width } else { 1 };
        let whole_runs = !y_is_one_run || height == along_y.len;
        let is_nt = non_temporal && run >= MIN_NT_BYTES && whole_runs && 2 * strip * patch * item >= PATCH_BYTES;
        let pitch = if y_is_one_run { strip * item } else { (strip * item).next_multiple_of(LINE) + LINE };
        let rows_align = (is_element || item.is_multiple_of(LINE))
            && along_x.offsets.iter().all(|offset| offset.is_multiple_of(LINE));
        let buffer_rows = (0..if is_nt { patch } else { 0 }).map(|row| LINE + row * pitch).collect();
        Ok(Self { tiling, threads, shuffle, strip, patch, x_is_one_run, y_is_one_run, rows_align, buffer_rows })
    }

    pub fn run(&self, x: View<u8>, y: ViewMut<u8>) -> Result<()> {
        let Some(last_row) = self.buffer_rows.last() else {
            pool::parallel_for(self.threads, self.tiling.count(), |tiles, _| {
                self.tiling.for_each(tiles, x, y, |tile| self.copy_cached(tile));
            });
            return Ok(());
        };
        let buffer_bytes = (last_row + self.strip * self.tiling.item).next_multiple_of(LINE);
        let mut scratch = Scratch::new(self.threads, buffer_bytes + self.tiling.along_x.offsets.len() * LINE)?;
        let parts = scratch.parts();
        pool::parallel_for(self.threads, self.tiling.count(), |tiles, thread| {
            let (buffer, carried) = (parts(thread).part(0, buffer_bytes), parts(thread).skip(buffer_bytes));
            self.tiling.for_each(tiles, x, y, |tile| match self.rows_before_a_line(tile) {
                Some(rows) => self.copy_aligned(tile, rows),
                None => dispatch!(simd => self.copy_buffered(simd, tile, buffer, carried)),
            });
            store_fence();
        });
        Ok(())
    }

    fn transpose(&self, tile: &Tile) {
        match &self.shuffle {
            Some(shuffle) => shuffle.transpose(tile),
            None => transpose(tile, self.tiling.item),
        }
    }

    /// With ordinary stores, writing costs more than reading, so the output rows get long pieces.
    fn copy_cached(&self, tile: Tile) {
        let rows = self.strip.max(8 * STRIP_ROWS);
        for (strip, x_rows) in tile.x_rows.chunks(rows).enumerate() {
            self.transpose(&Tile { x_rows, y: tile.y.skip(strip * rows * self.tiling.item), ..tile });
        }
    }

    /// The input rows that align every output row to a cache line, if that is possible and worth it.
    fn rows_before_a_line(&self, tile: Tile) -> Option<usize> {
        let (bytes, item) = (cache::to_line_start(tile.y.as_ptr()), self.tiling.item);
        let rows_are_long = tile.x_rows.len() * item >= 16 * LINE;
        (self.rows_align && (bytes == 0 || rows_are_long && bytes.is_multiple_of(item))).then_some(bytes / item)
    }

    /// Calls `work` with the first input and output row of each patch, and prefetches the input of a later one.
    #[inline(always)]
    fn for_each_patch(&self, tile: Tile, mut work: impl FnMut(usize, usize, Tile)) {
        let (item, height, width) = (self.tiling.item, tile.x_rows.len(), tile.y_rows.len());
        let next = |(i, j)| if j + self.patch < width { (i, j + self.patch) } else { (i + self.strip, 0) };
        let (mut i, mut j) = (0, 0);
        let mut ahead = (0..PREFETCH_PATCHES).fold((0, 0), |patch, _| next(patch));
        while i < height {
            if self.shuffle.is_none() {
                self.prefetch_patch(tile, ahead);
            }
            let x_rows = &tile.x_rows[i..height.min(i + self.strip)];
            let y_rows = &tile.y_rows[j..width.min(j + self.patch)];
            work(i, j, Tile { x: tile.x.skip(j * item), x_rows, y: tile.y.skip(i * item), y_rows, ..tile });
            ((i, j), ahead) = (next((i, j)), next(ahead));
        }
    }

    fn copy_aligned(&self, tile: Tile, head: usize) {
        let (first, x_rows) = tile.x_rows.split_at(head);
        if head > 0 {
            self.transpose(&Tile { x_rows: first, ..tile });
        }
        let tile = Tile { x_rows, y: tile.y.skip(head * self.tiling.item), non_temporal: true, ..tile };
        match self.shuffle {
            Some(_) => self.transpose(&tile),
            None => self.for_each_patch(tile, |_, _, patch| self.transpose(&patch)),
        }
    }

    #[inline(always)]
    fn copy_buffered<S: Simd>(&self, simd: S, tile: Tile, buffer: ViewMut<u8>, carried: ViewMut<u8>) {
        let (item, height, width) = (self.tiling.item, tile.x_rows.len(), tile.y_rows.len());
        self.for_each_patch(
            tile,
            inlined!(|i, j, patch| {
                let (rows, bytes) = (patch.y_rows.len(), patch.x_rows.len() * item);
                let (runs, bytes, first_run, is_first, is_last) = match self.y_is_one_run {
                    true => (1, rows * bytes, 0, j == 0, j + rows == width),
                    false => (rows, bytes, j, i == 0, i + self.strip >= height),
                };
                let pending = WriteBuffer {
                    y: tile.y,
                    start: i * item,
                    y_rows: &patch.y_rows[..runs],
                    buffer,
                    buffer_rows: &self.buffer_rows[..runs],
                    carried: carried.cast().part(first_run, runs),
                    bytes,
                    is_first,
                    is_last,
                };
                pending.prepare();
                self.transpose(&Tile { y: buffer, y_rows: &self.buffer_rows[..rows], ..patch });
                pending.flush(simd);
            }),
        );
    }

    #[inline(always)]
    fn prefetch_patch(&self, tile: Tile, (i, j): (usize, usize)) {
        let item = self.tiling.item;
        let rows = &tile.x_rows[i.min(tile.x_rows.len())..(i + self.strip).min(tile.x_rows.len())];
        let bytes = self.patch.min(tile.y_rows.len() - j) * item;
        let (rows, bytes) =
            if self.x_is_one_run { (&rows[..rows.len().min(1)], rows.len() * bytes) } else { (rows, bytes) };
        for line in 0..bytes.div_ceil(LINE) {
            rows.iter().for_each(|row| tile.x.prefetch(row + j * item + line * LINE));
        }
    }
}
