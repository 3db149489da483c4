//! Random convolutions: irregular ones that probe the definition, and those of real networks.

use anyroc_core::ops::convolution::{Geometry, Window};
use anyroc_core::tensor::{DataType, Layout, Tensor};

use crate::harness::Random;

/// Keeps the reference to a few hundredths of a second.
const MAX_PRODUCTS: usize = 30_000_000;
const MAX_ELEMENTS: usize = 700_000;

/// A convolution as its caller describes it.
#[derive(Debug)]
pub struct Shape {
    pub geometry: Geometry,
    /// `x`, `w` and `y`.
    pub tensors: [Tensor; 3],
}

/// One spatial dimension.
#[derive(Clone, Copy)]
struct Extent {
    image: usize,
    taps: usize,
    window: Window,
}

struct Sizes {
    batch: usize,
    groups: usize,
    /// The channels of one group, in `x` and in `y`.
    channels: [usize; 2],
    extents: Vec<Extent>,
}

impl Shape {
    /// `output` is the position among the tensors of the one that is written.
    pub fn draw(random: &mut Random, types: [DataType; 3], output: usize, transposed: bool, irregular: bool) -> Self {
        Self::from_sizes(
            random,
            if irregular { irregular_sizes } else { network_sizes },
            types,
            output,
            transposed,
            irregular,
        )
    }

    /// A forward convolution from many channels to a few, as a decoder's last layer is.
    pub fn with_few_outputs(random: &mut Random, data_type: DataType) -> Self {
        Self::from_sizes(random, few_outputs_sizes, [data_type; 3], 2, false, false)
    }

    /// Depthwise or nearly so, with any rank, filter, stride and dilation.
    pub fn with_narrow_groups(random: &mut Random, data_type: DataType, output: usize) -> Self {
        Self::from_sizes(random, narrow_groups_sizes, [data_type; 3], output, false, false)
    }

    /// Narrow layers on large images, which take a kernel through several tiles and strips.
    pub fn with_many_pixels(random: &mut Random, data_type: DataType, output: usize) -> Self {
        Self::from_sizes(random, many_pixels_sizes, [data_type; 3], output, false, false)
    }

    /// A filter of one tap, on planes of every alignment, with enough tiles and channels to go round a ring of stages.
    pub fn with_one_tap(random: &mut Random, data_type: DataType, output: usize) -> Self {
        Self::from_sizes(random, one_tap_sizes, [data_type; 3], output, false, false)
    }

    /// The forward pass or the weight gradient of a network's first layer.
    pub fn with_few_inputs(random: &mut Random, data_type: DataType, output: usize) -> Self {
        Self::from_sizes(random, few_inputs_sizes, [data_type; 3], output, false, false)
    }

    /// A strided layer whose `x` is large, and whose `y` is not.
    pub fn with_large_dx(random: &mut Random) -> Self {
        let sizes = |random: &mut Random| {
            let (batch, inputs) = (random.spread(1, 40), random.spread(1, 300));
            let window = Window { pad: random.between(0, 1), stride: random.between(2, 4), ..Window::default() };
            let extent = Extent { image: (400_000 / batch / inputs).isqrt(), taps: random.between(1, 4), window };
            Sizes { extents: vec![extent; 2], batch, groups: 1, channels: [inputs, random.between(1, 9)] }
        };
        Self::from_sizes(random, sizes, [DataType::F16; 3], 0, false, false)
    }

    /// Channels-last windows without padding, whose rows are whole vectors, as a patch embedding's are.
    pub fn with_tap_runs(random: &mut Random) -> Self {
        let (inputs, step) = random.pick(&[(3, 8), (4, 2), (8, 1), (24, 1), (40, 1)]);
        let (taps, stride) = (step * random.between(1, 3), step * random.between(1, 2));
        let window = Window { stride, ..Window::default() };
        let extents = [0; 2].map(|_| Extent { image: taps + step * random.spread(1, 20) - step, taps, window });
        let sizes = Sizes {
            extents: extents.into(),
            batch: random.spread(1, 4),
            groups: 1,
            channels: [inputs, 8 * random.spread(1, 12)],
        };
        let (geometry, lens) = sizes.complete(random, false);
        Self { geometry, tensors: lens.map(|lens| Tensor::new(DataType::F16, Layout::channels_last(&lens).unwrap())) }
    }

