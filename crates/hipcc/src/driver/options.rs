//! The command line: AMD's `hipcc` takes clang's options and a few of its own.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::retarget::CodeOptions;

/// The last step that is asked for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Preprocess,
    Syntax,
    /// `--genco`: the fat binary alone.
    Bundle,
    Assembly,
    Object,
    StaticLibrary,
    #[default]
    Link,
}

impl Stage {
    /// The option that takes a compiler as far as it can go towards this stage without linking.
    pub fn option(self) -> &'static str {
        match self {
            Self::Preprocess => "-E",
            Self::Syntax => "-fsyntax-only",
            Self::Assembly => "-S",
            _ => "-c",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
}

/// A file to compile or link, or an option whose place among them matters.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Input {
    /// With its language as `-x` names it, where the suffix does not say.
    Source(PathBuf, Option<String>),
    Linker(OsString),
}

#[derive(Debug, Default)]
pub struct Options {
    pub stage: Stage,
    pub output: Option<PathBuf>,
    pub inputs: Vec<Input>,
    /// For every run of clang.
    pub common: Vec<OsString>,
    /// For the host pass and the link.
    pub host: Vec<OsString>,
    /// `-MD` and its relatives.
    pub dependencies: Vec<OsString>,
    /// For every device pass, and for clang's host pass, but for no other compiler.
    pub hip: Vec<OsString>,
    /// For AMD's own code.
    pub amd: Vec<OsString>,
    pub architectures: Vec<String>,
    pub only: Option<Side>,
    pub code: CodeOptions,
    pub has_optimization: bool,
    /// `-fgpu-rdc`.
    pub is_relocatable: bool,
    pub saves_temporaries: bool,
    pub is_verbose: bool,
}

/// The options whose value may be the next argument, apart from those that `parse` names.
const WITH_VALUE: [&str; 28] = [
    "-B",
    "-D",
    "-F",
    "-I",
    "-U",
    "-Xarch_host",
    "-Xassembler",
    "-Xclang",
    "-Xpreprocessor",
    "--config",
    "--include",
    "--param",
    "--sysroot",
    "-arch",
    "-cxx-isystem",
    "-idirafter",
    "-imacros",
    "-include",
    "-include-pch",
    "-iprefix",
    "-iquote",
    "-isysroot",
    "-isystem",
    "-isystem-after",
    "-ivfsoverlay",
    "-iwithprefix",
    "-resource-dir",
    "-target",
];
const LINKER_WITH_VALUE: [&str; 8] = ["-L", "-T", "-Xlinker", "-e", "-l", "-rpath", "-u", "-z"];
/// Prefixes of the options that choose what anyroc chooses itself.
const IGNORED: [&str; 8] = [
    "--driver-mode",
    "--hip-",
    "--no-offload-",
    "--offload-",
    "--rocm-",
    "-nogpuinc",
    "-nohipwrapperinc",
    "-parallel-jobs",
];
const FOR_AMD: [&str; 11] = [
    "-Rpass-analysis=kernel-resource-usage",
    "-mamdgpu-",
    "-mcode-object-version",
    "-mcumode",
    "-mno-amdgpu-",
    "-mno-cumode",
    "-mno-wavefrontsize64",
    "-mprintf-kind",
    "-mtgsplit",
    "-munsafe-fp-atomics",
    "-mwavefrontsize64",
];
const FOR_HIP: [&str; 7] = ["--gpu-", "-fcuda-", "-fgpu-", "-fhip-", "-fno-cuda-", "-fno-gpu-", "-fno-hip-"];
const FOR_HOST: [&str; 14] = [
    "--coverage",
    "--serialize-diagnostics",
    "-fcf-protection",
    "-fcoverage-",
    "-flto",
    "-fno-sanitize",
    "-fprofile-",
    "-fsanitize",
    "-fstack-",
    "-ftest-coverage",
    "-ftime-trace",
    "-gsplit-dwarf",
    "-gz",
    "-pg",
];
const CXX_SUFFIXES: [&str; 10] = ["C", "C++", "CC", "CPP", "CXX", "c++", "cc", "cp", "cpp", "cxx"];
const ARCHITECTURE: [&str; 4] = ["--offload-arch=", "--amdgpu-target=", "-amdgpu-target=", "--cuda-gpu-arch="];

