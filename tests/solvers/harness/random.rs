//! Seeded sizes, layouts and scalars.

use std::str::FromStr;

use anyroc_core::tensor::{DataType, Layout};

use super::{Data, round_to};

pub struct Random(fastrand::Rng);

fn setting<T: FromStr>(name: &str) -> Option<T> {
    let text = std::env::var(name).ok().filter(|text| !text.is_empty())?;
    Some(text.parse().unwrap_or_else(|_| panic!("{name} is {text:?}, which is not a number")))
}

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub(super) fn scale() -> f64 {
        setting("ANYROC_TEST_CASES").unwrap_or(1.0)
    }

    /// Each case's seed and generator. The seeds are far apart, so that nearby first seeds share no case.
    pub fn series(test: &str, cases: usize) -> impl Iterator<Item = (u64, Self)> {
        let first: u64 = setting("ANYROC_TEST_SEED").unwrap_or(0);
        let salt = test.bytes().fold(0u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        let count = ((cases as f64 * Self::scale()) as u64).max(1);
        let (shard, shards) = (setting("ANYROC_TEST_SHARD").unwrap_or(0), setting("ANYROC_TEST_SHARDS").unwrap_or(1));
        let seeds = (shard..count).step_by(shards).map(move |index| first.wrapping_add(index * 1_000_000));
        seeds.map(move |seed| (seed, Self(fastrand::Rng::with_seed(seed ^ salt).fork())))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.u64(..)
    }

    /// From 0 up to 1.
    pub(super) fn fraction(&mut self) -> f64 {
        self.0.f64()
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.0.usize(..count) == 0
    }

    /// Both ends are included.
    pub fn between(&mut self, min: usize, max: usize) -> usize {
        self.0.usize(min..=max)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    /// As likely to be in one power of two as in the next.
    pub fn spread(&mut self, min: usize, max: usize) -> usize {
        ((min as f64 * ((max + 1) as f64 / min as f64).powf(self.0.f64())) as usize).clamp(min, max)
    }

    /// A length that is often a whole number of vectors or tiles, or one away from that.
    pub fn size(&mut self, min: usize, max: usize) -> usize {
        let size = self.spread(min, max);
        let round = size.next_multiple_of(self.pick(&[4, 8, 16, 32]).min(size.next_power_of_two()));
        self.pick(&[size, size, size, round, round, round, round - 1, round + 1]).clamp(min, max)
    }

    /// Long and short lengths whose product is at most `elements`.
    pub fn lens(&mut self, rank: usize, elements: usize) -> Vec<usize> {
        let mut room = elements;
        let mut lens = Vec::new();
        for left in (1..=rank).rev() {
            let share = (room as f64).powf(1.0 / left as f64) as usize;
            let len = match self.between(0, 3) {
                0 if left > 1 => self.between(1, 5).min(room),
                1 if left > 1 => self.size(1, room),
                _ => self.size(share.div_ceil(2), share),
            };
            room /= len;
            lens.push(len);
        }
        self.0.shuffle(&mut lens);
        lens
    }

    /// No gaps, with the dimensions in any order.
    pub fn permuted_layout(&mut self, lens: &[usize]) -> Layout {
        Layout::packed_in_order(lens, self.order(lens.len()).into_iter()).unwrap()
    }

    /// Packed, channels-last or permuted, and often a slice of something larger.
    pub fn output_layout(&mut self, lens: &[usize]) -> Layout {
        let mut whole = lens.to_vec();
        let mut steps = vec![1; lens.len()];
        for _ in 0..self.pick(&[0, 0, 1, 2]) {
            let dim = self.0.usize(..lens.len());
            steps[dim] = self.pick(&[1, 1, 1, 2]);
            whole[dim] = lens[dim] * steps[dim] + self.pick(&[0, 1, 3, 8]).min(lens[dim]);
        }
        let whole = match self.between(0, 2) {
            0 => Layout::packed(&whole).unwrap(),
            1 => Layout::channels_last(&whole).unwrap(),
            _ => self.permuted_layout(&whole),
        };
        let strides: Vec<_> = whole.strides().iter().zip(steps).map(|(stride, step)| stride * step).collect();
        Layout::new(lens, &strides).unwrap()
    }

    /// Like an output's, but it may also repeat along dimensions or overlap itself.
    pub fn input_layout(&mut self, lens: &[usize]) -> Layout {
        let repeats = self.one_in(4);
        let stored: Vec<_> = lens.iter().map(|&len| if repeats && self.one_in(2) { 1 } else { len }).collect();
        let mut strides = self.output_layout(&stored).broadcast_to(lens).unwrap().strides().to_vec();
        if self.one_in(12) {
            strides[self.0.usize(..lens.len())] = self.between(1, 3);
        }
        Layout::new(lens, &strides).unwrap()
    }

    /// Arrangement 0 is NCHW, 1 is NHWC, and any other is whatever an output or an input may have.
    pub fn image_layout(&mut self, arrangement: usize, lens: &[usize], is_output: bool) -> Layout {
        match arrangement {
            0 => Layout::packed(lens).unwrap(),
            1 => Layout::channels_last(lens).unwrap(),
            _ if is_output => self.output_layout(lens),
            _ => self.input_layout(lens),
        }
    }

    fn order(&mut self, rank: usize) -> Vec<usize> {
        let mut order: Vec<_> = (0..rank).collect();
        self.0.shuffle(&mut order);
        order
    }

    /// Any i8 at all, since products of the extremes are what overflow a narrow sum.
    pub fn byte(&mut self) -> f64 {
        self.0.i8(..).into()
    }

    /// A factor other than 0 that the type can hold. With integer data it keeps results exact.
    pub fn factor(&mut self, data: Data, data_type: DataType) -> f64 {
        let factor = match data {
            Data::Integers => self.pick(&[1.0, -1.0, 2.0, 0.75, -1.5, 3.0]),
            _ => (1.25 + self.value(Data::Reals)) * self.pick(&[1.0, -1.0]),
        };
        round_to(data_type, factor)
    }

    /// Alpha and beta, with 0 and 1 as likely as their special paths deserve.
    pub fn scalars(&mut self, data: Data, data_type: DataType) -> [f64; 2] {
        let [alpha, beta] = [(); 2].map(|()| self.factor(data, data_type));
        [
            self.pick(&[0.0, 1.0, 1.0, 1.0, alpha, alpha, alpha, alpha, alpha, alpha]),
            self.pick(&[0.0, 0.0, 1.0, beta, beta]),
        ]
    }
}
