//! The types in which exports receive pointers, enums and handles. Every cast and dereference is here.
//!
//! Each has the ABI of the C type that it stands for, and only a C caller can make a pointer. That caller vouches that
//! a pointer which is not null reaches what the interface says, so the methods are safe and exports need no `unsafe`.
//! Every `name` is the argument's, for the message.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::fmt::{Debug, Display};
use std::marker::PhantomData;

use anyroc_core::error::Result;
use anyroc_core::tensor::{DataType, Input, Output, Tensor};
use anyroc_core::{ensure, error};
use half::{bf16, f16};
use strum::VariantArray;

use super::allocations;
use crate::handles::Object;

/// A `const T*`.
#[repr(transparent)]
pub struct In<T>(*const T);

/// A `T*`. It dereferences to an [`In`].
#[repr(transparent)]
pub struct Out<T>(In<T>);

/// A C enum, which may hold any integer.
#[repr(transparent)]
pub struct Enum<E>(c_int, PhantomData<E>);

/// A handle or descriptor, which may hold any bits.
#[repr(transparent)]
pub struct Token<T>(usize, PhantomData<T>);

/// A C `bool`, which a caller in another language may fill with any byte.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Bool(u8);

impl Bool {
    pub fn get(self) -> bool {
        self.0 != 0
    }
}

