//! The pinned packages. To move one, change its file, size and checksums together.

use anyroc_hipcc::toolchain::Part;

pub enum Origin {
    CondaForge,
    /// Debian's archive drops a version once it has a newer one. Its snapshots keep each file under its SHA-1.
    Debian {
        sha1: &'static str,
    },
}

pub struct Package {
    pub part: Part,
    pub origin: Origin,
    /// Within its archive.
    pub path: &'static str,
    pub bytes: u64,
    pub sha256: &'static str,
    /// The start of the paths to take, and what takes its place in the toolchain's folder.
    pub contents: &'static [(&'static str, &'static str)],
}

impl Package {
    /// In the order to try them.
    pub fn addresses(&self) -> Vec<String> {
        let at = |setting, default: &str| {
            let mirror = std::env::var(setting).ok().filter(|mirror| !mirror.is_empty());
            (mirror.is_some(), format!("{}/{}", mirror.as_deref().unwrap_or(default).trim_end_matches('/'), self.path))
        };
        match self.origin {
            Origin::CondaForge => vec![at("ANYROC_CONDA_MIRROR", "https://conda.anaconda.org/conda-forge").1],
            Origin::Debian { sha1 } => match at("ANYROC_DEBIAN_MIRROR", "http://deb.debian.org/debian") {
                (true, mirror) => vec![mirror],
                (false, archive) => vec![archive, format!("https://snapshot.debian.org/file/{sha1}")],
            },
        }
    }

    pub fn file_name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }
}

/// Paths that stay as they are.
macro_rules! same {
    ($($start:literal),*) => { &[$(($start, $start)),*] };
}

const fn conda(
    part: Part,
    path: &'static str,
    bytes: u64,
    sha256: &'static str,
    contents: &'static [(&'static str, &'static str)],
) -> Package {
    Package { part, origin: Origin::CondaForge, path, bytes, sha256, contents }
}

const HEADERS: &[(&str, &str)] = &[("usr/include/", "include/")];

