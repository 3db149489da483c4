//! Sets the shared library's link options, and writes rocBLAS's exports from the table of routine families.

#[path = "src/abi/rocblas/table.rs"]
mod table;

use std::path::PathBuf;

/// One routine in all its types and forms. Each also has a twin with 64-bit sizes, whose name ends in `_64`.
struct Family {
    name: &'static str,
    doc: &'static str,
    types: Types,
    forms: &'static [Form],
    /// After the handle, in C order.
    parameters: &'static [Parameter],
}

enum Types {
    /// One export an element type, as in `rocblas_sgemm`.
    Lettered(&'static [Element]),
    /// One export that takes each operand's type as an argument, as `rocblas_gemm_ex` does.
    Extended,
}

struct Element {
    letter: &'static str,
    rust: &'static str,
    /// The end of its `rocblas_datatype`.
    datatype: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    /// A batch whose members are a fixed distance apart.
    Strided,
}

#[derive(Clone, Copy)]
enum Access {
    Read,
    Write,
}

#[derive(Clone, Copy)]
enum Parameter {
    Size(&'static str),
    /// A name and a Rust type. The value is passed on as it is.
    Setting(&'static str, &'static str),
    /// A scalar input or result, which is where the pointer mode says.
    Factor(&'static str),
    Outcome(&'static str),
    /// A pointer, then its type if extended, its increment or leading dimension, and its stride if strided.
    Vector(&'static str, Access),
    Matrix(&'static str, Access),
    /// These two go into the `Call`. The count exists in batched forms only.
    BatchCount,
    ComputeType(&'static str),
}

/// One exported function, as it is put together.
struct Export<'a> {
    /// `None` if extended.
    element: Option<&'a Element>,
    form: Form,
    wide: bool,
    signature: Vec<String>,
    arguments: Vec<String>,
    compute_type: String,
    batch_count: String,
}

impl<'a> Export<'a> {
    fn new(family: &Family, element: Option<&'a Element>, form: Form, wide: bool) -> Self {
        let compute_type = element.map(Element::constant).unwrap_or_default();
        let (signature, arguments, batch_count) = (Vec::new(), Vec::new(), "1".into());
        let mut export = Self { element, form, wide, signature, arguments, compute_type, batch_count };
        for &parameter in family.parameters {
            let argument = export.take(parameter);
            export.arguments.extend(argument);
        }
        export
    }

    /// Declares a parameter, and gives what the routine gets for it.
    fn take(&mut self, parameter: Parameter) -> Option<String> {
        match parameter {
            Parameter::Size(name) => return Some(self.size(name)),
            Parameter::Setting(name, rust) => return Some(self.declare(name, rust)),
            Parameter::Factor(name) => return Some(format!("Pointer {{ {} }}", self.pointer(name, Access::Read))),
            Parameter::Outcome(name) => return Some(format!("Pointer {{ {} }}", self.pointer(name, Access::Write))),
            Parameter::Vector(name, access) => return Some(self.operand(name, access, "inc")),
            Parameter::Matrix(name, access) => return Some(self.operand(name, access, "ld")),
            Parameter::BatchCount if self.form == Form::Plain => {}
            Parameter::BatchCount => self.batch_count = self.size("batch_count"),
            Parameter::ComputeType(name) => self.compute_type = self.declare(name, "Enum<rocblas_datatype>"),
        }
        None
    }

    fn declare(&mut self, name: &str, rust: &str) -> String {
        self.signature.push(format!("{name}: {rust}"));
        name.into()
    }

    fn size(&mut self, name: &str) -> String {
        if self.wide { self.declare(name, "i64") } else { self.declare(name, "rocblas_int") + ".into()" }
    }

    fn pointer(&mut self, name: &str, access: Access) -> String {
        let pointee = self.element.map_or("c_void", |element| element.rust);
        match access {
            Access::Read => self.declare(name, &format!("In<{pointee}>")),
            Access::Write => self.declare(name, &format!("Out<{pointee}>")),
        };
        format!("name: {name:?}, pointer: {name}.untyped()")
    }

    fn operand(&mut self, name: &str, access: Access, step_prefix: &str) -> String {
        let (pointer, lower) = (self.pointer(name, access), name.to_lowercase());
        let data_type = match self.element {
            Some(element) => element.constant(),
            None => self.declare(&format!("{lower}_type"), "Enum<rocblas_datatype>"),
        };
        let step = self.size(&format!("{step_prefix}{lower}"));
        let stride = match self.form {
            Form::Plain => "0".into(),
            Form::Strided => self.declare(&format!("stride_{lower}"), "rocblas_stride"),
        };
        format!("Operand {{ {pointer}, data_type: {data_type}, step: {step}, batch_stride: {stride} }}")
    }

    fn source(&self, family: &Family) -> String {
        let (letter, extended) = self.element.map_or(("", "_ex"), |element| (element.letter, ""));
        let name = |form| format!("rocblas_{letter}{}{form}{extended}", family.name);
        let own = name(if self.form == Form::Strided { "_strided_batched" } else { "" });
        let (symbol, doc) = match (self.wide, self.form) {
            (true, _) => (format!("{own}_64"), format!("Like `{own}`, with 64-bit sizes.")),
            (false, Form::Strided) => (own, format!("`{}` on each of a batch. An input's stride may be 0.", name(""))),
            (false, Form::Plain) => (own, family.doc.replace('\n', "\n/// ")),
        };
        let Self { compute_type, batch_count, .. } = self;
        let (signature, arguments) = (self.signature.join(", "), self.arguments.join(", "));
        format!(
            "/// {doc}\n#[unsafe(no_mangle)]\n\
             pub extern \"C\" fn anyroc_{symbol}(handle: rocblas_handle, {signature}) -> rocblas_status {{\n    \
             routine(handle, {compute_type}, {batch_count}, |call| {}{extended}(call, {arguments}))\n}}\n\n",
            family.name
        )
    }
}

impl Element {
    fn constant(&self) -> String {
        format!("Enum::of(rocblas_datatype_{})", self.datatype)
    }
}

fn exports(family: &Family) -> String {
    let elements = match family.types {
        Types::Lettered(elements) => elements.iter().map(Some).collect(),
        Types::Extended => vec![None],
    };
    let mut source = String::new();
    for &form in family.forms {
        for &element in &elements {
            source.extend([false, true].map(|wide| Export::new(family, element, form, wide).source(family)));
        }
    }
    source
}

fn main() -> std::io::Result<()> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed=src/abi/rocblas/table.rs");
    // The library stays loaded after `dlclose`, because the CPU pool's threads run its code.
    println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libanyroc.so.0,-z,nodelete");

    let out = PathBuf::from(std::env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    std::fs::write(out.join("rocblas_exports.rs"), table::FAMILIES.iter().map(exports).collect::<String>())
}
