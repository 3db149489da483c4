//! MIOpenDriver's convolutions, and their reference.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction, Geometry, Window, spatial};
use anyroc_core::tensor::{DataType, Layout, Tensor};
use clap::{Parser, ValueEnum};
use num_complex::Complex64;

use super::arrays::{Array, Content, value};
use super::flags::{self, Ignored};
use super::measure::{Case, Expected, Workload, bounded_beta};

/// The defaults are MIOpenDriver's.
#[derive(Parser)]
#[command(rename_all = "snake_case")]
struct Flags {
    #[arg(long, short = '_', default_value_t = 2)]
    spatial_dim: usize,
    #[arg(long, short = 'F', default_value_t = 0, value_parser = 0..=7)]
    forw: i64,
    #[arg(long, short = 'm', default_value = "conv", value_parser = ["conv", "trans", "group", "dw"])]
    mode: String,
    #[arg(long, short = 'z', default_value = "default", value_parser = ["default", "same", "valid"])]
    pad_mode: String,
    #[arg(long, short = 'n', default_value_t = 100)]
    batchsize: u32,
    #[arg(long, short = 'c', default_value_t = 3)]
    in_channels: u32,
    #[arg(long, short = 'k', default_value_t = 32)]
    out_channels: u32,
    #[arg(long, short = 'g', default_value_t = 1)]
    group_count: u32,
    #[arg(long, short = '!', default_value_t = 32)]
    in_d: u32,
    #[arg(long, short = 'H', default_value_t = 32)]
    in_h: u32,
    #[arg(long, short = 'W', default_value_t = 32)]
    in_w: u32,
    #[arg(long, short = '@', default_value_t = 3)]
    fil_d: u32,
    #[arg(long, short = 'y', default_value_t = 3)]
    fil_h: u32,
    #[arg(long, short = 'x', default_value_t = 3)]
    fil_w: u32,
    #[arg(long, short = '$', default_value_t = 0)]
    pad_d: u32,
    #[arg(long, short = 'p', default_value_t = 0)]
    pad_h: u32,
    #[arg(long, short = 'q', default_value_t = 0)]
    pad_w: u32,
    #[arg(long, short = '#', default_value_t = 1)]
    conv_stride_d: u32,
    #[arg(long, short = 'u', default_value_t = 1)]
    conv_stride_h: u32,
    #[arg(long, short = 'v', default_value_t = 1)]
    conv_stride_w: u32,
    #[arg(long, short = '^', default_value_t = 1)]
    dilation_d: u32,
    #[arg(long, short = 'l', default_value_t = 1)]
    dilation_h: u32,
    #[arg(long, short = 'j', default_value_t = 1)]
    dilation_w: u32,
    #[arg(long, short = '%', default_value_t = 0)]
    trans_output_pad_d: u32,
    #[arg(long, short = 'Y', default_value_t = 0)]
    trans_output_pad_h: u32,
    #[arg(long, short = 'X', default_value_t = 0)]
    trans_output_pad_w: u32,
    #[arg(long, short = 'I', ignore_case = true)]
    in_layout: Option<Order>,
    #[arg(long, short = 'f', ignore_case = true)]
    fil_layout: Option<Order>,
    #[arg(long, short = 'O', ignore_case = true)]
    out_layout: Option<Order>,

    // These ask for what anyroc does not have, so only their defaults are taken.
    #[arg(long, short = 'Z', value_parser = ["0"])]
    tensor_vect: Option<String>,
    #[arg(long, short = 'L', value_parser = ["1"])]
    vector_length: Option<String>,
    #[arg(long, short = 'U', value_parser = ["-1"])]
    in_cast_type: Option<String>,
    #[arg(long, short = 'R', value_parser = ["-1"])]
    wei_cast_type: Option<String>,
    #[arg(long, short = 'T', value_parser = ["-1"])]
    out_cast_type: Option<String>,

    // Our own.
    #[arg(long, value_delimiter = ':')]
    in_strides: Vec<usize>,
    #[arg(long, value_delimiter = ':')]
    fil_strides: Vec<usize>,
    #[arg(long, value_delimiter = ':')]
    out_strides: Vec<usize>,
    #[arg(long, value_parser = flags::precision)]
    out_type: Option<DataType>,
    #[arg(long, default_value_t = 1.0, value_parser = flags::finite)]
    alpha: f64,
    #[arg(long, default_value_t = 0.0, value_parser = flags::finite)]
    beta: f64,
    #[arg(long, default_value_t = 0)]
    deterministic: u8,
}

const IGNORED: &Ignored = &[
    ("iter", Some('i')),
    ("verify", Some('V')),
    ("verification_cache", Some('C')),
    ("time", Some('t')),
    ("wall", Some('w')),
    ("search", Some('s')),
    ("solution", Some('S')),
    ("printconv", Some('P')),
    ("dump_output", Some('o')),
    ("in_data", Some('d')),
    ("weights", Some('e')),
    ("dout_data", Some('D')),
    ("bias", Some('b')),
    ("in_bias", Some('a')),
    ("pad_val", Some('r')),
    ("gpualloc", Some('G')),
    ("math_type", Some('M')),
];

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "UPPER")]
enum Order {
    Nchw,
    Nhwc,
    Chwn,
    Ncdhw,
    Ndhwc,
}

