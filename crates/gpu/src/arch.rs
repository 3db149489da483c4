//! What each GPU architecture can do. Planners ask this table, and never test an architecture's name.

use anyroc_core::tensor::DataType;

/// The 32-bit registers of an SM, or of a CU as far as the planners count them.
pub const SM_REGISTERS: usize = 64 << 10;

/// The warp-level matrix instructions that `tile/mma.h` uses: NVIDIA's, CDNA's or RDNA's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TensorCores {
    MmaSync,
    Mfma,
    Wmma,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Arch {
    pub tensor_cores: Option<TensorCores>,
    /// Whether the matrix instructions flush subnormal f16 inputs to 0.
    pub flushes_f16: bool,
    /// The 8-bit floats that the matrix instructions take.
    pub float8: Option<[DataType; 2]>,
    /// Whether six bf16 products take the tensor cores about as long as one f32 FMA takes. On graphics chips it is longer.
    pub fast_bf16x3: bool,
    pub wgmma: bool,
    /// Programmatic dependent launch.
    pub dependent_launch: bool,
}

impl Arch {
    /// `name` is the compiler's, such as `sm_90a` or `gfx942`.
    pub fn of(name: &str, wave_size: usize) -> Self {
        let sm_version = name.strip_prefix("sm_").and_then(|number| number.trim_end_matches('a').parse::<u32>().ok());
        let has_ocp = sm_version >= Some(89) || name.starts_with("gfx95") || name.starts_with("gfx120");
        let fnuz = name.starts_with("gfx94").then_some([DataType::F8, DataType::Bf8]);
        let float8 = has_ocp.then_some([DataType::E4M3, DataType::E5M2]).or(fnuz);
        let fast_bf16x3 = matches!(sm_version, Some(80 | 90..110));
        let with = |tensor_cores| Self { tensor_cores: Some(tensor_cores), float8, fast_bf16x3, ..Self::default() };
        match (name, sm_version) {
            ("sm_90a", _) => Self { wgmma: true, dependent_launch: true, ..with(TensorCores::MmaSync) },
            (_, Some(90..)) => Self { dependent_launch: true, ..with(TensorCores::MmaSync) },
            (_, Some(80..)) => with(TensorCores::MmaSync),
            ("gfx90a", _) => Self { flushes_f16: true, ..with(TensorCores::Mfma) },
            _ if name.starts_with("gfx94") || name.starts_with("gfx95") => with(TensorCores::Mfma),
            _ if (name.starts_with("gfx11") || name.starts_with("gfx120")) && wave_size == 32 => {
                with(TensorCores::Wmma)
            }
            _ => Self::default(),
        }
    }
}

#[test]
fn each_architecture_has_its_own_capabilities() {
    let names = "sm_75 sm_80 sm_89 sm_90a sm_100 sm_120 gfx908 gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201 gfx1250";
    let having =
        |test: fn(Arch) -> bool| Vec::from_iter(names.split(' ').filter(|name| test(Arch::of(name, 32)))).join(" ");
    assert_eq!(having(|arch| arch.tensor_cores == Some(TensorCores::MmaSync)), "sm_80 sm_89 sm_90a sm_100 sm_120");
    assert_eq!(having(|arch| arch.tensor_cores == Some(TensorCores::Mfma)), "gfx90a gfx942 gfx950");
    assert_eq!(having(|arch| arch.tensor_cores == Some(TensorCores::Wmma)), "gfx1100 gfx1201");
    assert_eq!(having(|arch| arch.flushes_f16), "gfx90a");
    assert_eq!(having(|arch| arch.float8 == Some([DataType::F8, DataType::Bf8])), "gfx942");
    assert_eq!(having(|arch| arch.float8.is_some()), "sm_89 sm_90a sm_100 sm_120 gfx942 gfx950 gfx1201");
    assert_eq!(having(|arch| arch.fast_bf16x3), "sm_80 sm_90a sm_100");
    assert_eq!(having(|arch| arch.wgmma), "sm_90a");
    assert_eq!(having(|arch| arch.dependent_launch), "sm_90a sm_100 sm_120");
    assert_eq!(Arch::of("gfx1100", 64), Arch::default());
}
