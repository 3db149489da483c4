//! Which of ROCm's libraries a C or C++ symbol belongs to.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Library {
    /// With hipRTC.
    Hip,
    Miopen,
    Rocblas,
    Hipblas,
    HipblasLt,
}

impl Library {
    /// Those that anyroc can stand in for on an AMD GPU, with their file names up to the first dot.
    pub const ABOVE_HIP: [(Self, &str); 4] = [
        (Self::Miopen, "libMIOpen"),
        (Self::Rocblas, "librocblas"),
        (Self::Hipblas, "libhipblas"),
        (Self::HipblasLt, "libhipblaslt"),
    ];

    /// Other libraries' names, such as `hipfftPlan1d`, go on in lower case.
    pub fn of(symbol: &str) -> Option<Self> {
        let name = source_name(symbol);
        let name = name.trim_start_matches("anyroc").trim_start_matches('_');
        let is_after = |prefix| {
            name.strip_prefix(prefix)
                .is_some_and(|rest: &str| rest.starts_with(char::is_uppercase) || rest.starts_with("::"))
        };
        Some(match () {
            () if is_after("hipblasLt") || name.starts_with("hipblaslt") => Self::HipblasLt,
            () if is_after("hipblas") => Self::Hipblas,
            () if is_after("hip") || is_after("hiprtc") || is_after("hip_impl") => Self::Hip,
            () if is_after("miopen") => Self::Miopen,
            () if name.starts_with("rocblas_") => Self::Rocblas,
            () => return None,
        })
    }
}

/// A symbol as its source names it, without the template arguments and parameters that C++ mangles into it.
pub fn source_name(symbol: &str) -> String {
    let Some(mangled) = symbol.strip_prefix("_Z") else { return symbol.into() };
    // Capitals mark a nested name, a constant method, a class's tables or a thread's variable.
    let mut rest = mangled.trim_start_matches(char::is_uppercase);
    let (is_nested, mut parts) = (mangled[..mangled.len() - rest.len()].contains('N'), Vec::new());
    while parts.is_empty() || is_nested {
        let after_length = rest.trim_start_matches(|mark: char| mark.is_ascii_digit());
        let length = rest[..rest.len() - after_length.len()].parse().ok();
        let Some((part, next)) = length.and_then(|length| after_length.split_at_checked(length)) else { break };
        parts.push(part);
        rest = next;
    }
    parts.join("::")
}

#[test]
fn symbols_are_named_and_placed() {
    for (symbol, name, library) in [
        ("__hipRegisterFatBinary", "__hipRegisterFatBinary", Some(Library::Hip)),
        ("_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjm", "hipExtModuleLaunchKernel", Some(Library::Hip)),
        (
            "_Z30rocblas_internal_gemm_templateIfE15rocblas_status_",
            "rocblas_internal_gemm_template",
            Some(Library::Rocblas),
        ),
        ("_ZN15_rocblas_handle16device_allocatorEm", "_rocblas_handle::device_allocator", Some(Library::Rocblas)),
        ("_ZTV24rocblas_internal_ostream", "rocblas_internal_ostream", Some(Library::Rocblas)),
        ("_ZNK6miopen6Handle6FinishEv", "miopen::Handle::Finish", Some(Library::Miopen)),
        ("_ZN13hipblaslt_ext4Gemm3runEv", "hipblaslt_ext::Gemm::run", Some(Library::HipblasLt)),
        ("hipblasLtMatmul", "hipblasLtMatmul", Some(Library::HipblasLt)),
        ("hipblasSgemm", "hipblasSgemm", Some(Library::Hipblas)),
        ("hipfftPlan1d", "hipfftPlan1d", None),
        ("_Z3useP15_rocblas_handle", "use", None),
        ("_Z99x", "", None),
    ] {
        assert_eq!((&*source_name(symbol), Library::of(symbol)), (name, library));
    }
}