macro_rules! impl_copy {
    ($($wrapper:ident),*) => {$(
        impl<T> Copy for $wrapper<T> {}

        impl<T> Clone for $wrapper<T> {
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}

impl_copy!(In, Out, Enum, Token);

impl<T> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0 as usize
    }

    pub fn untyped(self) -> In<c_void> {
        In(self.0.cast())
    }

    /// The address, unless it is null.
    #[inline(always)]
    pub fn required(self, name: &str) -> Result<usize> {
        ensure!(!self.is_null(), InvalidPointer, "{name} is null");
        Ok(self.address())
    }

    /// Reads one value in host memory.
    pub fn read(self, name: &str) -> Result<T> {
        self.required(name)?;
        // SAFETY: the C caller lends a value, and no alignment is assumed.
        Ok(unsafe { self.0.read_unaligned() })
    }

    /// Reads an array in host memory.
    pub fn items(self, name: &str, count: usize) -> Result<impl Iterator<Item = T>> {
        self.required(name)?;
        // SAFETY: the C caller lends `count` values, and no alignment is assumed.
        Ok((0..count).map(move |at| unsafe { self.0.add(at).read_unaligned() }))
    }

    /// Reads an array in host memory that may be null if it is empty.
    pub fn list_of(self, name: &str, count: usize) -> Result<Vec<T>> {
        ensure!(count <= 1 << 24, InvalidSize, "{name} is said to have {count} items");
        Ok(if count == 0 { Vec::new() } else { self.items(name, count)?.collect() })
    }
}

impl In<c_char> {
    /// A copy of a C string.
    pub fn text(self, name: &str) -> Result<CString> {
        self.required(name)?;
        // SAFETY: the C caller lends a string with its closing 0.
        Ok(unsafe { CStr::from_ptr(self.0) }.into())
    }
}

impl<T> In<In<T>> {
    /// An array of pointers to inputs, as the `_ex` routines take one.
    pub fn list(self) -> In<c_void> {
        self.untyped()
    }
}

impl<T> In<Out<T>> {
    /// The same for outputs. What the pointers reach is writable, though the array itself is only read.
    pub fn list(self) -> Out<c_void> {
        Out(self.untyped())
    }
}

impl In<c_void> {
    /// The same pointer, as one to values of a known type in host memory.
    pub fn typed<T>(self) -> In<T> {
        In(self.0.cast())
    }

    /// The bits of one element in host memory.
    #[inline(always)]
    pub fn bits(self, name: &str, data_type: DataType) -> Result<u64> {
        self.required(name)?;
        // SAFETY: the C caller lends one element, and no alignment is assumed.
        Ok(unsafe {
            match data_type.size() {
                1 => self.0.cast::<u8>().read().into(),
                2 => self.0.cast::<u16>().read_unaligned().into(),
                4 => self.0.cast::<u32>().read_unaligned().into(),
                _ => self.0.cast::<u64>().read_unaligned(),
            }
        })
    }

    /// The value of one element in host memory.
    #[inline(always)]
    pub fn number(self, name: &str, data_type: DataType) -> Result<f64> {
        number_from_bits(name, self.bits(name, data_type)?, data_type)
    }

    /// The values of some elements in host memory.
    pub fn numbers<const N: usize>(self, name: &str, data_type: DataType) -> Result<[f64; N]> {
        let mut values = [0.0; N];
        self.required(name)?;
        for (at, value) in values.iter_mut().enumerate() {
            *value = Self(self.0.wrapping_byte_add(at * data_type.size())).number(name, data_type)?;
        }
        Ok(values)
    }

    /// A tensor in device memory.
    #[inline]
    pub fn input(self, name: &str, tensor: &Tensor) -> Result<Input> {
        self.input_range(name, tensor.data_type, 0, tensor.span())
    }

    /// `span` elements in device memory, of which `before` lie below the pointer.
    #[inline(always)]
    pub fn input_range(self, name: &str, data_type: DataType, before: usize, span: usize) -> Result<Input> {
        let (address, size) = (self.required(name)?, data_type.size());
        let is_aligned = address & (data_type.part().size() - 1) == 0;
        ensure!(is_aligned, InvalidSize, "{name} is {address:#x}, which is not aligned for {data_type}");
        let start = address.checked_sub(before * size).filter(|start| start.checked_add(span * size).is_some());
        let start = start.ok_or_else(|| error!(InvalidSize, "{name} is {address:#x} and leaves the address space"))?;
        allocations::check(name, address, start..start + span * size)?;
        // SAFETY: the range is aligned, and the C caller lends it to the device until the call's work is done.
        Ok(unsafe { Input::new(start, span * size) })
    }

    /// The first `needed` bytes of a workspace or reserve, of which the caller says that it has `bytes`.
    pub fn space(self, name: &str, data_type: DataType, bytes: usize, needed: usize) -> Result<Input> {
        self.required(name)?;
        ensure!(bytes >= needed, InvalidSize, "{name} has {bytes} bytes, but needs {needed}");
        self.input_range(name, data_type, 0, needed.div_ceil(data_type.size()))
    }
}

#[inline(always)]
pub fn number_from_bits(name: &str, bits: u64, data_type: DataType) -> Result<f64> {
    Ok(match data_type {
        DataType::F16 => f16::from_bits(bits as u16).to_f64(),
        DataType::Bf16 => bf16::from_bits(bits as u16).to_f64(),
        DataType::F32 => f32::from_bits(bits as u32).into(),
        DataType::F64 => f64::from_bits(bits),
        DataType::I8 => (bits as i8).into(),
        DataType::I32 => (bits as i32).into(),
        DataType::I64 => bits as i64 as f64,
        DataType::F8 | DataType::Bf8 | DataType::E4M3 | DataType::E5M2 | DataType::C32 | DataType::C64 => {
            return Err(error!(Unsupported, "{name} is {data_type}, which can only be copied or set"));
        }
    })
}

impl<T> std::ops::Deref for Out<T> {
    type Target = In<T>;

    fn deref(&self) -> &In<T> {
        &self.0
    }
}

impl<T> Out<T> {
    pub fn untyped(self) -> Out<c_void> {
        Out(self.0.untyped())
    }

    /// The same pointer, to a type that stands for the same C type.
    pub fn cast<U>(self) -> Out<U> {
        const { assert!(size_of::<U>() == size_of::<T>()) };
        Out(In(self.0.0.cast()))
    }

    /// Checks a result in host memory now, to write it once nothing else can fail.
    pub fn checked(self, name: &str) -> Result<CheckedOut<T>> {
        self.required(name).map(|_| CheckedOut(self))
    }

    /// A result that the caller may decline with a null pointer.
    pub fn optional(self) -> CheckedOut<T> {
        CheckedOut(self)
    }

    /// Writes a call's only result.
    pub fn write(self, name: &str, value: T) -> Result<()> {
        self.checked(name).map(|out| out.set(value))
    }

    /// Writes one value to each of several results, or nothing if any is null.
    pub fn write_each<const N: usize>(
        names: [&str; N],
        outs: [Self; N],
        values: impl IntoIterator<Item = T>,
    ) -> Result<()> {
        outs.iter().zip(names).try_for_each(|(out, name)| out.required(name).map(drop))?;
        outs.into_iter().zip(values).for_each(|(out, value)| CheckedOut(out).set(value));
        Ok(())
    }
}

impl Out<c_char> {
    /// Writes as much of `text` as fits in `capacity` bytes, with its closing 0.
    pub fn write_text(self, name: &str, capacity: usize, text: &str) -> Result<()> {
        let bytes = text.bytes().take(capacity.saturating_sub(1)).chain([0]).take(capacity);
        self.checked(name).map(|out| out.set_all(bytes.map(|byte| byte as c_char)))
    }
}

impl Out<c_void> {
    /// A pointer that was kept as a number.
    ///
    /// # Safety
    /// It is null, or a C caller or an allocator has lent the memory there for the uses that follow.
    pub unsafe fn from_address(address: usize) -> Self {
        Self(In(address as *const c_void))
    }

    /// A tensor in device memory.
    #[inline]
    pub fn output(self, name: &str, tensor: &Tensor) -> Result<Output> {
        self.output_range(name, tensor.data_type, 0, tensor.span())
    }

    /// `span` elements in device memory, of which `before` lie below the pointer.
    #[inline(always)]
    pub fn output_range(self, name: &str, data_type: DataType, before: usize, span: usize) -> Result<Output> {
        let range = self.input_range(name, data_type, before, span)?;
        // SAFETY: as for an input, and the C caller passed it as writable.
        Ok(unsafe { Output::new(range.address(), range.bytes()) })
    }

    /// As [`In::space`].
    pub fn space(self, name: &str, data_type: DataType, bytes: usize, needed: usize) -> Result<Output> {
        let range = self.0.space(name, data_type, bytes, needed)?;
        // SAFETY: as for an input, and the C caller passed it as writable.
        Ok(unsafe { Output::new(range.address(), range.bytes()) })
    }

    /// The pointer whose address a descriptor has kept. The C caller lends it to every call with that descriptor.
    pub(super) fn kept(address: usize) -> Self {
        Self(In(std::ptr::with_exposed_provenance(address)))
    }

    /// The same pointer, as one to results of a known type in host memory.
    pub fn typed_mut<T>(self) -> Out<T> {
        Out(self.0.typed())
    }

    /// The same pointer, as a result of some bytes in host memory.
    pub fn bytes(self) -> Out<u8> {
        Out(In(self.0.0.cast()))
    }
}

/// A result in host memory that has been checked. Writing it cannot fail.
#[must_use]
pub struct CheckedOut<T>(Out<T>);

impl<T> CheckedOut<T> {
    pub fn set(self, value: T) {
        self.set_all([value]);
    }

    pub fn set_all(self, values: impl IntoIterator<Item = T>) {
        let start = self.0.0.0.cast_mut();
        for (at, value) in values.into_iter().enumerate().filter(|_| !start.is_null()) {
            // SAFETY: the C caller lends room for the results that it asked for, and no alignment is assumed.
            unsafe { start.add(at).write_unaligned(value) }
        }
    }
}

impl<E: VariantArray + Copy> Enum<E> {
    pub const fn of(variant: E) -> Self {
        const { assert!(size_of::<E>() == size_of::<c_int>(), "a C enum needs #[repr(C)]") };
        // SAFETY: only an enum without fields lists its variants, and this one is as large as an int.
        Self::from_number(unsafe { *(&raw const variant).cast::<c_int>() })
    }

    pub const fn from_number(number: c_int) -> Self {
        Self(number, PhantomData)
    }

    pub fn number(self) -> c_int {
        self.0
    }

    #[inline]
    pub fn known(self) -> Option<E> {
        E::VARIANTS.iter().copied().find(|&variant| Self::of(variant) == self)
    }

    pub fn get(self, name: &str) -> Result<E> {
        let type_name = || std::any::type_name::<E>().rsplit("::").next().unwrap_or_default();
        self.known().ok_or_else(|| error!(InvalidValue, "{name} is {}, which is not a {}", self.0, type_name()))
    }
}

impl<E> PartialEq for Enum<E> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<E: VariantArray + Copy + Debug> Display for Enum<E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.known() {
            Some(variant) => variant.fmt(f),
            None => Display::fmt(&self.0, f),
        }
    }
}