fn layout(lens: &[usize], order: Option<Order>, strides: &[usize]) -> Result<Layout> {
    match order {
        _ if !strides.is_empty() => Layout::new(lens, strides),
        None | Some(Order::Nchw | Order::Ncdhw) => Layout::packed(lens),
        Some(Order::Nhwc | Order::Ndhwc) => Layout::channels_last(lens),
        Some(Order::Chwn) => Layout::packed_in_order(lens, (1..lens.len()).chain([0])),
    }
}

impl Flags {
    /// The last `spatial_dim` of a depth, a height and a width.
    fn spatial(&self, all: [u32; 3]) -> Vec<usize> {
        all[3 - self.spatial_dim..].iter().map(|&size| size as usize).collect()
    }

    fn geometry(&self, image: &[usize], filter: &[usize]) -> Result<Geometry> {
        let pads = self.spatial([self.pad_d, self.pad_h, self.pad_w]);
        let strides = self.spatial([self.conv_stride_d, self.conv_stride_h, self.conv_stride_w]);
        let dilations = self.spatial([self.dilation_d, self.dilation_h, self.dilation_w]);
        let output_pads = self.spatial([self.trans_output_pad_d, self.trans_output_pad_h, self.trans_output_pad_w]);
        ensure!(!strides.contains(&0) && !dilations.contains(&0), InvalidValue, "a stride or a dilation is 0");
        let transposed = self.mode == "trans";
        let uses_pad_mode =
            !transposed && [&dilations[..], filter].iter().any(|sizes| sizes.iter().all(|&size| size == 1));
        let window = |dim: usize| {
            let pad = match self.pad_mode.as_str() {
                "same" if uses_pad_mode => {
                    filter[dim].saturating_sub(image[dim].saturating_sub(1) % strides[dim] + 1) / 2
                }
                "valid" if uses_pad_mode => 0,
                _ => pads[dim],
            };
            Window { pad, stride: strides[dim], dilation: dilations[dim], output_pad: output_pads[dim] }
        };
        let (windows, groups) = ((0..self.spatial_dim).map(window).collect(), self.group_count.max(1) as usize);
        Ok(Geometry { windows, groups, transposed, deterministic: self.deterministic != 0, fp16_alt: None })
    }
}

/// MIOpenDriver's `-k` counts all the output channels, but MIOpen's log gives those of one group if the convolution is
/// transposed. A logged line is known by how it ends.
fn output_channels(words: &[String], geometry: &Geometry, given: usize, note: &dyn Fn(String)) -> usize {
    let groups = geometry.groups;
    if !geometry.transposed || groups == 1 || !words.iter().any(|word| word == "-k") {
        return given;
    }
    let ending =
        |words: &[String; 8]| [0, 1, 2, 4, 6].map(|at| words[at].as_str()) == ["-m", "trans", "-g", "-F", "-t"];
    let (all, reading, other) = match words.array_windows().any(ending) || !given.is_multiple_of(groups) {
        true => (given * groups, "those of one group, as in MIOpen's log", given),
        false => (given, "all of them, as in MIOpenDriver", given * groups),
    };
    let hint = if other.is_multiple_of(groups) {
        format!("; for {other}, write --out_channels {other}")
    } else {
        String::new()
    };
    note(format!("{all} output channels, since -k {given} is read as {reading}{hint}"));
    all
}

/// One case for each direction that the flags ask for.
pub fn cases(data_type: DataType, words: &[String], note: &dyn Fn(String)) -> Result<Vec<Box<dyn Workload>>> {
    let flags: Flags = flags::parse(words, IGNORED)?;
    ensure!((2..=3).contains(&flags.spatial_dim), InvalidValue, "--spatial_dim must be 2 or 3");
    let image = flags.spatial([flags.in_d, flags.in_h, flags.in_w]);
    let filter = flags.spatial([flags.fil_d, flags.fil_h, flags.fil_w]);
    let geometry = flags.geometry(&image, &filter)?;
    let ([n, c, k], groups) =
        ([flags.batchsize, flags.in_channels, flags.out_channels].map(|size| size as usize), geometry.groups);
    let k = output_channels(words, &geometry, k, note);
    ensure!(
        c.is_multiple_of(groups) && k.is_multiple_of(groups),
        InvalidValue,
        "{c} and {k} channels do not divide into {groups} groups"
    );

    let channels = if geometry.transposed { [c, k / groups] } else { [k, c / groups] };
    let x = Tensor::new(data_type, layout(&[&[n, c][..], &image].concat(), flags.in_layout, &flags.in_strides)?);
    let w = Tensor::new(data_type, layout(&[&channels[..], &filter].concat(), flags.fil_layout, &flags.fil_strides)?);
    let is_integer = data_type == DataType::I8;
    let y_type = flags.out_type.unwrap_or(if is_integer { DataType::I32 } else { data_type });
    let y = Tensor::new(y_type, layout(&geometry.output_lens(&x, &w)?, flags.out_layout, &flags.out_strides)?);

    let wanted = if flags.forw != 0 {
        flags.forw
    } else if is_integer {
        1
    } else {
        7
    };
    let directions = [(1, Direction::Forward), (2, Direction::BackwardData), (4, Direction::BackwardWeights)];
    let (alpha, beta) = (flags.alpha, flags.beta);
    let problem = |direction| Convolution::new(direction, &geometry, [&x, &w, &y], (alpha, beta) != (1.0, 0.0));
    let directions = directions.into_iter().filter(|(bit, _)| wanted & bit != 0);
    directions.map(|(_, direction)| Ok(case(problem(direction)?, alpha, beta))).collect()
}

