//! Permuted copies, tile by tile.
//!
//! A tile is read in strips of a few dozen input rows, as many as the hardware can prefetch at once, and each strip
//! adds a line or two to every output row. A large output passes the cache by, which only whole lines can do. So a
//! patch of the strip is turned into a small stage, and each output row carries its unfinished line to the next strip.

use super::runs::{SHORTEST_STREAM, copy_bytes, stream_line};
use super::shuffle::{MOST_CHANNELS, Shuffle};
use super::tiling::Tiling;
use super::transpose::{Tile, turn};
use crate::backend::cpu::memory::{Scratch, View, ViewMut, finish_streaming};
use crate::backend::cpu::simd::*;
use crate::backend::cpu::sweep::{self, LINE};
use crate::error::Result;
use crate::ops::copy::Contiguous;

const STRIP_ROWS: usize = 32;

/// The least that a patch should hold to be worth a call.
const PATCH_BYTES: usize = 2048;

/// How many patches ahead the input is asked for.
const LOOKAHEAD: usize = 2;

pub(super) struct Tiles {
    tiling: Tiling,
    threads: usize,
    shuffle: Option<Shuffle>,
    /// The input rows of a strip, and the output rows of a patch.
    strip: usize,
    patch: usize,
    /// Whether a patch is one run of the input, and whether it is one of the output.
    x_is_one_run: bool,
    y_is_one_run: bool,
    /// Where a patch's output rows lie in the stage, each run with room for a line before it. Empty if there is none.
    stage_rows: Vec<usize>,
}

impl Tiles {
    pub(super) fn new(problem: &Contiguous) -> Result<Self> {
        let bytes = problem.walk.elements() * problem.element_size;
        let threads = sweep::threads_for(2 * bytes);
        let tiling = Tiling::new(problem, if threads == 1 { 1 } else { 4 * threads })?;
        let Tiling { item, along_y, along_x, .. } = &tiling;
        let (item, [height, width]) = (*item, [along_y, along_x].map(|side| side.offsets.len()));
        let per_line = LINE.div_ceil(item);

        let y_is_one_run = height <= 2 * STRIP_ROWS && height * item <= PATCH_BYTES && along_x.is_spaced(height * item);
        let x_is_one_run = !y_is_one_run && width * item <= LINE && along_y.is_spaced(width * item);
        let filling = |rows: usize| PATCH_BYTES.div_ceil(rows * item).next_multiple_of(per_line);
        let strip = match () {
            () if y_is_one_run => height,
            () if x_is_one_run => filling(width),
            () => (PATCH_BYTES / item).clamp(4, STRIP_ROWS).max(per_line),
        };
        let patch = if x_is_one_run { width } else { filling(strip).min(width) };

        let channels = |count: usize| item <= 8 && item.is_power_of_two() && (2..=MOST_CHANNELS).contains(&count);
        let shuffle = match () {
            () if x_is_one_run && width == along_x.len && channels(width) => Some(Shuffle::new(width, item, true)),
            () if y_is_one_run && height == along_y.len && channels(height) => Some(Shuffle::new(height, item, false)),
            () => None,
        };

        let run = height * item * if y_is_one_run { width } else { 1 };
        let whole_runs = !y_is_one_run || height == along_y.len;
        let streams = sweep::outgrows_caches(bytes) && run >= SHORTEST_STREAM && whole_runs;
        let pitch = if y_is_one_run { strip * item } else { (strip * item).next_multiple_of(LINE) + LINE };
        let stage_rows = (0..if streams { patch } else { 0 }).map(|row| LINE + row * pitch).collect();
        Ok(Self { tiling, threads, shuffle, strip, patch, x_is_one_run, y_is_one_run, stage_rows })
    }

    pub(super) fn run(&self, x: View<u8>, y: ViewMut<u8>) -> Result<()> {
        let tile = |index| {
            let place = self.tiling.place(index);
            Tile { x: x.skip(place.x), x_rows: place.x_rows, y: y.skip(place.y), y_rows: place.y_rows }
        };
        let Some(last_row) = self.stage_rows.last() else {
            sweep::share_out(self.threads, self.tiling.count(), |tiles, _| {
                tiles.for_each(|index| self.copy_cached(tile(index)));
            });
            return Ok(());
        };
        let stage_bytes = (last_row + self.strip * self.tiling.item).next_multiple_of(LINE);
        let mut scratch = Scratch::new(self.threads, stage_bytes + self.tiling.along_x.offsets.len() * LINE)?;
        let parts = scratch.parts();
        sweep::share_out(self.threads, self.tiling.count(), |tiles, thread| {
            let (stage, carried) = (parts(thread).part(0, stage_bytes), parts(thread).skip(stage_bytes));
            for index in tiles {
                dispatch!(simd => self.copy_streaming(simd, tile(index), stage, carried));
            }
            finish_streaming();
        });
        Ok(())
    }

