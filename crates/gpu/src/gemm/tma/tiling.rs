//! The tilings of `tma.hip`, and a model of their times.

use anyroc_core::ops::matmul::Matmul;

use crate::cost::{Model, cheapest};
use crate::runtime::Gpu;

/// The side of a TMA box, and the K of a stage.
pub const BOX: usize = 64;
pub const CONSUMERS: usize = 2;

/// `tile_m`, `frags` and `ping_pong`.
const SHAPES: [(usize, usize, bool); 6] =
    [(192, 2, true), (128, 2, true), (192, 1, true), (128, 1, true), (256, 1, false), (192, 2, false)];

const MODEL: Model<8> = Model {
    launch: 5.9,
    added: [0.63, 0.0, 1.7e-2, 0.81, 1.4, 0.0, 0.88, 0.3],
    overlapped: [0.0, 0.32, 0.39, 0.59, 0.0, 1.4, 0.0, 0.0],
};

#[derive(Clone, Copy)]
pub struct Tiling {
    pub tile_m: usize,
    /// The boxes of columns that a consumer takes.
    pub frags: usize,
    pub ping_pong: bool,
    pub cluster: usize,
}

impl Tiling {
    pub fn tile_n(self) -> usize {
        BOX * self.frags * if self.ping_pong { 1 } else { CONSUMERS }
    }

    /// A cluster's tiles along M and N.
    pub fn counts(self, task: &Matmul) -> [usize; 2] {
        [task.a.rows.div_ceil(self.tile_m), task.b.columns.div_ceil(self.cluster * self.tile_n())]
    }

    pub fn tiles(self, task: &Matmul) -> usize {
        self.counts(task).into_iter().fold(task.a.batch, usize::saturating_mul)
    }

    /// In microseconds. `maps_d` says whether D leaves in whole vectors.
    pub fn time(self, gpu: &Gpu, task: &Matmul, maps_d: bool) -> f64 {
        let ([m, n, k], (tile_m, tile_n)) = (task.sizes(), (self.tile_m, self.tile_n()));
        let rounds = self.tiles(task).div_ceil((gpu.sm_count() / self.cluster).max(1)) as f64;
        // These two are in units of the first shape's.
        let (area, loaded) = ((tile_m * tile_n) as f64 / 24576.0, (tile_m / self.cluster + tile_n) as f64 / 320.0);
        let steps = rounds * k.div_ceil(BOX) as f64;
        let [hidden, exposed] = if self.ping_pong { [rounds * area, area] } else { [0.0, rounds * area] };
        let (bytes, by_element) = (((m + n) * k + m * n).saturating_mul(2 * task.a.batch), f64::from(!maps_d));
        MODEL.time([
            gpu.memory_time(bytes),
            steps * area,
            steps * loaded,
            hidden,
            exposed,
            hidden * by_element,
            exposed * by_element,
            f64::from(self.cluster > 1),
        ])
    }

    pub fn best(gpu: &Gpu, task: &Matmul, maps_d: bool) -> Self {
        let tilings = SHAPES.into_iter().flat_map(|(tile_m, frags, ping_pong)| {
            let alone = Self { tile_m, frags, ping_pong, cluster: 1 };
            let pairs_up = gpu.properties.clusters && gpu.sm_count() > 1 && alone.tile_n() > BOX;
            [alone].into_iter().chain(pairs_up.then_some(Self { cluster: 2, ..alone }))
        });
        cheapest(tilings, |tiling| tiling.time(gpu, task, maps_d)).expect("there are shapes")
    }
}
