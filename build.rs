//! Sets the shared library's link options, and writes rocBLAS's and hipBLAS's exports from the table of routine families.

#[path = "src/abi/rocblas/table.rs"]
mod table;

use std::path::PathBuf;

use Dialect::{Hipblas, Rocblas};

/// One routine in all its types and forms.
struct Family {
    name: &'static str,
    /// One export each, as in `rocblas_sgemm`. With none, one export takes the types as arguments.
    variants: &'static [Variant],
    /// The function that checks the arguments and runs the call.
    body: &'static str,
    /// After the handle, in C order.
    parameters: &'static [Parameter],
    doc: &'static str,
    forms: &'static [Form],
    /// Whether each export has a twin with 64-bit sizes, whose name ends in `_64`.
    has_wide_twin: bool,
    /// What follows the form in a name.
    ending: &'static str,
    dialects: &'static [Dialect],
}

/// An interface that has the routines. hipBLAS has names, types and statuses of its own for rocBLAS's.
#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Rocblas,
    Hipblas,
}

/// A Rust type in each [`Dialect`].
type Spellings = [&'static str; 2];

impl Dialect {
    fn pick(self, spellings: Spellings) -> &'static str {
        spellings[self as usize]
    }

    /// The function whose name is `rocblas_` and `name` in rocBLAS.
    fn symbol(self, name: &str) -> String {
        let capitalized = |word: &str| word[..1].to_uppercase() + &word[1..];
        match self {
            Self::Rocblas => format!("rocblas_{name}"),
            Self::Hipblas => format!("hipblas{}", String::from_iter(name.split('_').map(capitalized))),
        }
    }
}

#[derive(Clone, Copy)]
struct Number {
    rust: Spellings,
    /// The end of its `rocblas_datatype`.
    datatype: &'static str,
}

/// The letters before a name, and the type that they give each [`Role`].
#[derive(Clone, Copy)]
struct Variant {
    prefix: &'static str,
    element: Number,
    output: Number,
    factor: Number,
    real: Number,
}

