//! Our kernels' source files, and the translation unit that specialises one.
//!
//! A unit is `tile/common.h`, the planner's constants, the kernel's file, and assertions that the kernel's `Params` has
//! the layout of its Rust counterpart.

use std::fmt::{Debug, Display, Write};

use bytemuck::NoUninit;

/// Each file's path under `src/`, and its text.
const FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/sources.rs"));

pub type File = (&'static str, &'static str);

/// A family of kernels.
#[derive(Clone, Copy)]
pub struct Source {
    pub name: &'static str,
    path: &'static str,
}

impl Source {
    /// Logs and profilers show `name`. `path` is relative to `src/`.
    pub const fn new(name: &'static str, path: &'static str) -> Self {
        Self { name, path }
    }

    pub fn with_threads(self, threads: usize) -> Specialisation {
        let blank = Specialisation { source: self, constants: String::new(), threads, shared_bytes: 0 };
        blank.define("ENTRY", format_args!("anyroc_{}", self.name)).constant("THREADS", threads)
    }
}

/// One kernel of a family. Constants must come from a small set, since each new value costs a compile.
#[derive(Clone)]
pub struct Specialisation {
    pub source: Source,
    pub constants: String,
    pub threads: usize,
    pub shared_bytes: usize,
}

impl Specialisation {
    pub fn constant(self, name: &str, value: impl Display) -> Self {
        self.line(format_args!("constexpr auto {name} = {value};"))
    }

    pub fn constants<const N: usize>(self, names: [&str; N], values: [impl Display; N]) -> Self {
        names.into_iter().zip(values).fold(self, |kernel, (name, value)| kernel.constant(name, value))
    }

    pub fn alias(self, name: &str, data_type: impl Display) -> Self {
        self.line(format_args!("using {name} = {data_type};"))
    }

    /// A value of one of the enums in `tile/ops.h`.
    pub fn variant(self, name: &str, enumeration: &str, variant: impl Debug) -> Self {
        self.constant(name, format_args!("{enumeration}::{variant:?}"))
    }

    /// Only for what the preprocessor must see, such as the choice of a header.
    pub fn define(self, name: &str, value: impl Display) -> Self {
        self.line(format_args!("#define {name} {value}"))
    }

    fn line(mut self, line: impl Display) -> Self {
        let _ = writeln!(self.constants, "{line}");
        self
    }

    /// The size of the kernel's `DYNAMIC_SHARED` array.
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    /// For a kernel that takes its block's size from its parameters, so that `THREADS` is only the most.
    pub fn launched_with(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    pub fn translation_unit<Params: Twin>(&self) -> String {
        let (constants, path, bytes) = (&self.constants, self.source.path, size_of::<Params>());
        let mut text = format!("#include \"tile/common.h\"\n{constants}#include \"{path}\"\n");
        let _ = writeln!(text, "static_assert(sizeof(Params) == {bytes}, \"Params differs from its Rust twin\");");
        Params::assert_fields("", 0, &mut text);
        text
    }
}

/// The files that `text` includes, directly or not.
pub fn included_files(text: &str) -> Vec<File> {
    fn visit(text: &str, found: &mut Vec<File>) {
        for path in text.lines().filter_map(|line| line.strip_prefix("#include \"")?.split('"').next()) {
            if let Some(file) = FILES.iter().find(|file| file.0 == path)
                && !found.iter().any(|known| known.0 == path)
            {
                found.push(*file);
                visit(file.1, found);
            }
        }
    }
    let mut found = Vec::new();
    visit(text, &mut found);
    found
}

/// A kernel's parameters, or a part of them, whose C++ struct has the same field names. [`twin!`] implements it.
pub trait Twin: NoUninit {
    /// Asserts the offset and size of each field of a value at `offset` in `Params`, which C++ reaches by `path`.
    fn assert_fields(_path: &str, _offset: usize, _text: &mut String) {}
}

pub fn assert_field<Field: Twin>(parent: &str, name: &str, offset: usize, text: &mut String) {
    let (path, bytes) = (format!("{parent}{}{name}", if parent.is_empty() { "" } else { "." }), size_of::<Field>());
    let condition = format_args!("OFFSET_OF(Params, {path}) == {offset} && sizeof(((Params*)0)->{path}) == {bytes}");
    let _ = writeln!(text, "static_assert({condition}, \"{path} differs from its Rust twin\");");
    Field::assert_fields(&path, offset, text);
}

impl Twin for () {}
impl Twin for u16 {}
impl Twin for u32 {}
impl Twin for i32 {}
impl Twin for u64 {}
impl Twin for i64 {}
impl Twin for usize {}
impl Twin for isize {}
impl Twin for f64 {}

impl<T: Twin + bytemuck::Pod, const N: usize> Twin for [T; N] {
    fn assert_fields(path: &str, offset: usize, text: &mut String) {
        T::assert_fields(&format!("{path}[0]"), offset, text);
    }
}

/// Declares `#[repr(C)]` structs that mirror a kernel's. Compiling the kernel checks each field's offset and size.
macro_rules! twin {
    ($($(#[$meta:meta])* $visibility:vis struct $name:ident {
        $($(#[$field_meta:meta])* $field_visibility:vis $field:ident: $type:ty,)*
    })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
        #[repr(C)]
        $visibility struct $name {
            $($(#[$field_meta])* $field_visibility $field: $type,)*
        }

        impl $crate::jit::source::Twin for $name {
            fn assert_fields(path: &str, offset: usize, text: &mut String) {
                use $crate::jit::source::assert_field;
                $(assert_field::<$type>(path, stringify!($field), offset + std::mem::offset_of!(Self, $field), text);)*
            }
        }
    )*};
}
pub(crate) use twin;