    /// A 1×1 layer in NCHW.
    pub fn with_planes(random: &mut Random, data_type: DataType) -> Self {
        let extents = vec![Extent { image: random.spread(2, 30), taps: 1, window: Window::default() }; 2];
        let sizes =
            Sizes { extents, batch: random.spread(1, 9), groups: 1, channels: [0; 2].map(|_| random.size(1, 70)) };
        let (geometry, lens) = sizes.complete(random, false);
        Self { geometry, tensors: lens.map(|lens| Tensor::new(data_type, Layout::packed(&lens).unwrap())) }
    }

    /// A first layer whose rows of `y` are whole steps of the tensor cores.
    pub fn with_aligned_stem(random: &mut Random, output: usize) -> Self {
        let sizes = |random: &mut Random| {
            let mut sizes = few_inputs_sizes(random);
            let Extent { image, taps, window } = &mut sizes.extents[1];
            *image = (16 * random.spread(1, 20) - 1) * window.stride + *taps - 2 * window.pad;
            sizes.channels[1] = sizes.channels[1].next_multiple_of(random.pick(&[1, 8, 8, 8]));
            sizes
        };
        Self::from_sizes(random, sizes, [DataType::F16; 3], output, false, false)
    }

    /// Groups of 1, 2 or 4 channels, with channels innermost and in whole vectors.
    pub fn with_channel_vectors(random: &mut Random, data_type: DataType) -> Self {
        let (width, stride) = (random.pick(&[1, 1, 2, 4]), random.pick(&[1, 1, 2]));
        let extents = [0; 2].map(|_| {
            let taps = random.between(stride, if width == 1 { 7 } else { 3 });
            let window = Window { pad: random.between(0, taps - 1), stride, ..Window::default() };
            Extent { image: taps + random.spread(1, 40) - 1, taps, window }
        });
        let groups = 8 * random.spread(1, 13) / width;
        let sizes = Sizes { extents: extents.into(), batch: random.spread(1, 9), groups, channels: [width; 2] };
        let (geometry, lens) = sizes.complete(random, false);
        Self { geometry, tensors: lens.map(|lens| Tensor::new(data_type, Layout::channels_last(&lens).unwrap())) }
    }

    /// A filter about as large as the image, so that no element of `dx` is reached by every tap.
    pub fn without_interior(random: &mut Random, data_type: DataType) -> Self {
        Self::from_sizes(random, no_interior_sizes, [data_type; 3], 0, false, false)
    }

    /// A layer of a squeeze-and-excitation block.
    pub fn with_one_pixel(random: &mut Random, data_type: DataType, output: usize) -> Self {
        let extents = vec![Extent { image: 1, taps: 1, window: Window::default() }; 2];
        let sizes =
            Sizes { extents, batch: random.spread(1, 130), groups: 1, channels: [0; 2].map(|_| random.spread(1, 170)) };
        let (geometry, lens) = sizes.complete(random, false);
        Self::laid_out(random, geometry, lens, [data_type; 3], output, false)
    }

    /// The weight gradient of a stem, or of groups of up to 64 channels.
    pub fn with_few_channels(random: &mut Random, data_type: DataType) -> Self {
        Self::from_sizes(random, few_channels_sizes, [data_type; 3], 1, false, false)
    }

    /// The f32 weight gradient of a layer that a vendor may give to Winograd's method.
    pub fn with_square_filter(random: &mut Random) -> Self {
        Self::from_sizes(random, square_filter_sizes, [DataType::F32; 3], 1, false, false)
    }

    /// Sums of up to two million terms: over the pixels in a weight gradient, and otherwise over channels and taps.
    pub fn with_long_sums(random: &mut Random, data_type: DataType, output: usize) -> Self {
        let (geometry, lens) = long_sums_sizes(random, output).complete(random, false);
        Self::laid_out(random, geometry, lens, [data_type; 3], output, false)
    }

    /// A forward pass with the channels last, and enough of them to fill several registers.
    pub fn with_wide_pixels(random: &mut Random, types: [DataType; 3]) -> Self {
        Self::from_sizes(random, wide_pixels_sizes, types, 2, false, false).with_channels_last()
    }