// Clang's are for x86-64. No library keeps its `.so` link, or programs would be linked against it.
pub const PACKAGES: &[Package] = &[
    conda(
        Part::Clang,
        "linux-64/libllvm22-22.1.8-h474f4eb_3.conda",
        44629067,
        "135b8b9bfed6a20cdbda657ddb4584d483203eb0e4c29e448a60d4bcc762f391",
        same!["lib/libLLVM.so.22"],
    ),
    conda(
        Part::Clang,
        "linux-64/libclang-cpp22.1-22.1.5-default_h99862b1_1.conda",
        21678235,
        "20319f075f7dc77270ec9a1696c5264b4ea06788105a1dd592a37bf0d544bfc7",
        same!["lib/libclang-cpp.so.22"],
    ),
    conda(
        Part::Clang,
        "linux-64/lld-22.1.6-hef48ded_0.conda",
        12514660,
        "9d70f486ee21c56f3ee8eea86e9edc92c12da4ea216d6ea88a2161092336e5bd",
        same!["bin/lld", "bin/ld.lld"],
    ),
    conda(
        Part::Clang,
        "linux-64/compiler-rt22-22.1.5-hb700be7_1.conda",
        114469,
        "4ea96f38ef8a83678a3db8298d78b19b55e6e68a25a176fc91c7fc53cc8b9733",
        same!["lib/clang/"],
    ),
    conda(
        Part::Clang,
        "noarch/compiler-rt22_linux-64-22.1.5-hffcefe0_1.conda",
        47804643,
        "883cdcc5741870e04a4537617b32996fac28853ef006de127b25c44d5ec7bda4",
        same!["lib/clang/"],
    ),
    conda(
        Part::Clang,
        "linux-64/llvm-openmp-22.1.8-h3206bd6_1.conda",
        6112252,
        "cf74ea3b6c8f0c01ae3cea10ff9451e4475eb39ee99a2c0f1f1627630ef888e5",
        &[("include/omp.h", "include/omp.h"), ("lib/libomp.so", "lib/openmp/libomp.so")],
    ),
    conda(
        Part::Clang,
        "linux-64/libstdcxx-16.2.0-h934c35e_7.conda",
        6615436,
        "fa7018298629fc429971fffd6ecba3d27a7b02e4e890d6a93ea01ffebe8cb745",
        same!["lib/libstdc++.so.6"],
    ),
    conda(
        Part::Clang,
        "linux-64/libgcc-16.2.0-ha9f2e26_7.conda",
        1058444,
        "e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea",
        same!["lib/libgcc_s.so.1"],
    ),
    conda(
        Part::Clang,
        "linux-64/libxml2-16-2.15.4-hf3af7cc_1.conda",
        569062,
        "d1906463070c21f3215cd5de93164f31c44d5bac6ae9b5d8f5adf42b1e304039",
        same!["lib/libxml2.so.16"],
    ),
    conda(
        Part::Clang,
        "linux-64/icu-78.3-py310h44b86e0_2.conda",
        14459115,
        "9f07834f0c546ab14d885ce0366285f61f44e326c0edd1fc63b8294e113ae432",
        same!["lib/libicuuc.so.78", "lib/libicudata.so.78"],
    ),
    conda(
        Part::Clang,
        "linux-64/libiconv-1.18-h0cb94f2_3.conda",
        789471,
        "f943117edb9cd4d9c61cc972eee5a34291dc55ea7a6e9e38da104995841cbcb6",
        same!["lib/libiconv.so.2"],
    ),
    conda(
        Part::Clang,
        "linux-64/libzlib-1.3.2-h25fd6f3_3.conda",
        63713,
        "eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736",
        same!["lib/libz.so.1"],
    ),
    conda(
        Part::Clang,
        "linux-64/zstd-1.5.7-hb78ec9c_7.conda",
        601301,
        "47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60",
        same!["lib/libzstd.so.1"],
    ),
    conda(
        Part::Clang,
        "linux-64/clang-22-22.1.5-default_h99862b1_1.conda",
        835079,
        "6fea7d67429866945f56bcaa9a7e640430deb2484645519a7ff027cce703de0c",
        same!["bin/clang-22", "lib/clang/"],
    ),
    conda(
        Part::Libdevice,
        "linux-64/cuda-nvvm-tools-13.2.51-h4bc722e_0.conda",
        25988523,
        "da5fd2dc57df2047215ff76f295685b1e1e586a46c2e46214120458cee18ee80",
        same!["nvvm/libdevice/"],
    ),
    Package {
        part: Part::HipHeaders,
        origin: Origin::Debian { sha1: "dee781b26be6f3aa9d4acb5cb016c51c4f8aaa46" },
        path: "pool/main/r/rocm-hipamd/libamdhip64-dev_7.2.4-1~exp2_amd64.deb",
        bytes: 262944,
        sha256: "28ae316c5be2d33b53fae8f2151e76a758f84aa3493abafeaef935e49cc5ba07",
        contents: HEADERS,
    },
    Package {
        part: Part::Primitives,
        origin: Origin::Debian { sha1: "327b06453efc56de7a7d8fbadf7757a83395b132" },
        path: "pool/main/r/rocprim/librocprim-dev_7.2.4-1~exp1_all.deb",
        bytes: 325812,
        sha256: "648c0803bf8c9813a9d8cb35313b05aa0b4395e447ddffcc1d75c4abb76dcdf3",
        contents: HEADERS,
    },
    Package {
        part: Part::Primitives,
        origin: Origin::Debian { sha1: "42b362c70bab5c089da3a8d4b79a794c11aed6e4" },
        path: "pool/main/h/hipcub/libhipcub-dev_7.2.4-1~exp1_all.deb",
        bytes: 101140,
        sha256: "a32723c857d3e7d1ac7efcb20cd9405f3f6bb52ed9e63b2515eb3a17d868c341",
        contents: HEADERS,
    },
    Package {
        part: Part::Primitives,
        origin: Origin::Debian { sha1: "5697d0f9b34eec66299efe57118efdbc46edc64f" },
        path: "pool/main/r/rocthrust/librocthrust-dev_7.2.4-1~exp1_all.deb",
        bytes: 417836,
        sha256: "400afb0f869891dd527e5b16f59fc6aeb68182a3aa3da603f4f78f0e7c9d8c70",
        contents: HEADERS,
    },
    Package {
        part: Part::AmdLibraries,
        origin: Origin::Debian { sha1: "69243bff61b3e3808c11694a062825fe2692d430" },
        path: "pool/main/r/rocm-llvm/rocm-device-libs-22_7.2.4+dfsg-1~exp1_amd64.deb",
        bytes: 479556,
        sha256: "24b439be7c151ff67bc1f4f4f42a7c4047b3e6fd7905b9e6df89c0fa5dea8031",
        contents: &[("usr/lib/llvm-22/lib/clang/22/amdgcn/", "amdgcn/")],
    },
];
