//! The nanoseconds for one of each term of an estimate, in the order of `estimates.rs` and `direct/cost.rs`.
//!
//! They were fitted to the times of 372 random layers and 123 of published networks, on an H200 with a cold L2: least
//! squares on the logarithms, with a Huber loss and more weight on the differences between one layer's plans.
//! Too few f32 layers had few outputs, so those weights are estimates.

use super::choice::Method;

/// The tasks that share a solver's weights.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    F32,
    /// Half types in the shapes that a vendor's kernels are tuned for.
    Regular,
    /// Half types otherwise.
    Half,
}

#[rustfmt::skip]
pub fn weights(method: Method, class: Class) -> &'static [f64] {
    match (method, class) {
        (Method::Direct, Class::F32) => &[
            7200.0, 1730.0, 4650.0, 1720.0, 2.13, 1.95, 0.371, 0.256, 0.38, 25.8, 1.02, 0.0, 11.8, 0.0, 15.2, 18.8,
            1120.0, 23.0, 0.604, 5.4, 2.04, 13.8, 0.7, 88.6, 6.42, 226.0, 150.0, 1.16, 0.972, 4.55, 9.39, 0.0387, 3.07,
            0.188, 0.0159, 0.253, 0.181, 0.758, 2.67,
        ],
        (Method::Direct, _) => &[
            7780.0, 2010.0, 3190.0, 2870.0, 3.5, 0.0905, 0.28, 0.329, 1.22, 11.4, 1.47, 0.0147, 4.44, 13.5, 12.0, 21.8,
            1170.0, 0.0, 0.355, 5.67, 2.98, 3.17, 0.0, 3.43, 7.76, 319.0, 208.0, 0.0988, 0.239, 2.7, 4.07, 0.0326, 2.76,
            0.495, 0.00212, 1.33, 0.944, 0.629, 2.48,
        ],
        (Method::DirectWgmma, _) => &[
            8290.0, 4660.0, 5280.0, 4080.0, 2.68, 0.0204, 0.314, 0.333, 0.366, 10.3, 0.0, 0.0562, 7.93, 26.9, 27.1,
            35.2, 263.0, 32.5, 0.319, 3.07, 3.27, 43.2, 0.21, 3.08, 2.22, 42.2, 855.0, 0.439, 0.97, 6.77, 6.63, 0.0,
            0.963, 0.0208, 0.0138, 1.07, 1.0, 0.0417, 1.68,
        ],
        (Method::Wgmma, Class::F32) => &[12100.0, 0.693, 1.39, 2470.0, 1710.0, 0.0, 9.25, 0.526, 0.534, 0.0724],
        (Method::Wgmma, _) => &[7490.0, 0.497, 0.16, 3610.0, 6780.0, 0.0, 13.9, 0.693, 0.739, 0.0224],
        (Method::WgmmaRepacked, _) => &[6380.0, 2.38, 9.56, 4310.0, 26300.0, 2.72, 0.0, 0.487, 0.0, 0.0],
        (Method::Halo, _) => &[7130.0, 1.62, 0.454, 6920.0, 1460.0, 0.57],
        (Method::Pointwise, _) => &[7800.0, 0.513, 1.41, 0.458, 0.464, 0.562, 0.473],
        (Method::Col2im, Class::F32) => &[21500.0, 0.137, 1.32, 2.35, 0.187, 1.24, 1.29, 9.79],
        (Method::Col2im, _) => &[13500.0, 0.18, 1.14, 0.334, 0.385, 4.39, 1.51, 4.31],
        (Method::FewOutputs, Class::F32) => &[10000.0, 1.0, 1.0, 2.5, 1.0, 2.0, 0.3, 2.0],
        (Method::FewOutputs, _) => &[15700.0, 0.305, 5.14, 1.63, 0.272, 1.97, 0.282, 200.0],
        (Method::Patches, Class::F32) => &[9890.0, 0.509, 5.2, 503.0, 3.11, 0.0, 0.0, 1760.0, 3.38],
        (Method::Patches, Class::Regular) => &[6690.0, 1.07, 1.18, 5990.0, 1.94, 0.0, 0.0, 2950.0, 0.275],
        (Method::Patches, Class::Half) => &[3250.0, 0.476, 3.79, 2690.0, 21.4, 2620.0, 0.451, 991.0, 0.866],
        (Method::Cudnn | Method::CudnnRepacked, Class::F32) => &[
            18800.0, 2.66, 3.88, 0.0, 0.0, 16100.0, 6.12, 0.175, 0.331, 15.2, 1.24, 0.0671,
        ],
        (Method::Cudnn, Class::Regular) => &[
            6830.0, 0.836, 1.17, 9830.0, 4.08, 5620.0, 0.122, 0.0, 0.0, 0.145, 0.22, 0.845,
        ],
        (Method::Cudnn, Class::Half) => &[
            6690.0, 1.03, 2.47, 26100.0, 3.36, 30300.0, 0.394, 0.161, 0.0235, 0.0862, 0.239, 1.07,
        ],
        (Method::CudnnRepacked, Class::Regular) => &[
            6870.0, 1.75, 1.87, 9660.0, 1.55, 2700.0, 0.464, 0.0, 0.0, 0.362, 0.0303, 0.352,
        ],
        (Method::CudnnRepacked, Class::Half) => &[
            10700.0, 0.236, 8.02, 22700.0, 3.71, 1570.0, 0.0501, 0.328, 0.0406, 0.0457, 0.395, 1.1,
        ],
    }
}