impl<T: Object> Out<Token<T>> {
    pub fn create(self, name: &str, object: T) -> Result<()> {
        let place = self.checked(name)?;
        Token::create(object).map(|token| place.set(token))
    }
}

impl<T: Object> Token<T> {
    pub fn create(object: T) -> Result<Self> {
        T::table().insert(object).map(Self::from_bits)
    }

    /// Any bits will do, since every use checks them.
    pub fn from_bits(bits: usize) -> Self {
        Self(bits, PhantomData)
    }

    pub fn bits(self) -> usize {
        self.0
    }

    /// A copy of the object.
    #[inline]
    pub fn get(self, name: impl Display) -> Result<T> {
        self.read(name, |object| Ok(object.clone()))
    }

    /// Something made from the object, which saves copying a large one twice. `read` must not use another token.
    #[inline]
    pub fn read<R>(self, name: impl Display, read: impl FnOnce(&T) -> Result<R>) -> Result<R> {
        T::table().read(self.0, name, read)
    }

    /// Changes the object. `change` must not use another handle or descriptor.
    pub fn update<R>(self, name: &str, change: impl FnOnce(&mut T) -> R) -> Result<R> {
        T::table().update(self.0, name, change)
    }

    pub fn set(self, name: &str, object: T) -> Result<()> {
        self.update(name, |old| *old = object)
    }

    /// Ends the token, and gives the object as the last change left it.
    pub fn take(self, name: &str) -> Result<T> {
        T::table().remove(self.0, name)
    }

    pub fn destroy(self, name: &str) -> Result<()> {
        self.take(name).map(drop)
    }
}

/// A C integer as a size.
pub fn at_least<T: TryInto<usize> + Copy + Display>(least: usize, name: impl Display, value: T) -> Result<usize> {
    let size = value.try_into().ok().filter(|&size| size >= least);
    size.ok_or_else(|| error!(InvalidSize, "{name} is {value}, but must be at least {least}"))
}

/// A size as a C `int`.
pub fn to_int(name: &str, size: usize) -> Result<c_int> {
    c_int::try_from(size).map_err(|_| error!(InvalidSize, "{name} would be {size}, which does not fit an int"))
}