fn case(problem: Convolution, alpha: f64, beta: f64) -> Box<dyn Workload> {
    let contents = [Content::Random, Content::Random, if beta == 0.0 { Content::Unwritten } else { Content::Random }];
    let array = |(tensor, content): (&Tensor, _)| Array { data_type: tensor.data_type, len: tensor.span(), content };
    let products = problem.y.elements() as f64 * (problem.w.elements() / problem.w.lens()[0]) as f64;
    let own = problem.clone();
    Box::new(Case {
        arrays: problem.operands().into_iter().zip(contents).map(array).collect(),
        output: 2,
        results: problem.operands()[2].elements(),
        operations: 2.0 * products,
        is_searched: !problem.scaled,
        args: Box::new(move |buffers, is_timed| {
            let beta = bounded_beta(beta.into(), is_timed).re;
            ConvolutionArgs { inputs: [*buffers[0], *buffers[1]], output: buffers[2], alpha, beta }
        }),
        expected: Box::new(move |position| {
            let output = own.operands()[2];
            let index = index_at(output.lens(), position);
            let (offset, sum) = (offset(output, index), Complex64::from(alpha * sum(&own, index)));
            Expected { offset, terms: [sum, beta * value(2, offset, output.data_type)] }
        }),
        problem,
    })
}

fn index_at<const RANK: usize>(lens: &[usize], mut position: usize) -> [usize; RANK] {
    let mut index = [0; RANK];
    for (digit, len) in index.iter_mut().zip(lens).rev() {
        (*digit, position) = (position % len, position / len);
    }
    index
}

fn offset(tensor: &Tensor, index: [usize; 5]) -> usize {
    index.iter().zip(tensor.strides()).map(|(digit, stride)| digit * stride).sum()
}

/// One element of the output, by the definition.
fn sum(problem: &Convolution, [first, second, d, h, w]: [usize; 5]) -> f64 {
    let (inputs, outputs, pixel) = (problem.group_inputs(), problem.group_outputs(), [d, h, w]);
    let all = |along: &dyn Fn(usize, Window) -> Option<usize>, lens: &[usize]| {
        let within = |dim: usize| along(dim, problem.windows[dim]).filter(|&at| at < spatial(lens)[dim]);
        Some([within(0)?, within(1)?, within(2)?])
    };
    let input_at = |output: [usize; 3], tap: [usize; 3]| {
        all(&|dim, it| (output[dim] * it.stride + tap[dim] * it.dilation).checked_sub(it.pad), problem.x.lens())
    };
    let output_at = |input: [usize; 3], tap: [usize; 3]| {
        let reach = |dim: usize, it: Window| (input[dim] + it.pad).checked_sub(tap[dim] * it.dilation);
        all(&|dim, it| reach(dim, it).filter(|at| at % it.stride == 0).map(|at| at / it.stride), problem.y.lens())
    };
    let read = |array: usize, outer: usize, channel: usize, [d, h, w]: [usize; 3]| {
        let tensor = problem.operands()[array];
        value(array, offset(tensor, [outer, channel, d, h, w]), tensor.data_type).re
    };
    let (count, summed) = match problem.direction {
        Direction::Forward => (inputs, problem.filter()),
        Direction::BackwardData => (outputs, problem.filter()),
        Direction::BackwardWeights => (problem.batch(), problem.output_image()),
    };
    let term = |at: usize, other: [usize; 3]| {
        Some(match problem.direction {
            Direction::Forward => {
                read(0, first, second / outputs * inputs + at, input_at(pixel, other)?) * read(1, second, at, other)
            }
            Direction::BackwardData => {
                let channel = second / inputs * outputs + at;
                read(0, first, channel, output_at(pixel, other)?) * read(1, channel, second % inputs, other)
            }
            Direction::BackwardWeights => {
                read(0, at, first, other) * read(1, at, first / outputs * inputs + second, input_at(other, pixel)?)
            }
        })
    };
    let summed = (0..summed.iter().product()).map(|position| index_at(&summed, position));
    summed.flat_map(|other| (0..count).filter_map(move |at| term(at, other))).sum()
}