    fn turn(&self, tile: &Tile) {
        match &self.shuffle {
            Some(shuffle) => shuffle.turn(tile),
            None => turn(tile, self.tiling.item),
        }
    }

    /// Through the cache, stores are the dearer side, so the output rows get long pieces.
    fn copy_cached(&self, tile: Tile) {
        let rows = self.strip.max(8 * STRIP_ROWS);
        for (strip, x_rows) in tile.x_rows.chunks(rows).enumerate() {
            self.turn(&Tile { x_rows, y: tile.y.skip(strip * rows * self.tiling.item), ..tile });
        }
    }

    #[inline(always)]
    fn copy_streaming<S: Simd>(&self, simd: S, tile: Tile, stage: ViewMut<u8>, carried: ViewMut<u8>) {
        let (item, height, width) = (self.tiling.item, tile.x_rows.len(), tile.y_rows.len());
        let next = |(i, j)| if j + self.patch < width { (i, j + self.patch) } else { (i + self.strip, 0) };
        let (mut i, mut j) = (0, 0);
        let mut ahead = (0..LOOKAHEAD).fold((0, 0), |patch, _| next(patch));
        while i < height {
            let x_rows = &tile.x_rows[i..height.min(i + self.strip)];
            let y_rows = &tile.y_rows[j..width.min(j + self.patch)];
            let (runs, bytes, carried, [opens, closes]) = match self.y_is_one_run {
                true => (&y_rows[..1], y_rows.len() * height * item, carried, [j == 0, j + self.patch >= width]),
                false => (y_rows, x_rows.len() * item, carried.skip(j * LINE), [i == 0, i + self.strip >= height]),
            };
            let y = tile.y.skip(i * item);
            for (run, (&y_row, &stage_row)) in runs.iter().zip(&self.stage_rows).enumerate() {
                let misaligned = |at: usize| !(y.as_ptr().addr() + at).is_multiple_of(LINE);
                if !opens && misaligned(y_row) {
                    stage.copy_from(stage_row - LINE, *carried.part(run * LINE, LINE));
                }
                // A partial line is read before it is written, and would hold up every store behind it.
                for (is_partial, at) in [(opens, y_row), (closes, y_row + bytes)] {
                    if is_partial && misaligned(at) {
                        y.prefetch(at);
                    }
                }
            }
            self.prefetch_patch(tile, ahead);
            self.turn(&Tile { x: tile.x.skip(j * item), x_rows, y: stage, y_rows: &self.stage_rows[..y_rows.len()] });
            for (run, (&y_row, &stage_row)) in runs.iter().zip(&self.stage_rows).enumerate() {
                let staged = stage.part(stage_row - LINE, LINE + bytes);
                flush(simd, *staged, tile.y, y_row + i * item, [opens, closes], carried.part(run * LINE, LINE));
            }
            ((i, j), ahead) = (next((i, j)), next(ahead));
        }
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

/// Adds a piece to the output run that has reached byte `at` of `y`. `staged` is the line before the piece, and then
/// the piece, which is at least a line long unless it closes the run.
#[inline(always)]
fn flush<S: Simd>(
    simd: S,
    staged: View<u8>,
    y: ViewMut<u8>,
    at: usize,
    [opens, closes]: [bool; 2],
    carry: ViewMut<u8>,
) {
    let unfinished = (y.as_ptr().addr() + at) % LINE;
    let start = if opens { LINE } else { LINE - unfinished };
    let (mut from, mut to) = (staged.skip(start), y.part(at + start - LINE, staged.len() - start));
    if opens && unfinished > 0 {
        let head = to.len().min(LINE - unfinished);
        copy_bytes(simd, from, to.part(0, head));
        (from, to) = (from.skip(head), to.skip(head));
    }
    while to.len() >= LINE {
        stream_line(simd, from, to);
        (from, to) = (from.skip(LINE), to.skip(LINE));
    }
    if closes {
        copy_bytes(simd, from, to);
    } else if !to.is_empty() {
        carry.copy_from(0, staged.part(staged.len() - LINE, LINE));
    }
}