    /// A depthwise filter of one tap, with the channels last.
    pub fn with_scale_by_channel(random: &mut Random, data_type: DataType, output: usize) -> Self {
        let sizes = |random: &mut Random| {
            let extents = (0..2).map(|_| Extent { image: random.spread(1, 60), taps: 1, window: Window::default() });
            Sizes {
                extents: extents.collect(),
                batch: random.spread(1, 9),
                groups: random.spread(2, 1200),
                channels: [1; 2],
            }
        };
        Self::from_sizes(random, sizes, [data_type; 3], output, false, false).with_channels_last()
    }

    fn with_channels_last(self) -> Self {
        let laid_out = |tensor: Tensor| Tensor::new(tensor.data_type, Layout::channels_last(tensor.lens()).unwrap());
        Self { tensors: self.tensors.map(laid_out), ..self }
    }

    /// The f32 layers that Winograd's method suits, with few enough tiles that one of them decides.
    pub fn with_3x3_filter(random: &mut Random, output: usize) -> Self {
        Self::from_sizes(random, three_by_three_sizes, [DataType::F32; 3], output, false, false)
    }

    /// A small 3×3 layer in NCHW. It is fixed, so that even a run of one case reaches the solvers that need such a
    /// layer.
    pub fn small_nchw(random: &mut Random, data_type: DataType, stride: usize) -> Self {
        let extent = Extent { image: 12, taps: 3, window: Window { pad: 1, stride, ..Window::default() } };
        let sizes = Sizes { extents: vec![extent; 2], batch: 2, groups: 1, channels: [16, 32] };
        let (geometry, lens) = sizes.complete(random, false);
        Self { geometry, tensors: lens.map(|lens| Tensor::new(data_type, Layout::packed(&lens).unwrap())) }
    }

    /// Data gradients whose taps, rather than channels, can fill a register.
    pub fn with_large_filter(random: &mut Random, data_type: DataType) -> Self {
        let irregular = random.one_in(3);
        Self::from_sizes(random, large_filter_sizes, [data_type; 3], 0, false, irregular)
    }

    /// The products in each sum of the tensor at position `output`, counting those with padding.
    pub fn terms(&self, output: usize) -> usize {
        let [x, w, y] = &self.tensors;
        match output {
            1 => if self.geometry.transposed { x } else { y }.elements() / w.lens()[0],
            _ => w.elements() / self.tensors[output].lens()[1],
        }
    }

    pub fn repeats_elements(&self) -> bool {
        self.tensors.iter().any(|tensor| tensor.overlaps_itself())
    }

    fn from_sizes(
        random: &mut Random,
        sizes: fn(&mut Random) -> Sizes,
        types: [DataType; 3],
        output: usize,
        transposed: bool,
        irregular: bool,
    ) -> Self {
        let (geometry, lens) = loop {
            let (geometry, lens) = sizes(random).complete(random, transposed);
            if is_affordable(&lens, transposed) {
                break (geometry, lens);
            }
        };
        Self::laid_out(random, geometry, lens, types, output, irregular)
    }

    fn laid_out(
        random: &mut Random,
        geometry: Geometry,
        lens: [Vec<usize>; 3],
        types: [DataType; 3],
        output: usize,
        irregular: bool,
    ) -> Self {
        let style = if irregular { random.between(0, 5) } else { random.pick(&[0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 2, 3]) };
        let tensors = std::array::from_fn(|at| {
            let lens = &lens[at];
            let layout = match if style == 2 { random.between(0, 1) } else { style } {
                0 => Layout::packed(lens).unwrap(),
                1 => Layout::channels_last(lens).unwrap(),
                _ if at == output => random.output_layout(lens),
                _ => random.input_layout(lens),
            };
            Tensor::new(types[at], layout)
        });
        Self { geometry, tensors }
    }
}

