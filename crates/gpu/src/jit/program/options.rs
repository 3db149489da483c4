//! hipRTC's options, which are clang's, in the form that each compiler takes.

use anyroc_core::error;
use anyroc_core::error::Result;

use crate::jit::compiler::Target;

const ARCHITECTURE: [&str; 4] = ["--offload-arch", "--gpu-architecture", "--amdgpu-target", "--cuda-gpu-arch"];

/// Options that tune AMD's compiler or its messages, and do not change what a program means.
const WITHOUT_EFFECT: [&str; 14] = [
    "-O",
    "-W",
    "-R",
    "-f",
    "-m",
    "-nogpu",
    "-pedantic",
    "-save-temps",
    "--save-temps",
    "--rocm-",
    "--hip-",
    "--gpu-max-threads-per-block",
    "--offload-",
    "-xhip",
];

fn names_architecture(option: &str) -> bool {
    ARCHITECTURE.iter().any(|name| option.starts_with(name))
}

pub(super) fn for_hiprtc(options: &[String], target: &Target) -> Vec<String> {
    let is_named = options.iter().any(|option| names_architecture(option));
    options.iter().cloned().chain((!is_named).then(|| format!("--offload-arch={}", target.architecture))).collect()
}

/// The code is always for the current device. An option that is not known here goes to NVRTC, which takes or names it.
pub(super) fn for_nvrtc(options: &[String], target: &Target) -> Result<Vec<String>> {
    let mut translated =
        vec![format!("--gpu-architecture={}", target.architecture), "--device-as-default-execution-space".into()];
    // Programs take any log for a failure, and NVRTC warns of more than clang does.
    if !options.iter().any(|option| ["-Wall", "-Wextra"].contains(&option.as_str())) {
        translated.push("--disable-warnings".into());
    }
    let mut options = options.iter().map(|option| option.trim());
    while let Some(option) = options.next() {
        let mut value = || options.next().ok_or_else(|| error!(InvalidValue, "the option {option} needs a value"));
        let own = match option {
            "-D" | "-U" | "-I" => format!("{option}{}", value()?),
            "-isystem" => format!("-I{}", value()?),
            "-include" => format!("--pre-include={}", value()?),
            "-mllvm" | "-Xclang" | "-x" | "-arch" => value().map(|_| String::new())?,
            _ if ARCHITECTURE.contains(&option) => value().map(|_| String::new())?,
            "-ffast-math" | "-Ofast" => "--use_fast_math".into(),
            "-ffp-contract=off" => "--fmad=false".into(),
            "-fgpu-flush-denormals-to-zero" | "-fcuda-flush-denormals-to-zero" => "--ftz=true".into(),
            "-g" | "-ggdb" | "-gline-tables-only" => "--generate-line-info".into(),
            "-fgpu-rdc" => return Err(error!(InvalidValue, "-fgpu-rdc makes AMD's bitcode, which NVRTC cannot")),
            _ if option.starts_with("-std=") || option.starts_with("--std=") => option.replace("gnu++", "c++"),
            _ if option == "-w" || names_architecture(option) || option.starts_with("-arch=") => continue,
            _ if WITHOUT_EFFECT.iter().any(|start| option.starts_with(start)) => continue,
            _ => option.into(),
        };
        if !own.is_empty() && !translated.contains(&own) {
            translated.push(own);
        }
    }
    Ok(translated)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::Dialect;

    fn translated(line: &str) -> Result<String> {
        let target = Target { dialect: Dialect::Cuda, architecture: "sm_80".into(), wave_size: 32 };
        let options: Vec<_> = line.split(' ').map(String::from).collect();
        for_nvrtc(&options, &target).map(|options| options[2..].join(" "))
    }

    #[test]
    fn amds_options_become_nvrtcs() {
        let line = "-O3 --offload-arch=gfx90a:xnack- -D N=4 -mllvm -amdgpu-x=1 -std=gnu++20 -ffast-math -Wall -Iinc";
        assert_eq!(translated(line).unwrap(), "-DN=4 -std=c++20 --use_fast_math -Iinc");
        assert_eq!(translated("-w --maxrregcount=32").unwrap(), "--disable-warnings --maxrregcount=32");
        assert!(translated("-fgpu-rdc").is_err() && translated("-D").is_err());
    }
}
