//! Device libraries: C++ that this program holds as text, and compiles once into the cache.

use std::fs;

use crate::error::{Error, Result};
use crate::llvm::{Context, FUNCTION, Linkage, Module, TargetMachine};
use crate::toolchain::Toolchain;
use crate::{cache, process};

#[derive(Debug, Hash)]
pub struct Library {
    /// Names and contents. Those that end in `.cpp` are compiled, as one translation unit.
    pub files: &'static [(&'static str, &'static str)],
    pub flags: &'static [&'static str],
}

/// The files of the calling module's `device` folder.
macro_rules! device_files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("device/", $name)))),*] };
}
pub(crate) use device_files;

/// The types that every device library uses, for its list of files.
pub const TYPES: (&str, &str) = ("types.h", include_str!("device/types.h"));

/// Most of AMD's intrinsics and library functions, in terms of the few that `device/primitives.h` lists. It is compiled
/// for AMD's GPUs, so that its functions have the signatures that their callers assume.
const PORTABLE: Library = Library {
    files: device_files!(
        "primitives.h",
        "conversion.cpp",
        "half.cpp",
        "integer.cpp",
        "scalar.cpp",
        "wave.cpp",
        "assembly.cpp"
    ),
    flags: &["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1030"],
};

impl Library {
    /// Not optimised, so that `__builtin_constant_p` sees the caller's arguments.
    pub fn module(&self, toolchain: &Toolchain, context: Context) -> Result<Module> {
        context.parse(&cache::kept(&(self, TYPES, &toolchain.clang), || self.compile(toolchain))?)
    }

    fn compile(&self, toolchain: &Toolchain) -> Result<Vec<u8>> {
        let folder = tempfile::tempdir()?;
        let sources = self.files.iter().filter(|(name, _)| name.ends_with(".cpp"));
        let unit: String = sources.map(|(name, _)| format!("#include \"{name}\"\n")).collect();
        for (name, text) in self.files.iter().copied().chain([TYPES, ("unit.cc", &*unit)]) {
            fs::write(folder.path().join(name), text).map_err(Error::at(folder.path()))?;
        }
        let mut clang = toolchain.clang();
        clang.current_dir(&folder).args([
            "-std=c++20",
            "-O2",
            "-nogpulib",
            "-nostdinc",
            "-fno-exceptions",
            "-fno-builtin",
        ]);
        clang.args([
            "-fconvergent-functions",
            "-fno-math-errno",
            "-ffp-contract=off",
            "-Xclang",
            "-disable-llvm-passes",
        ]);
        process::run(clang.args(self.flags).args(["-emit-llvm", "-c", "unit.cc", "-o", "unit.bc"]))?;
        Ok(fs::read(folder.path().join("unit.bc"))?)
    }
}

/// Links into `module` what it needs of a target's `own` library, and of the portable one where `own` has no such
/// function. Consumes `own`.
pub fn link_with_portable(toolchain: &Toolchain, module: Module, own: Module, machine: TargetMachine) -> Result<()> {
    let portable = PORTABLE.module(toolchain, module.context())?;
    super::translate(portable, machine);
    for function in portable.functions().into_iter().filter(|function| !function.is_declaration()) {
        function.add_attribute(FUNCTION, module.context().attribute("alwaysinline", 0));
        if function.linkage() == Linkage::EXTERNAL {
            function.set_linkage(Linkage::WEAK);
        }
    }
    own.link(portable)?;
    link_needed(module, own, machine)
}

/// Links into `module` the functions of `library` that it needs. Consumes `library`.
pub fn link_needed(module: Module, library: Module, machine: TargetMachine) -> Result<()> {
    library.set_machine(machine);
    for function in library.functions() {
        function.remove_setting("target-cpu");
        function.remove_setting("target-features");
        if !function.is_declaration() && !function.is_local() {
            function.set_linkage(Linkage::LINK_ONCE_ODR);
        }
    }
    module.link(library)
}
