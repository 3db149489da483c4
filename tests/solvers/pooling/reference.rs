//! Pooling as its definition has it, over packed values in NCHW order.

use anyroc_core::ops::pooling::{Mode, Settings};

use crate::harness::Sum;

/// A window's position that lies in the image.
struct Tap {
    in_image: usize,
    index: u64,
}

/// The elements of each window of one plane.
pub struct Windows {
    elements: Vec<Vec<Tap>>,
    plane: usize,
    /// The divisor, if it is the same for all.
    area: Option<f64>,
    propagates_nan: bool,
}

impl Windows {
    pub fn new(settings: &Settings, image: &[usize], pooled: &[usize]) -> Self {
        let mut elements = vec![vec![Tap { in_image: 0, index: 0 }]];
        for (window, (&len, &count)) in settings.windows.iter().zip(image[2..].iter().zip(&pooled[2..])) {
            let extend = |outer: &[Tap], at: usize| {
                let inside = |tap: &usize| (window.pad..window.pad + len).contains(&(at * window.stride + tap));
                let taps = Vec::from_iter((0..window.len).filter(inside));
                let pairs = outer.iter().flat_map(|element| taps.iter().map(move |&tap| (element, tap)));
                Vec::from_iter(pairs.map(|(element, tap)| {
                    let in_image = element.in_image * len + at * window.stride + tap - window.pad;
                    let in_window = element.index * window.len as u64 + tap as u64;
                    Tap { in_image, index: if settings.indexes_image { in_image as u64 } else { in_window } }
                }))
            };
            elements = elements.iter().flat_map(|outer| (0..count).map(|at| extend(outer, at))).collect();
        }
        let area = settings.windows.iter().map(|window| window.len as f64).product();
        Self {
            elements,
            plane: image[2..].iter().product(),
            area: (settings.mode == Mode::AverageInclusive).then_some(area),
            propagates_nan: settings.propagates_nan,
        }
    }

    /// The most terms in an output's sum.
    pub fn terms(&self, backward: bool) -> usize {
        let mut holders = vec![0; self.plane];
        self.elements.iter().flatten().for_each(|element| holders[element.in_image] += 1);
        if backward { holders.into_iter().max() } else { self.elements.iter().map(Vec::len).max() }.unwrap_or(0)
    }

    /// Each output's plane's offset, and its window.
    fn over(&self, planes: usize) -> impl Iterator<Item = (usize, &[Tap])> {
        (0..planes).flat_map(move |plane| self.elements.iter().map(move |elements| (plane * self.plane, &elements[..])))
    }

    /// Each maximum and its index. `lowest` is that of a window of pure padding.
    pub fn maxima(&self, x: &[f64], lowest: f64) -> (Vec<Sum>, Vec<u64>) {
        let maximum = |(plane, elements): (usize, &[Tap])| {
            let candidates = elements.iter().map(|element| (x[plane + element.in_image], element.index));
            let start = elements.first().map_or((lowest, 0), |first| (f64::NEG_INFINITY, first.index));
            let wins = |next: f64, best: f64| next > best || (self.propagates_nan && next.is_nan());
            let (value, index) = candidates.fold(start, |best, next| if wins(next.0, best.0) { next } else { best });
            (Sum { value, magnitude: value.abs() }, index)
        };
        self.over(x.len() / self.plane).map(maximum).unzip()
    }

    pub fn averages(&self, x: &[f64]) -> Vec<Sum> {
        Vec::from_iter(self.over(x.len() / self.plane).map(|(plane, elements)| {
            let (mut sum, divisor) = (Sum::default(), self.area.unwrap_or(elements.len() as f64));
            elements.iter().for_each(|element| sum.add(x[plane + element.in_image] / divisor));
            sum
        }))
    }

    /// Of the maximum if there are indices, or else of the average.
    pub fn gradients(&self, dy: &[f64], indices: Option<&[u64]>) -> Vec<Sum> {
        let planes = dy.len() / self.elements.len();
        let mut dx = vec![Sum::default(); planes * self.plane];
        for (at, (plane, elements)) in self.over(planes).enumerate() {
            let divisor = if indices.is_some() { 1.0 } else { self.area.unwrap_or(elements.len() as f64) };
            for element in elements.iter().filter(|element| indices.is_none_or(|indices| indices[at] == element.index))
            {
                dx[plane + element.in_image].add(dy[at] / divisor);
            }
        }
        dx
    }
}