impl Sizes {
    /// The geometry and the lengths of `x`, `w` and `y`.
    fn complete(mut self, random: &mut Random, transposed: bool) -> (Geometry, [Vec<usize>; 3]) {
        let [c, k] = self.channels;
        let mut x = vec![self.batch, c * self.groups];
        let mut w = if transposed { vec![c * self.groups, k] } else { vec![k * self.groups, c] };
        let mut y = vec![self.batch, k * self.groups];
        for Extent { image, taps, window } in &mut self.extents {
            let span = (*taps - 1) * window.dilation + 1;
            x.push(*image);
            w.push(*taps);
            y.push(if transposed {
                window.output_pad = random.between(0, window.stride - 1);
                ((*image - 1) * window.stride + span + window.output_pad).saturating_sub(2 * window.pad).max(1)
            } else {
                (*image + 2 * window.pad).saturating_sub(span) / window.stride + 1
            });
        }
        let windows = self.extents.iter().map(|extent| extent.window).collect();
        let geometry =
            Geometry { windows, groups: self.groups, transposed, deterministic: random.one_in(5), fp16_alt: None };
        (geometry, [x, w, y])
    }
}

fn is_affordable(lens: &[Vec<usize>; 3], transposed: bool) -> bool {
    let [x_count, w_count, y_count] = lens.each_ref().map(|lens| lens.iter().product::<usize>());
    let products = if transposed { x_count } else { y_count } * (w_count / lens[1][0]);
    // The reference is slower where each visit brings few products.
    products + 8 * products / lens[1][1] <= MAX_PRODUCTS && x_count + w_count + y_count <= MAX_ELEMENTS
}

fn long_sums_sizes(random: &mut Random, output: usize) -> Sizes {
    let taps = random.pick(&[1, 3, 3]);
    let window = Window { pad: taps / 2, ..Window::default() };
    if output == 1 {
        let (groups, width): (usize, usize) = random.pick(&[(1, 1), (1, 2), (4, 1), (16, 1), (2, 4), (1, 8), (1, 16)]);
        let (pixels, image) = (2_000_000 / (groups * width * width.div_ceil(4)), random.pick(&[14, 56, 250]));
        let batch = pixels.div_ceil(image * image);
        return Sizes { extents: vec![Extent { image, taps, window }; 2], batch, groups, channels: [width; 2] };
    }
    let few = random.pick(&[1, 3, 32]);
    let many = random.size(100_000, 400_000) / (taps * taps * few.min(8));
    let channels = if output == 2 { [many, few] } else { [few, many] };
    Sizes { extents: vec![Extent { image: 4, taps, window }; 2], batch: 1, groups: 1, channels }
}

fn few_inputs_sizes(random: &mut Random) -> Sizes {
    let stride = random.pick(&[1, 2, 2]);
    let extents = [0; 2].map(|_| {
        let taps = random.between(stride, 7);
        Extent {
            image: random.spread(1, 150),
            taps,
            window: Window { pad: random.between(0, taps / 2), stride, ..Window::default() },
        }
    });
    Sizes {
        extents: extents.into(),
        batch: random.spread(1, 4),
        groups: 1,
        channels: [random.between(1, 4), random.size(1, 140)],
    }
}

fn no_interior_sizes(random: &mut Random) -> Sizes {
    let extents = [0; 2].map(|_| {
        let (taps, (stride, dilation)) = (random.between(3, 6), random.pick(&[(1, 1), (1, 3), (2, 1), (3, 1)]));
        let window = Window { pad: random.between(0, 1), stride, dilation, output_pad: 0 };
        Extent { image: (taps - 1) * dilation + random.between(1, 3), taps, window }
    });
    Sizes {
        extents: extents.into(),
        batch: random.spread(1, 40),
        groups: 1,
        channels: [0; 2].map(|_| random.size(1, 70)),
    }
}

fn irregular_sizes(random: &mut Random) -> Sizes {
    let dimensions = random.between(1, 3);
    let extents = (0..dimensions).map(|_| {
        let (pad, stride) = (random.pick(&[0, 0, 1, 1, 2, 3, 6]), random.pick(&[1, 1, 1, 2, 2, 3, 5]));
        let window = Window { pad, stride, dilation: random.pick(&[1, 1, 1, 2, 3]), output_pad: 0 };
        Extent { image: random.spread(1, [300, 40, 14][dimensions - 1]), taps: random.spread(1, 7), window }
    });
    Sizes {
        extents: extents.collect(),
        batch: random.spread(1, 5),
        groups: random.pick(&[1, 1, 1, 2, 3, 5, 17]),
        channels: [random.spread(1, 20), random.spread(1, 20)],
    }
}