impl Options {
    /// Unlike `clang++`, `hipcc` takes a C++ file for HIP, and optimises unless it is told otherwise.
    pub fn parse(arguments: Vec<OsString>, is_hipcc: bool) -> Result<Self> {
        let (mut options, mut language, mut arguments) = (Self::default(), None, arguments.into_iter());
        options.code.optimization = if is_hipcc { 3 } else { 0 };
        while let Some(argument) = arguments.next() {
            let text = argument.to_string_lossy().into_owned();
            let mut value = || arguments.next().ok_or_else(|| format!("{text} needs a value"));
            let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
            let mut stop_at = |stage| options.stage = options.stage.min(stage);
            match &*text {
                "-E" => stop_at(Stage::Preprocess),
                "-fsyntax-only" => stop_at(Stage::Syntax),
                "--genco" => stop_at(Stage::Bundle),
                "-S" => stop_at(Stage::Assembly),
                "-c" => stop_at(Stage::Object),
                "--emit-static-lib" => stop_at(Stage::StaticLibrary),
                "-M" | "-MM" => {
                    stop_at(Stage::Preprocess);
                    options.dependencies.push(argument);
                }
                "-MF" | "-MT" | "-MQ" | "-MJ" => options.dependencies.extend([argument, value()?]),
                _ if starts(&["-M", "-Wp,-M"]) => options.dependencies.push(argument),

                "-o" | "--output" => options.output = Some(value()?.into()),
                _ if starts(&["-o"]) => options.output = Some(text[2..].into()),
                "-x" => language = Some(value()?.to_string_lossy().into_owned()),
                _ if starts(&["-x"]) => language = Some(text[2..].to_owned()),

                "--cuda-host-only" | "--offload-host-only" => options.only = Some(Side::Host),
                "--cuda-device-only" | "--offload-device-only" => options.only = Some(Side::Device),
                "-fgpu-rdc" | "-fno-gpu-rdc" => options.is_relocatable = text == "-fgpu-rdc",
                "--offload-arch" => options.add_architectures(&value()?.to_string_lossy()),
                _ if starts(&ARCHITECTURE) => {
                    options.add_architectures(text.split_once('=').map_or("", |(_, list)| list))
                }
                _ if starts(&["-save-temps", "--save-temps"]) => options.saves_temporaries = true,
                "-use_fast_math" | "--use_fast_math" => options.common.push("-DHIP_FAST_MATH".into()),
                "-v" | "--verbose" => options.is_verbose = true,

                "-mllvm" | "-Xoffload-linker" => options.amd.extend([argument, value()?]),
                "-Xarch_device" => options.hip.extend([argument, value()?]),
                _ if WITH_VALUE.contains(&&*text) => options.common.extend([argument, value()?]),
                _ if LINKER_WITH_VALUE.contains(&&*text) => {
                    options.inputs.extend([argument, value()?].map(Input::Linker))
                }
                _ if starts(&["-l", "-L", "-Wl,"]) => options.inputs.push(Input::Linker(argument)),
                _ if starts(&IGNORED) => {}
                _ if starts(&FOR_AMD) => {
                    options.note(&text);
                    options.amd.push(argument);
                }
                _ if starts(&FOR_HIP) => options.hip.push(argument),
                _ if text.len() > 1 && starts(&["-"]) => {
                    options.note(&text);
                    if starts(&FOR_HOST) { &mut options.host } else { &mut options.common }.push(argument);
                }
                _ => options.inputs.push(input(argument, language.as_deref(), is_hipcc)),
            }
        }
        Ok(options)
    }

    fn add_architectures(&mut self, list: &str) {
        for name in list.split([',', ';', ' ']).filter(|name| !name.is_empty()) {
            if !self.architectures.iter().any(|known| known == name) {
                self.architectures.push(name.to_owned());
            }
        }
    }

