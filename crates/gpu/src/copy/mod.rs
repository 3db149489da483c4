//! Contiguous copies that the element-wise kernel would do slowly.

pub mod permute;
pub mod shifted_rows;
pub mod transpose;