fn network_sizes(random: &mut Random) -> Sizes {
    let mut wide = || match random.one_in(6) {
        true => random.spread(5, 150),
        false => random.pick(&[8, 8, 16, 32]) * random.spread(1, 12),
    };
    let (c, k) = (wide(), wide());
    let stride = random.pick(&[1, 1, 2]);
    let narrow = random.pick(&[2, 4, 4, 8, 8, 16, 32]);
    let (groups, channels, taps, stride) = match random.between(0, 15) {
        0..=2 => (1, [c, k], 3, 1),
        3 => (1, [c, k], 3, 2),
        4..=6 => (1, [c, k], 1, stride),
        7 => (1, [c.min(64), k], random.pick(&[5, 7]), stride),
        8..=10 => (c, [1, random.pick(&[1, 1, 1, 1, 1, 2])], random.pick(&[3, 3, 3, 5, 7]), stride),
        11 | 12 => (random.pick(&[2, 3, 4, 8, 16, 32]), [narrow; 2], random.pick(&[3, 3, 3, 1]), stride),
        13 | 14 => (1, [random.pick(&[3, 3, 3, 1, 4]), k.min(96)], random.pick(&[3, 7]), random.pick(&[1, 2, 2])),
        _ => {
            let patch = random.pick(&[2, 4, 8, 16]);
            (1, [if patch == 2 { c } else { 3 }, k], patch, patch)
        }
    };
    let dimensions = random.pick(&[1, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 3]);
    let dilation = if stride == 1 && taps > 1 && random.one_in(12) { 2 } else { 1 };
    let pad = if taps % 2 == 0 || random.one_in(6) { 0 } else { taps / 2 * dilation };
    let mut side = || match random.one_in(2) {
        true => random.pick(&[7, 8, 14, 16, 28, 32, 56]),
        false => random.spread(3, [400, 120, 16][dimensions - 1]),
    };
    let sides = [side(), side(), side()];
    let square = random.one_in(2);
    let window = Window { pad, stride, dilation, output_pad: 0 };
    let extents =
        (0..dimensions).map(|dim| Extent { image: sides[if square { 0 } else { dim }].max(taps), taps, window });
    Sizes { extents: extents.collect(), batch: random.spread(1, 8), groups, channels }
}

fn wide_pixels_sizes(random: &mut Random) -> Sizes {
    let (taps, stride, dilation) = (random.pick(&[1, 1, 2, 3]), random.pick(&[1, 1, 2]), random.pick(&[1, 1, 2]));
    let window = Window { pad: random.between(0, taps - 1), stride, dilation, ..Window::default() };
    let extent = |_| Extent { image: (taps - 1) * dilation + random.spread(1, 20), taps, window };
    let (extents, oc) = ((0..2).map(extent).collect(), 128 * random.between(1, 3) - random.pick(&[0, 0, 0, 5, 16]));
    Sizes { extents, batch: random.between(1, 3), groups: 1, channels: [random.spread(16, 200), oc] }
}

fn narrow_groups_sizes(random: &mut Random) -> Sizes {
    let dimensions = random.between(1, 3);
    let stride = random.pick(&[1, 1, 1, 2, 2, 3, 5]);
    let dilation = if stride == 1 { random.pick(&[1, 1, 2, 7]) } else { 1 };
    let extents = (0..dimensions).map(|_| {
        let taps = random.spread(1, [1500, 33, 7][dimensions - 1]);
        let window = Window { pad: random.pick(&[0, taps / 2 * dilation]), stride, dilation, output_pad: 0 };
        Extent { image: (taps - 1) * dilation + random.spread(1, [3000, 90, 24][dimensions - 1]), taps, window }
    });
    let extents = extents.collect();
    let channels = [(); 2].map(|()| if random.one_in(3) { random.size(2, 20) } else { 1 });
    Sizes { extents, batch: random.spread(1, 6), groups: random.size(2, 150), channels }
}

fn few_outputs_sizes(random: &mut Random) -> Sizes {
    let extents = (0..random.pick(&[1, 2, 2, 2, 3])).map(|_| {
        let window = Window { pad: random.between(0, 2), dilation: random.pick(&[1, 1, 2]), ..Window::default() };
        Extent { image: random.spread(5, 24), taps: random.between(2, 3), window }
    });
    let extents = extents.collect();
    Sizes {
        extents,
        batch: random.between(1, 3),
        groups: 1,
        channels: [random.pick(&[57, 64, 128]), random.between(1, 4)],
    }
}

