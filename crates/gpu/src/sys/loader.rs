//! Finding and opening a shared library, and filling a table from it.

use std::cmp::Reverse;
use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyroc_core::config::CONFIG;
use anyroc_core::error::{ErrorKind, Result};
use anyroc_core::{ensure, error, log};
use libloading::os::unix::{self, RTLD_LAZY, RTLD_LOCAL, RTLD_NOW};

/// What each of our jump libraries exports. They carry ROCm's sonames, so nothing else tells them from AMD's own.
pub const JUMP_MARKER: &str = "anyroc_jump_library";

/// An open vendor library. It is never closed, so its functions stay valid.
#[derive(Clone)]
pub struct Library {
    library: &'static unix::Library,
    /// A bare name if the system's loader found it.
    pub path: PathBuf,
    /// Whether the process had it before we asked.
    pub was_loaded: bool,
}

impl Library {
    /// Opens the first of `names` that the process already has, so that a framework's copy is shared. Failing that it
    /// tries the `chosen` folders, the loader's own path and then the `usual` folders. Our jump libraries are passed over.
    pub fn find(names: &[String], chosen: &[PathBuf], usual: impl FnOnce() -> Vec<PathBuf>) -> Result<Self> {
        let mut broken = None;
        let mut search = |folders: &[PathBuf], flags| {
            let mut paths = folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name)));
            paths.find_map(|path| match Self::open_with(&path, flags) {
                Ok(library) => Some(library),
                Err(error) => {
                    let is_broken = error.kind() == ErrorKind::Unsupported && path.is_absolute() && path.exists();
                    broken = broken.take().or(is_broken.then_some(error));
                    None
                }
            })
        };
        let by_name = [PathBuf::new()];
        let found = search(&by_name, libc::RTLD_NOLOAD)
            .or_else(|| search(chosen, 0))
            .or_else(|| search(&by_name, 0))
            .or_else(|| search(&usual(), 0));
        found.ok_or_else(|| broken.unwrap_or_else(|| error!(NoDevice, "{} was not found", names.join(" or "))))
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::open_with(path, 0)
    }

    pub fn loaded(name: &str) -> Option<Self> {
        Self::open_with(Path::new(name), libc::RTLD_NOLOAD).ok()
    }

    fn open_with(path: &Path, flags: libc::c_int) -> Result<Self> {
        // SAFETY: only vendor libraries are named, and their initialisers may run in any process.
        let opened = unsafe { unix::Library::open(Some(path), RTLD_NOW | RTLD_LOCAL | flags) };
        let library = opened.map_err(|error| {
            let reason = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
            error!(Unsupported, "{} does not load: {reason}", path.display())
        })?;
        // Returning closes it again, so that no vendor library binds to it later.
        ensure!(!is_marked(&library), NoDevice, "{} is one of anyroc's own jump libraries", path.display());
        log::info(format_args!("opened {}", path.display()));
        Ok(Self {
            library: Box::leak(Box::new(library)),
            path: path.into(),
            was_loaded: flags & libc::RTLD_NOLOAD != 0,
        })
    }

    /// The file in which the system's loader found `function`.
    pub fn file_of(&self, function: &str) -> Option<PathBuf> {
        // SAFETY: the address is only looked up, and a file's name lives as long as its library.
        unsafe {
            let address = self.function::<*const c_void>(function).ok()?;
            let mut info: libc::Dl_info = std::mem::zeroed();
            let found = libc::dladdr(address, &mut info) != 0 && !info.dli_fname.is_null();
            found.then(|| OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()).into())
        }
    }

    /// # Safety
    /// `F` must be the function's type.
    pub unsafe fn function<F: Copy>(&self, name: &str) -> Result<F> {
        // SAFETY: the caller vouches for the type, and the library is never closed.
        let symbol = unsafe { self.library.get::<F>(name) };
        symbol
            .map(|symbol| *symbol)
            .map_err(|_| error!(Unsupported, "{} is too old: it has no {name}", self.path.display()))
    }
}

/// Whether the process has one of our jump libraries under this soname.
pub fn is_jump_library_loaded(soname: &str) -> bool {
    // SAFETY: with this flag nothing is loaded, so no initialiser runs.
    let loaded = unsafe { unix::Library::open(Some(soname), RTLD_LAZY | RTLD_LOCAL | libc::RTLD_NOLOAD) };
    loaded.is_ok_and(|library| is_marked(&library))
}

/// The search covers what the library depends on, so one that is bound to a jump library counts too.
fn is_marked(library: &unix::Library) -> bool {
    // SAFETY: the symbol is not used.
    unsafe { library.get::<*const c_void>(JUMP_MARKER) }.is_ok()
}

/// The entries of a folder whose names begin with `prefix`, the highest version first.
pub fn subfolders(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let matching = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    let mut paths: Vec<_> = matching.map(|entry| entry.path()).collect();
    paths.sort_by_cached_key(|path| Reverse((numbers_in(path.file_name().unwrap_or_default()), path.clone())));
    paths
}

/// Where pip installs, in the Python environments that the process was started from.
pub fn site_packages() -> impl Iterator<Item = PathBuf> {
    let pythons = CONFIG.python_prefixes.iter().flat_map(|prefix| subfolders(&prefix.join("lib"), "python3"));
    pythons.flat_map(|python| ["site-packages", "dist-packages"].map(|folder| python.join(folder)))
}

fn numbers_in(name: &OsStr) -> Vec<u64> {
    name.to_string_lossy().split(|letter: char| !letter.is_ascii_digit()).filter_map(|run| run.parse().ok()).collect()
}

/// A table's entry as it is written, for the test that has a compiler check it against the vendor's header.
pub struct Declaration {
    pub symbols: &'static [&'static str],
    /// The result's and then the arguments'.
    pub types: &'static [&'static str],
}

/// Declares a struct of function pointers and its `load`, which takes one of each function's symbols. Where both
/// vendors have a function, NVIDIA's symbol comes first and AMD's second.
macro_rules! function_table {
    ($(#[$meta:meta])* pub struct $table:ident {
        $($(#[$doc:meta])* fn $field:ident($($argument:ident: $type:ty),*) -> $result:ty = $($symbol:literal)|+;)*
    }) => {
        $(#[$meta])*
        pub struct $table {
            $($(#[$doc])* pub $field: unsafe extern "C" fn($($argument: $type),*) -> $result,)*
        }

        impl $table {
            pub const DECLARATIONS: &[$crate::sys::Declaration] = &[$($crate::sys::Declaration {
                symbols: &[$($symbol),+],
                types: &[stringify!($result), $(stringify!($type)),*],
            }),*];

            pub fn load(library: &$crate::sys::Library, symbol_index: impl Into<usize>) -> anyroc_core::error::Result<Self> {
                let position = symbol_index.into();
                let choose = |symbols: &[&'static str]| symbols[position.min(symbols.len() - 1)];
                // SAFETY: each declaration is the vendor's signature of the symbol beside it.
                unsafe { Ok(Self { $($field: library.function(choose(&[$($symbol),+]))?,)* }) }
            }
        }
    };
}
pub(crate) use function_table;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_ordered_as_numbers() {
        let (root, names) = (tempfile::tempdir().unwrap(), ["rocm-7.10.0", "rocm-7.2.1", "rocm-6.4.3", "other-9"]);
        let folders = names.map(|name| root.path().join(name));
        folders.iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
        assert_eq!(subfolders(root.path(), "rocm-"), folders[..3]);
    }
}