    /// Reads what one of clang's options means for retargeted code.
    fn note(&mut self, option: &str) {
        if let Some(level) = option.strip_prefix("-O") {
            self.has_optimization = true;
            self.code.optimization = match level {
                "" | "g" => 1,
                "s" | "z" => 2,
                _ => level.parse().unwrap_or(3).min(3),
            };
        } else if let Some(list) = option.strip_prefix("-fsanitize=") {
            self.code.sanitize_address |= list.split(',').any(|name| name == "address");
        } else if let Some(list) = option.strip_prefix("-fno-sanitize=") {
            self.code.sanitize_address &= !list.split(',').any(|name| name == "address" || name == "all");
        } else if let Some(kind) = option.strip_prefix("-mprintf-kind=") {
            self.code.buffers_printf = kind == "buffered";
        } else if let Some(kind) = option.strip_prefix("-g") {
            let is_level = ["gdb", "dwarf", "line-tables"].iter().any(|name| kind.starts_with(name)) || kind.len() <= 1;
            if is_level && kind != "z" {
                self.code.debug = !kind.ends_with('0');
            }
        }
    }

    pub fn sources(&self) -> impl Iterator<Item = (&Path, Option<&str>)> {
        self.inputs.iter().filter_map(|input| match input {
            Input::Source(path, language) => Some((path.as_path(), language.as_deref())),
            Input::Linker(_) => None,
        })
    }

    /// Whether there is anything to work on, rather than a question such as `--version`.
    pub fn has_files(&self) -> bool {
        self.inputs
            .iter()
            .any(|input| !matches!(input, Input::Linker(item) if item.as_encoded_bytes().starts_with(b"-")))
    }

    pub fn has(&self, option: &str) -> bool {
        self.common
            .iter()
            .chain(&self.dependencies)
            .any(|given| given.as_encoded_bytes().starts_with(option.as_bytes()))
    }
}

fn input(file: OsString, language: Option<&str>, is_hipcc: bool) -> Input {
    let suffix = Path::new(&file).extension().and_then(|suffix| suffix.to_str()).unwrap_or_default();
    let is_versioned_library = suffix.parse::<u32>().is_ok() && file.to_string_lossy().contains(".so.");
    let language = match (language.filter(|&language| language != "none"), suffix) {
        // Makefiles put `-x hip` among the flags that they also link with.
        (_, "o" | "a" | "so") => return Input::Linker(file),
        _ if is_versioned_library => return Input::Linker(file),
        (Some(language), _) => Some(language),
        (None, "hip" | "HIP" | "cu" | "CU") => Some("hip"),
        (None, _) if CXX_SUFFIXES.contains(&suffix) => is_hipcc.then_some("hip"),
        (None, "c") if is_hipcc => Some("c"),
        (None, "c" | "i" | "ii" | "s" | "S" | "ll" | "bc" | "h" | "hpp") => None,
        (None, _) if file == "-" => None,
        (None, _) => return Input::Linker(file),
    };
    Input::Source(file.into(), language.map(str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Options {
        Options::parse(line.split(' ').map(OsString::from).collect(), true).unwrap()
    }

    #[test]
    fn values_are_not_taken_for_inputs_and_libraries_keep_their_places() {
        let options = parse("-include a.cpp -MT b.cpp -l m c.cpp -x c d.cpp e.so.1 -x none -lz -mllvm -f -oout");
        let source = |name: &str, language: &str| Input::Source(name.into(), Some(language.to_owned()));
        let linker = |item: &str| Input::Linker(item.into());
        let expected =
            [linker("-l"), linker("m"), source("c.cpp", "hip"), source("d.cpp", "c"), linker("e.so.1"), linker("-lz")];
        assert_eq!(options.inputs, expected);
        assert_eq!(options.amd, ["-mllvm", "-f"]);
        assert_eq!(options.output, Some("out".into()));
    }

    #[test]
    fn the_last_setting_wins_and_the_earliest_stage() {
        let options = parse(
            "-O3 -g -O1 -g0 -fsanitize=undefined,address -E -c --offload-arch=gfx90a,gfx942 --offload-arch=gfx90a",
        );
        assert_eq!(options.code, CodeOptions { optimization: 1, sanitize_address: true, ..CodeOptions::default() });
        assert_eq!(options.stage, Stage::Preprocess);
        assert_eq!(options.architectures, ["gfx90a", "gfx942"]);
        assert!(Options::parse(vec!["-o".into()], true).is_err());
    }
}