fn many_pixels_sizes(random: &mut Random) -> Sizes {
    let (taps, stride) = (random.pick(&[2, 3, 3, 3, 5, 7]), random.pick(&[1, 1, 2]));
    let window = Window { pad: random.between(0, taps / 2), stride, ..Window::default() };
    let extents = [(); 2].map(|()| Extent { image: random.size(20, 220), taps, window });
    let channels = [random.pick(&[3, 3, 8, 16, 24, 40, 72]), random.pick(&[3, 8, 16, 72])];
    Sizes { extents: extents.into(), batch: random.spread(1, 6), groups: 1, channels }
}

fn one_tap_sizes(random: &mut Random) -> Sizes {
    let window = Window { stride: random.pick(&[1, 1, 1, 2]), ..Window::default() };
    let longest = random.pick(&[15, 60, 250]);
    let extents = [(); 2].map(|()| Extent { image: random.between(5, longest), taps: 1, window });
    let channels = [(); 2].map(|()| random.pick(&[3, 8, 8, 20, 64, 72, 136, 264]));
    Sizes { extents: extents.into(), batch: random.spread(1, 9), groups: random.pick(&[1, 1, 1, 2]), channels }
}

fn square_filter_sizes(random: &mut Random) -> Sizes {
    let taps = random.pick(&[3, 5, 5]);
    let extent =
        Extent { image: random.pick(&[14, 16, 27]), taps, window: Window { pad: taps / 2, ..Window::default() } };
    let channels = [random.pick(&[16, 32]), random.pick(&[32, 64])];
    Sizes { extents: vec![extent; 2], batch: random.between(1, 4), groups: 1, channels }
}

fn three_by_three_sizes(random: &mut Random) -> Sizes {
    let window = Window { pad: random.between(0, 1), ..Window::default() };
    let extents = [(); 2].map(|()| Extent { image: random.between(6, 14), taps: 3, window });
    Sizes {
        extents: extents.into(),
        batch: 1,
        groups: 1,
        channels: [(); 2].map(|()| random.pick(&[16, 64, 64, 128, 256])),
    }
}

fn large_filter_sizes(random: &mut Random) -> Sizes {
    let dimensions = random.between(1, 3);
    let extents = (0..dimensions).map(|_| {
        let taps = random.size(1, [3000, 40, 10][dimensions - 1]);
        let stride = random.pick(&[1, taps.div_ceil(4), taps.div_ceil(2), taps, taps + 3]);
        let window =
            Window { pad: random.pick(&[0, taps / 2]), stride, dilation: random.pick(&[1, 1, 1, 2]), output_pad: 0 };
        Extent { image: taps + random.spread(1, [400, 40, 10][dimensions - 1] * stride) - 1, taps, window }
    });
    Sizes {
        extents: extents.collect(),
        batch: random.spread(1, 5),
        groups: random.pick(&[1, 1, 1, 3]),
        channels: [random.pick(&[1, 1, 3, 3, 21]), random.spread(1, 700).min(random.pick(&[1, 700, 700, 700]))],
    }
}

fn few_channels_sizes(random: &mut Random) -> Sizes {
    let width = random.pick(&[1, 2, 4, 8, 16, 24, 32, 48, 64]);
    let (groups, channels, taps) = match random.between(0, 5) {
        0 | 1 => (1, [random.pick(&[1, 3, 3, 4, 6, 8]), random.pick(&[5, 16, 32, 64])], random.pick(&[3, 5, 7])),
        2 => (random.between(1, 3), [8 * random.between(1, 4), 8 * random.between(1, 4)], 3),
        _ => (random.between(2, 2 + 144 / width), [width; 2], random.pick(&[1, 2, 3, 3, 3])),
    };
    let window = Window { pad: random.between(0, taps / 2), stride: random.pick(&[1, 2]), ..Window::default() };
    let extents = (0..random.pick(&[1, 2, 2, 2, 2])).map(|_| Extent { image: random.size(7, 60), taps, window });
    Sizes { extents: extents.collect(), batch: random.spread(1, 12), groups, channels }
}