/// Where a pointer's type comes from.
#[derive(Clone, Copy)]
enum Role {
    Element,
    Output,
    Factor,
    Real,
    /// An integer as wide as the sizes. A batch of these is never an array of pointers.
    Index,
    /// The argument that follows the pointer.
    Own,
    /// The same, where C declares an array of pointers as one and not as `void *`.
    OwnListed,
    /// A Rust expression.
    Argument(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    Plain,
    /// A batch given as arrays of pointers.
    PointerArray,
    /// A batch whose entries are a fixed distance apart.
    Strided,
}

#[derive(Clone, Copy)]
enum Access {
    Read,
    /// It is only read, but C declares it without `const`.
    ReadWithoutConst,
    Write,
    /// It is written, and hipBLAS declares an array of such pointers without `const`.
    WriteWithoutConst,
}

/// The size that follows an operand's pointer.
#[derive(Clone, Copy)]
enum Step {
    Increment,
    Leading,
    Named(&'static str),
    Without,
}

#[derive(Clone, Copy)]
enum Parameter {
    Size(&'static str),
    /// The `k` of banded storage.
    Band,
    /// A name and a Rust type. The value is passed on as it is.
    Setting(&'static str, &'static str),
    /// An enum. hipBLAS checks and translates it before anything else.
    Choice(&'static str, Spellings),
    /// A scalar input or result, which is where the pointer mode says.
    Scalar(&'static str, Access, Role),
    /// A pointer, then its step, and its stride if the form is strided.
    Operand(&'static str, Access, Role, Step),
    /// It exists in batched forms only, and goes into the `Call`.
    BatchCount,
    /// A Rust expression that the body gets and C does not see.
    Fixed(&'static str),
    /// What C sees and the body does not get.
    Unused(&'static Parameter),
}

impl Family {
    const fn new(
        name: &'static str,
        variants: &'static [Variant],
        body: &'static str,
        parameters: &'static [Parameter],
        doc: &'static str,
    ) -> Self {
        let (forms, ending) =
            (&[Form::Plain, Form::PointerArray, Form::Strided], if variants.is_empty() { "_ex" } else { "" });
        Self {
            name,
            variants,
            body,
            parameters,
            doc,
            forms,
            has_wide_twin: true,
            ending,
            dialects: &[Rocblas, Hipblas],
        }
    }

    const fn only(self, forms: &'static [Form]) -> Self {
        Self { forms, ..self }
    }

    const fn only_in(self, dialect: Dialect) -> Self {
        Self { dialects: if matches!(dialect, Rocblas) { &[Rocblas] } else { &[Hipblas] }, ..self }
    }

    const fn narrow(self) -> Self {
        Self { has_wide_twin: false, ..self }
    }

    const fn ending(self, ending: &'static str) -> Self {
        Self { ending, ..self }
    }
}

impl Variant {
    const fn new(prefix: &'static str, element: Number, real: Number) -> Self {
        Self { prefix, element, output: element, factor: element, real }
    }

    const fn named(self, prefix: &'static str) -> Self {
        Self { prefix, ..self }
    }
}

/// One exported function, as it is put together.
struct Export<'a> {
    dialect: Dialect,
    variant: Option<&'a Variant>,
    form: Form,
    wide: bool,
    signature: Vec<String>,
    /// The statements that turn hipBLAS's enums into rocBLAS's.
    translations: String,
    batch_count: String,
}

impl<'a> Export<'a> {
    fn new(dialect: Dialect, variant: Option<&'a Variant>, form: Form, wide: bool) -> Self {
        Self {
            dialect,
            variant,
            form,
            wide,
            signature: Vec::new(),
            translations: String::new(),
            batch_count: "1".into(),
        }
    }

    /// Declares a parameter, and gives what the body gets for it.
    fn take(&mut self, parameter: Parameter) -> Option<String> {
        Some(match parameter {
            Parameter::Size(name) => self.size(name),
            Parameter::Band => format!("Storage::Banded({})", self.size("k")),
            Parameter::Setting(name, rust) => self.declare(name, rust),
            Parameter::Choice(name, spellings) => self.choice(name, spellings),
            Parameter::Scalar(name, access, role) => self.pointer(name, access, role, false),
            Parameter::Operand(name, access, role, step) => self.operand(name, access, role, step),
            Parameter::Fixed(expression) => expression.into(),
            Parameter::Unused(parameter) => return self.take(*parameter).and(None),
            Parameter::BatchCount if self.form == Form::Plain => return None,
            Parameter::BatchCount => {
                self.batch_count = self.size("batch_count");
                return None;
            }
        })
    }

    fn declare(&mut self, name: &str, rust: &str) -> String {
        self.signature.push(format!("{name}: {rust}"));
        name.into()
    }

    fn choice(&mut self, name: &str, spellings: Spellings) -> String {
        if self.dialect == Hipblas {
            self.translations += &format!("let {name} = {name}.translated({name:?})?; ");
        }
        self.declare(name, &format!("Enum<{}>", self.dialect.pick(spellings)))
    }

    fn integer(&self) -> Spellings {
        if self.wide { ["i64"; 2] } else { ["rocblas_int", "c_int"] }
    }

    fn size(&mut self, name: &str) -> String {
        self.declare(name, self.dialect.pick(self.integer())) + if self.wide { "" } else { ".into()" }
    }

    fn pointer(&mut self, name: &str, access: Access, role: Role, listed: bool) -> String {
        let number = self.variant.map(|variant| match role {
            Role::Output => variant.output,
            Role::Factor => variant.factor,
            Role::Real => variant.real,
            Role::Index => Number { rust: self.integer(), datatype: "" },
            _ => variant.element,
        });
        let wrapper = if matches!(access, Access::Read) { "In" } else { "Out" };
        let list = if matches!(access, Access::WriteWithoutConst) && self.dialect == Hipblas { "Out" } else { "In" };
        let pointer = match (number.map(|number| self.dialect.pick(number.rust)), role) {
            (Some(rust), _) if listed => self.declare(name, &format!("{list}<{wrapper}<{rust}>>")) + ".list()",
            (Some(rust), _) => self.declare(name, &format!("{wrapper}<{rust}>")) + ".untyped()",
            (None, Role::OwnListed) if listed => self.declare(name, &format!("Out<{wrapper}<c_void>>")) + ".list()",
            (None, _) => self.declare(name, &format!("{wrapper}<c_void>")),
        };
        let pointer = if matches!(access, Access::ReadWithoutConst) { format!("*{pointer}") } else { pointer };
        let data_type = match (role, number) {
            (Role::Index, _) => format!("Type::Index {{ is_wide: {} }}", self.wide),
            (Role::Argument(argument), _) => format!("Type::Given({argument})"),
            (_, Some(number)) => format!("Type::Given(Enum::of(rocblas_datatype_{}))", number.datatype),
            (_, None) => format!("Type::Given({})", self.choice(&format!("{name}_type"), table::DATA_TYPE)),
        };
        format!("Pointer {{ name: {name:?}, pointer: {pointer}, data_type: {data_type} }}")
    }

    fn operand(&mut self, name: &str, access: Access, role: Role, step: Step) -> String {
        let listed = self.form == Form::PointerArray && !matches!(role, Role::Index);
        let (pointer, lower) = (self.pointer(name, access, role, listed), name.to_lowercase());
        let step = match step {
            Step::Increment => self.size(&format!("inc{lower}")),
            Step::Leading => self.size(&format!("ld{lower}")),
            Step::Named(own) => self.size(own),
            Step::Without => "1".into(),
        };
        let stride = match self.form {
            Form::Strided => {
                self.declare(&format!("stride_{lower}"), self.dialect.pick(["rocblas_stride", "hipblasStride"]))
            }
            _ => "0".into(),
        };
        format!("Array {{ start: {pointer}, step: {step}, batch_stride: {stride} }}")
    }

    fn source(mut self, family: &Family) -> String {
        let arguments: Vec<_> = family.parameters.iter().filter_map(|&parameter| self.take(parameter)).collect();
        let name = |form| {
            let (prefix, form) =
                (self.variant.map_or("", |own| own.prefix), ["", "_batched", "_strided_batched"][form as usize]);
            self.dialect.symbol(&format!("{prefix}{}{form}{}", family.name, family.ending))
        };
        let (own, first) = (name(self.form), name(family.forms[0]));
        let (symbol, doc) = match (self.wide, self.form) {
            (true, _) => (format!("{own}_64"), format!("Like `{own}`, with 64-bit sizes.")),
            _ if own == first => (own, family.doc.replace('\n', "\n/// ")),
            (_, Form::PointerArray) => {
                (own, format!("`{first}` on each of a batch, given as device arrays of pointers."))
            }
            _ => (own, format!("`{first}` on each of a batch. An input's stride may be 0.")),
        };
        let Self { form, batch_count, translations, .. } = &self;
        let call = format!("{}(call.get()?, {})", family.body, arguments.join(", "));
        let body = format!("routine(handle, Form::{form:?}, {batch_count}, |call| {{ {translations}{call} }})");
        self.signature.insert(0, format!("handle: {}", self.dialect.pick(["rocblas_handle", "hipblasHandle_t"])));
        self.function(&doc, &symbol, &body)
    }

    fn function(&self, doc: &str, name: &str, body: &str) -> String {
        let (signature, status) = (self.signature.join(", "), self.dialect.pick(["rocblas_status", "hipblasStatus_t"]));
        let head = format!("pub extern \"C\" fn anyroc_{name}({signature}) -> {status}");
        format!("/// {doc}\n#[unsafe(no_mangle)]\n{head} {{\n    {body}\n}}\n\n")
    }
}

fn copies(dialect: Dialect, family: &Family) -> String {
    let copy = |(is_queued, wide): (bool, bool)| {
        let mut export = Export::new(dialect, None, Form::Plain, wide);
        let mut arguments: Vec<_> = family.parameters.iter().filter_map(|&parameter| export.take(parameter)).collect();
        let (mut name, mut doc) = (family.name.to_string(), family.doc.to_string());
        arguments.push(match is_queued {
            true => format!("Order::QueuedOn({})", export.declare("stream", "hipStream_t")),
            false => "Order::Now".into(),
        });
        for (is_twin, suffix, change) in
            [(is_queued, "_async", "but queued on `stream`"), (wide, "_64", "with 64-bit sizes")]
        {
            if is_twin {
                (doc, name) = (format!("Like `{}`, {change}.", dialect.symbol(&name)), name + suffix);
            }
        }
        export.function(&doc, &dialect.symbol(&name), &format!("guard(|| {}({}))", family.body, arguments.join(", ")))
    };
    let twins = [(false, false), (false, true), (true, false), (true, true)];
    twins.into_iter().filter(|&(_, wide)| !wide || dialect == Rocblas).map(copy).collect()
}

fn exports(dialect: Dialect, family: &Family) -> String {
    let variants = if family.variants.is_empty() { vec![None] } else { family.variants.iter().map(Some).collect() };
    let mut source = String::new();
    for &form in family.forms.iter().filter(|_| family.dialects.contains(&dialect)) {
        for &variant in &variants {
            for wide in [false, true].into_iter().filter(|&wide| !wide || family.has_wide_twin) {
                source += &Export::new(dialect, variant, form, wide).source(family);
            }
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
    [Rocblas, Hipblas].into_iter().try_for_each(|dialect| {
        let copies = table::COPIES.iter().map(|family| copies(dialect, family));
        let source: String = copies.chain(table::FAMILIES.iter().map(|family| exports(dialect, family))).collect();
        std::fs::write(out.join(dialect.pick(["rocblas_exports.rs", "hipblas_exports.rs"])), source)
    })
}
