//! Setting and getting a descriptor's attributes, each of which is a field of 4 or 8 bytes.

use crate::abi::prelude::*;
use crate::handles::Object;

/// A descriptor whose attributes an enum names.
pub(super) trait Attributes: Object {
    type Name: VariantArray + Copy + std::fmt::Debug;

    /// `None` for a name that only ends the enum.
    fn field(&mut self, name: Self::Name) -> Option<&mut [u8]>;

    /// Refuses values that ROCm's setter does. The others are checked by the call that uses them.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

fn field_of<T: Attributes>(descriptor: &mut T, attr: Enum<T::Name>) -> Result<&mut [u8]> {
    descriptor.field(attr.get("attr")?).ok_or_else(|| error!(InvalidValue, "attr is {attr}, which names no attribute"))
}

fn check_size<E: VariantArray + Copy + std::fmt::Debug>(attr: Enum<E>, given: usize, needed: usize) -> Result<()> {
    ensure!(given >= needed, InvalidValue, "sizeInBytes is {given}, but {attr} has {needed}");
    Ok(())
}

/// A buffer may be larger than the attribute.
pub(super) fn set<T: Attributes>(
    name: &str,
    token: Token<T>,
    attr: Enum<T::Name>,
    buf: In<c_void>,
    bytes: usize,
) -> Result<()> {
    token.update(name, |descriptor| {
        let mut changed = descriptor.clone();
        let field = field_of(&mut changed, attr)?;
        check_size(attr, bytes, field.len())?;
        buf.typed::<u8>().items("buf", field.len())?.zip(field).for_each(|(byte, place)| *place = byte);
        changed.check().map(|()| *descriptor = changed)
    })?
}

/// With a size of 0 it only tells the attribute's.
pub(super) fn get<T: Attributes>(
    name: &str,
    token: Token<T>,
    attr: Enum<T::Name>,
    (buf, bytes): (Out<c_void>, usize),
    written: Out<usize>,
) -> Result<()> {
    let mut descriptor = token.get(name)?;
    let field = field_of(&mut descriptor, attr)?;
    if bytes == 0 {
        return written.write("sizeWritten", field.len());
    }
    check_size(attr, bytes, field.len())?;
    buf.bytes().checked("buf")?.set_all(field.iter().copied());
    written.optional().set(field.len());
    Ok(())
}

/// Unlike other calls, these take a null descriptor for an invalid value.
pub(super) fn destroy<T: Object>(name: &str, token: Token<T>) -> Result<()> {
    ensure!(token.bits() != 0, InvalidPointer, "{name} is null");
    token.destroy(name)
}
